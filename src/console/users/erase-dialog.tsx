import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";

interface Props {
  userId: string;
  onConfirm: () => Promise<void>;
  onClose: () => void;
}

export function EraseDialog({ userId, onConfirm, onClose }: Props): VNode {
  const [typed, setTyped] = useState("");
  return (
    <Dialog
      title={`Erase ${userId}?`}
      confirm="Erase"
      danger
      disabled={typed !== userId}
      onConfirm={onConfirm}
      onClose={onClose}
    >
      <p>
        Their sessions, batches, agents and prompts are deleted, with any prompt that is linked to one of
        those agents. Their id, text and metadata are taken out of runs, usage and the activity. The account's
        bill stays the same.
      </p>
      <p>This cannot be undone.</p>
      <TextField label="Type their id to confirm" value={typed} onValue={setTyped} />
    </Dialog>
  );
}
