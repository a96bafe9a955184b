import type { Page } from "../../client/index.ts";
import { isReturningTo, useHref, useKeptScroll } from "./use-kept-scroll.ts";
import { type LoadPage, type Pages, usePages } from "./use-pages.ts";

/** Each list as it was left, by its address. */
export type Places<Item> = Map<string, Page<Item>>;

/**
 * A list that Back returns to as it was left, with every page and the scroll position. Loading it again would
 * not do, since new rows push the old ones down.
 */
export function useKeptPages<Item>(
  places: Places<Item>,
  load: LoadPage<Item>,
  inputs: unknown[],
): Pages<Item> {
  const href = useHref();
  const pages = usePages(async (cursor) => {
    const kept = places.get(href);
    if (kept && isReturningTo(href) && cursor === undefined) return kept;
    const page = await load(cursor);
    if (cursor === undefined) places.set(href, page);
    else if (kept?.nextCursor === cursor) places.set(href, { ...page, data: [...kept.data, ...page.data] });
    return page;
  }, inputs);
  useKeptScroll(pages.data);
  return pages;
}
