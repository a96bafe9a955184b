import type { VNode } from "preact";
import { CopyButton } from "./copy-button.tsx";
import { Dialog } from "./dialog.tsx";

export function SecretDialog({
  title,
  secret,
  onClose,
}: {
  title: string;
  secret: string;
  onClose: () => void;
}): VNode {
  return (
    <Dialog title={title} confirm="Done" onClose={onClose}>
      <p>It is shown only now. Store it safely.</p>
      <div class="secret">
        <code class="grow">{secret}</code>
        <CopyButton label="Copy" text={secret} />
      </div>
    </Dialog>
  );
}
