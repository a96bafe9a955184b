import type { ComponentChildren, VNode } from "preact";
import { useSearch } from "../hooks/use-search.ts";
import { Button } from "../ui/button.tsx";

const PAGE_SIZE = 100;

/** Draws a long list a page at a time, with a "Show more" button. A report can hold tens of thousands of cases. */
export function ShowMoreList<Item>({
  name,
  items,
  children,
}: {
  /** Its length is in the address under this name, for Back to find. */
  name: string;
  items: Item[];
  children: (shown: Item[]) => ComponentChildren;
}): VNode {
  const [search, setSearch] = useSearch();
  const length = Math.max(PAGE_SIZE, Number(search[name]) || 0);
  return (
    <>
      {children(items.slice(0, length))}
      {items.length > length && (
        <div class="more">
          <Button onClick={() => setSearch({ [name]: length + PAGE_SIZE })}>Show more</Button>
        </div>
      )}
    </>
  );
}
