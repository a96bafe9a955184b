import { useState } from "preact/hooks";
import type { Page } from "../../client/index.ts";
import type { Action } from "./use-action.ts";
import { type Query, useFilteredQuery } from "./use-query.ts";

export interface Pages<Item> extends Query<Item[]> {
  /** Absent at the end of the list. */
  more?: Omit<Action<[]>, "clearError">;
}

type LoadPage<Item> = (cursor: string | undefined) => Promise<Page<Item>>;

/** What "Show more" has made of a first page. */
interface Grown<Item> {
  first: Page<Item>;
  list: Page<Item>;
  pending?: boolean;
  error?: unknown;
}

/** A list that grows a page at a time. */
export function usePages<Item>(load: LoadPage<Item>, inputs: unknown[]): Pages<Item> {
  const query = useFilteredQuery(() => nextItems(load, undefined), inputs);
  const [latest, setLatest] = useState<Grown<Item>>();
  const first = query.data;
  if (!first) return { ...query, data: undefined };
  const grown = latest?.first === first ? latest : { first, list: first };
  const { list, pending = false, error } = grown;

  async function run(): Promise<void> {
    if (pending || !list.nextCursor) return;
    const started = { ...grown, pending: true, error: undefined };
    setLatest(started);
    const outcome = await nextItems(load, list.nextCursor).then(
      (next) => ({ list: { ...next, data: [...list.data, ...next.data] } }),
      (error: unknown) => ({ error }),
    );
    // Another list may have been asked for more meanwhile.
    setLatest((now) => (now === started ? { ...started, pending: false, ...outcome } : now));
  }
  return { ...query, data: list.data, more: list.nextCursor ? { run, pending, error } : undefined };
}

/** A filtered page can be empty before the end of the list. */
async function nextItems<Item>(load: LoadPage<Item>, cursor: string | undefined): Promise<Page<Item>> {
  let page = await load(cursor);
  while (page.data.length === 0 && page.nextCursor) page = await load(page.nextCursor);
  return page;
}

export async function everyItem<Item>(list: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of list) items.push(item);
  return items;
}
