import { useMemo } from "preact/hooks";
import type { Page } from "../../client/index.ts";
import { type Extent, forgetPlace, keptPlace, useKeptScroll } from "./use-kept-scroll.ts";
import { type Pages, usePages } from "./use-pages.ts";
import { useRefresh } from "./use-refresh.ts";

export interface KeptPages<Item> extends Pages<Item> {
  /** Starts again from the newest rows, where `reload` keeps the list's length and place. */
  restart: () => void;
}

/**
 * A list that Back returns to at the same length and scroll position. Its rows are read again, so they are current.
 * Where new rows would push the old ones down, give `timeOf`, and have `load` leave out those after `newest`.
 */
export function useKeptPages<Item>(
  load: (cursor: string | undefined, newest: string | undefined) => Promise<Page<Item>>,
  inputs: unknown[],
  timeOf?: (item: Item) => string,
): KeptPages<Item> {
  // How much of the list a load must bring back. It may grow while that load is under way.
  const wanted = useMemo((): Extent => ({ length: 0, ...keptPlace()?.extent }), inputs);
  const pages = usePages(async (cursor) => {
    const { newest } = wanted;
    let list = await load(cursor, newest);
    while (cursor === undefined && list.nextCursor && list.data.length < wanted.length) {
      const next = await load(list.nextCursor, newest);
      list = { ...next, data: [...list.data, ...next.data] };
    }
    return list;
  }, inputs);

  const { data, error, more } = pages;
  const shown = useMemo(
    () => ({ length: data?.length ?? 0, newest: data?.[0] && timeOf?.(data[0]) }),
    [data],
  );
  useKeptScroll(data !== undefined, shown);

  function reloadInPlace(): void {
    if (data) {
      wanted.length = Math.max(wanted.length, shown.length);
      // At the top of the list, new rows are what the user is looking for.
      wanted.newest = scrollY > 0 ? shown.newest : undefined;
    }
    pages.reload();
  }
  useRefresh(reloadInPlace);

  function restart(): void {
    Object.assign(wanted, { length: 0, newest: undefined });
    forgetPlace();
    pages.reload();
  }

  /** Asks for what the failed load did, or for the newest rows if the user has since gone to the top. */
  function retry(): void {
    if (data && scrollY === 0) wanted.newest = undefined;
    pages.reload();
  }

  async function showMore(): Promise<void> {
    wanted.length = shown.length + 1;
    await more?.run();
  }

  return {
    ...pages,
    more: more && { ...more, run: showMore },
    reload: error ? retry : reloadInPlace,
    restart,
  };
}
