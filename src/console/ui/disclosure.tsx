import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Props {
  summary: ComponentChildren;
  startOpen?: boolean;
  /** Called only while open, as the content may be a whole document. */
  children: () => ComponentChildren;
}

export function Disclosure({ summary, startOpen = false, children }: Props): VNode {
  const [open, setOpen] = useState(startOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="right" />
        {summary}
      </summary>
      {open && <div class="stack">{children()}</div>}
    </details>
  );
}
