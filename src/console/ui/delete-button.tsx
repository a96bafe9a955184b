import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

interface Props {
  name: string;
  onConfirm: () => Promise<unknown>;
  /** What will be lost. */
  children: ComponentChildren;
}

export function DeleteButton({ name, onConfirm, children }: Props): VNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton label={`Delete ${name}`} icon="trash" onClick={() => setAsking(true)} />
      {asking && (
        <Dialog
          title={`Delete ${name}?`}
          confirm="Delete"
          danger
          onConfirm={onConfirm}
          onClose={() => setAsking(false)}
        >
          <p>{children}</p>
        </Dialog>
      )}
    </>
  );
}
