import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunContent, RunWithText } from "../../client/index.ts";
import { download } from "../download.ts";
import { json } from "../format.ts";
import { type Query, useQuery } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Loaded } from "../ui/loaded.tsx";

const TITLE = "Save as a test case";

export function SaveCase({
  run,
  content,
}: {
  run: RunWithText;
  content: Query<RunContent | undefined>;
}): VNode | null {
  const [open, setOpen] = useState(false);
  if (!content.data) return null;
  return (
    <>
      <Button icon="checklist" onClick={() => setOpen(true)}>
        {TITLE}
      </Button>
      {open && <CaseDialog run={run} content={content.data} onClose={() => setOpen(false)} />}
    </>
  );
}

function CaseDialog({
  run,
  content,
  onClose,
}: {
  run: RunWithText;
  content: RunContent;
  onClose: () => void;
}): VNode {
  // Its schemas would nearly double the page's first load.
  const query = useQuery(
    async () => (await import("../../eval/golden/append/new-case.ts")).caseFromRun(run, content),
    [],
  );
  const made = query.data;
  if (!made || "obstacle" in made) {
    return (
      <Dialog title={TITLE} confirm="Close" onClose={onClose}>
        <Loaded query={{ ...query, reload: () => location.reload() }}>
          {() => <p>A case cannot repeat this run, since {made?.obstacle}.</p>}
        </Loaded>
      </Dialog>
    );
  }
  const command = `preamble cases add ${run.id} --to golden/cases.json`;
  const save = async (): Promise<void> => download(`case-${run.id}.json`, `${json({ cases: [made] })}\n`);
  return (
    <Dialog title={TITLE} confirm="Download" readOnly onConfirm={save} onClose={onClose}>
      <p>
        The file is a golden set of one case, with its documents inside.{" "}
        {made.expected !== undefined || made.assert
          ? "It expects what this run answered. Correct that"
          : "Write in what it should expect"}
        , and then remove <code>"unconfirmed"</code>: evals skip the case until you do.
      </p>
      <p>To add the case to a set that you have, run this with that set's path:</p>
      <div class="secret">
        <code class="grow">{command}</code>
        <CopyButton label="Copy the command" text={command} />
      </div>
    </Dialog>
  );
}
