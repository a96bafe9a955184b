import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import type { Editing } from "./use-editing.ts";

interface Props<Stored, Draft> {
  editing: Editing<Stored, Draft>;
  verb: string;
}

export function SaveBar<Stored, Draft>({ editing, verb }: Props<Stored, Draft>): VNode | null {
  const { unsaved, unconfirmed, deleted, save, discard } = editing;
  useShortcut("s", () => unsaved && save.run());
  if (!unsaved) return null;

  return (
    <div class="save-bar">
      {deleted && (
        <Notice tone="warn">
          This was deleted while you were editing. Your draft can be saved as a new one, with a new id.
        </Notice>
      )}
      <ErrorNotice error={save.error} />
      {unconfirmed && !deleted && (
        <Notice tone="plain">
          The last save got no reply, so it may be stored. It is safe to try again.
        </Notice>
      )}
      <div class="row">
        <span class="grow">Unsaved changes</span>
        <DiscardButton disabled={save.pending} onDiscard={discard} />
        <Button tone="primary" busy={save.pending} title={`${MODIFIER}+S`} onClick={() => save.run()}>
          {deleted ? "Save as new" : verb}
        </Button>
      </div>
    </div>
  );
}

function DiscardButton({ disabled, onDiscard }: { disabled?: boolean; onDiscard: () => void }): VNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button disabled={disabled} onClick={() => setAsking(true)}>
        Discard
      </Button>
      {asking && (
        <Dialog
          title="Discard your changes?"
          confirm="Discard"
          danger
          readOnly
          onConfirm={async () => onDiscard()}
          onClose={() => setAsking(false)}
        >
          <p>What you typed since the last save cannot be brought back.</p>
        </Dialog>
      )}
    </>
  );
}
