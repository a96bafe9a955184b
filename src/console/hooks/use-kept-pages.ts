import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { Page } from "../../client/index.ts";
import { type LoadPage, type Pages, usePages } from "./use-pages.ts";

interface Place<Item> {
  list: Page<Item>;
  scrollY: number;
}

/** The address that Back or Forward has just led to, until its list is shown. */
let returnedTo: string | undefined;
addEventListener("popstate", () => {
  returnedTo = location.href;
});
addEventListener("click", () => (returnedTo = undefined), { capture: true });

/** Where a list was left, by its address. */
export type Places<Item> = Map<string, Place<Item>>;

/**
 * A list that Back returns to as it was left, with every page and the scroll position. Loading it again would
 * not do, since new rows push the old ones down.
 */
export function useKeptPages<Item>(
  places: Places<Item>,
  load: LoadPage<Item>,
  inputs: unknown[],
): Pages<Item> {
  const href = new URL(useLocation().url, location.origin).href;
  const pages = usePages(async (cursor) => {
    const place = places.get(href);
    if (place && returnedTo === href && cursor === undefined) return place.list;
    const page = await load(cursor);
    if (cursor === undefined) places.set(href, { list: page, scrollY });
    else if (place?.list.nextCursor === cursor)
      place.list = { ...page, data: [...place.list.data, ...page.data] };
    return page;
  }, inputs);

  useLayoutEffect(() => {
    const place = places.get(href);
    if (!place || pages.data === undefined) return;
    if (returnedTo === href) scrollTo(0, place.scrollY);
    returnedTo = undefined;
    const remember = (): void => {
      if (location.href === href) place.scrollY = scrollY;
    };
    addEventListener("scroll", remember);
    return () => removeEventListener("scroll", remember);
  }, [pages.data]);
  return pages;
}
