import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";

const PAGE_SIZE = 100;

/** Draws a long list a page at a time, with a "Show more" button. A report can hold tens of thousands of cases. */
export function ShowMoreList<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (shown: Item[]) => ComponentChildren;
}): VNode {
  const [length, setLength] = useState(PAGE_SIZE);
  return (
    <>
      {children(items.slice(0, length))}
      {items.length > length && (
        <div class="more">
          <Button onClick={() => setLength(length + PAGE_SIZE)}>Show more</Button>
        </div>
      )}
    </>
  );
}
