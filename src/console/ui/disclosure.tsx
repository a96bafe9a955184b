import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Props {
  summary: ComponentChildren;
  startOpen?: boolean;
  onToggle?: (open: boolean) => void;
  /** Called only while open, as the content may be a whole document. */
  children: () => ComponentChildren;
}

export function Disclosure({ summary, startOpen = false, onToggle, children }: Props): VNode {
  const [open, setOpen] = useState(startOpen);
  function toggle(isOpen: boolean): void {
    setOpen(isOpen);
    onToggle?.(isOpen);
  }
  return (
    <details open={open} onToggle={(event) => toggle(event.currentTarget.open)}>
      <summary>
        <Icon name="right" />
        {summary}
      </summary>
      {open && <div class="stack">{children()}</div>}
    </details>
  );
}
