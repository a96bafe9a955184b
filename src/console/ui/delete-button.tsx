import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

interface Props {
  verb?: string;
  name: string;
  onConfirm: () => Promise<unknown>;
  /** What will be lost. */
  children: ComponentChildren;
}

export function DeleteButton({ verb = "Delete", name, onConfirm, children }: Props): VNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton label={`${verb} ${name}`} icon="trash" onClick={() => setAsking(true)} />
      {asking && (
        <Dialog
          title={`${verb} ${name}?`}
          confirm={verb}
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
