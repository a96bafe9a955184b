import { useMemo } from "preact/hooks";
import type { Page } from "../../client/index.ts";
import { type Extent, keptPlace, useKeptScroll } from "./use-kept-scroll.ts";
import { type Pages, usePages } from "./use-pages.ts";
import { useRefresh } from "./use-refresh.ts";

/**
 * A list that Back returns to at the same length and scroll position. Its rows are read again, so they are current.
 * Where new rows would push the old ones down, give `timeOf`, and have `load` leave out those after `newest`.
 */
export function useKeptPages<Item>(
  load: (cursor: string | undefined, newest: string | undefined) => Promise<Page<Item>>,
  inputs: unknown[],
  timeOf?: (item: Item) => string,
): Pages<Item> {
  const kept = useMemo(() => ({ extent: keptPlace()?.extent }), inputs);
  const pages = usePages(async (cursor) => {
    const { length = 0, newest } = kept.extent ?? {};
    let list = await load(cursor, newest);
    while (cursor === undefined && list.nextCursor && list.data.length < length) {
      const next = await load(list.nextCursor, newest);
      list = { ...next, data: [...list.data, ...next.data] };
    }
    return list;
  }, inputs);

  const { data, error } = pages;
  const isShown = data !== undefined && !error;
  const extent = { length: data?.length ?? 0, newest: data?.[0] && timeOf?.(data[0]) };
  useKeptScroll(isShown, extent);

  /** A load that failed is tried again as it was. */
  function reload(wanted: Extent | undefined): void {
    if (isShown) kept.extent = wanted;
    pages.reload();
  }
  useRefresh(() => reload(extent));
  // A list by time starts again from the newest.
  return { ...pages, reload: () => reload(timeOf ? undefined : extent) };
}
