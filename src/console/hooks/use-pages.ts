import { useState } from "preact/hooks";
import type { Page } from "../../client/index.ts";
import { type Action, useAction } from "./use-action.ts";
import { type Query, useQuery } from "./use-query.ts";

export interface Pages<Item> extends Query<Item[]> {
  /** Absent at the end of the list. */
  more?: Action<[]>;
}

export type LoadPage<Item> = (cursor: string | undefined) => Promise<Page<Item>>;

/** A list that grows a page at a time. */
export function usePages<Item>(load: LoadPage<Item>, inputs: unknown[]): Pages<Item> {
  const first = useQuery(() => nextItems(load, undefined), inputs);
  const [grown, setGrown] = useState<{ from: Page<Item> | undefined; list: Page<Item> }>();
  const list = grown && grown.from === first.data ? grown.list : first.data;

  const more = useAction(async () => {
    // While new inputs load, the cursor is still that of the old list.
    if (!list?.nextCursor || first.loading) return;
    const next = await nextItems(load, list.nextCursor);
    setGrown({ from: first.data, list: { ...next, data: [...list.data, ...next.data] } });
  });
  return { ...first, data: list?.data, more: list?.nextCursor ? more : undefined };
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
