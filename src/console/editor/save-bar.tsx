import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { Button } from "../ui/button.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import type { Editing } from "./drafts.ts";

export function SaveBar<Draft>({ editing, verb }: { editing: Editing<Draft>; verb: string }): VNode | null {
  const { unsaved, save, discard } = editing;
  useShortcut("s", () => unsaved && save.run(false));
  if (!unsaved) return null;

  const overtaken = save.error instanceof PreambleError && save.error.code === "precondition_failed";
  return (
    <div class="save-bar">
      {overtaken ? (
        <Notice tone="bad" action={<Button onClick={() => save.run(true)}>Save anyway</Button>}>
          Someone else saved a change while you were editing. If you save anyway, the fields that you edited
          replace theirs, and the others stay as they saved them.
        </Notice>
      ) : (
        <ErrorNotice error={save.error} />
      )}
      <div class="row">
        <span class="grow">Unsaved changes</span>
        <Button onClick={discard}>Discard</Button>
        <Button tone="primary" busy={save.pending} title={`${MODIFIER}+S`} onClick={() => save.run(false)}>
          {verb}
        </Button>
      </div>
    </div>
  );
}
