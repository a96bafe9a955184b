import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { ownershipOf } from "../editor/edits.ts";
import { errorAt, linesAt } from "../editor/marks.ts";
import { SaveBar } from "../editor/save-bar.tsx";
import type { Save } from "../editor/save-edit.ts";
import { SaveQuestion } from "../editor/save-question.tsx";
import { useEditing } from "../editor/use-editing.ts";
import { count } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { TextField } from "../ui/field.tsx";
import { toast } from "../ui/toast.tsx";
import { creationOf, type Draft, drafts, isLiveEdit, replacesTheirNote, updateOf } from "./draft.ts";
import { Findings, useFindings } from "./findings.tsx";
import { OutputFields } from "./output-fields.tsx";
import { partsOfPrompt } from "./parts.ts";
import { MoreFields, PromptDetails, PromptSettings } from "./prompt-fields.tsx";
import { TurnFields } from "./turn-fields.tsx";
import { Variables } from "./variables.tsx";

interface Props {
  /** Absent for a new one. */
  prompt?: Prompt;
  deleted: boolean;
  onStored: (prompt: Prompt) => void;
}

export function PromptEditor({ prompt, deleted, onStored }: Props): VNode {
  const { client, can, account } = useAccess();
  const readOnly = !can("write");
  const editing = useEditing(drafts, prompt, write, {
    read: (id) => client.prompts.get(id),
    dryRun: (id, draft, edited) => client.prompts.update(id, { ...edited(updateOf(draft)), dryRun: true }),
    overwrites: (...save) => (replacesTheirNote(...save) ? ["note"] : []),
    onStored,
    deleted,
  });
  const { draft, change, question } = editing;
  const comparesNotes =
    question?.kind === "conflict" &&
    (question.base.version === question.theirs.version || question.contested.includes("note"));
  const check = useFindings(draft, editing.save.error);
  const form = { draft, change, marks: check.marks, readOnly };

  async function write(draft: Draft, { id, ifMatch, idempotencyKey, edited }: Save): Promise<Prompt> {
    const saved = id
      ? await client.prompts.update(id, { ...edited(updateOf(draft)), dryRun: false }, { ifMatch })
      : await client.prompts.create({ ...ownershipOf(prompt), ...creationOf(draft) }, { idempotencyKey });
    toast(`Saved ${saved.ref}`);
    return saved;
  }

  const text = (field: "system" | "template", label: string, purpose: string, limit: number): VNode => (
    <CodeEditor
      label={label}
      hint={`${purpose} · ${count(draft[field].length)} of ${count(limit)} characters`}
      language={draft.syntax}
      rows={field === "system" ? 10 : 5}
      value={draft[field]}
      onValue={(value) => change({ [field]: value })}
      readOnly={readOnly}
      {...linesAt(check.marks, `/${field}`)}
    />
  );

  return (
    <>
      <div class="split">
        <div class="stack">
          <Card>
            <TextField
              label="Name"
              value={draft.name}
              onValue={(name) => change({ name })}
              disabled={readOnly}
              {...errorAt(check.marks, "/name")}
            />
            {text("system", "System", "The stable prefix", account.limits.systemLength)}
            <TurnFields {...form} />
            {text("template", "Template", "The input for one turn", account.limits.templateLength)}
          </Card>
          <OutputFields fields={check.outputFields} {...form} />
          <MoreFields {...form} />
          <PromptDetails prompt={prompt} isNoteInDoubt={editing.inDoubt.includes("note")} {...form} />
        </div>
        <div class="stack aside">
          <Findings
            check={check}
            live={prompt !== undefined && !editing.deleted && isLiveEdit(prompt, draft)}
          />
          <Variables check={check} {...form} />
          <PromptSettings {...form} />
        </div>
      </div>
      <SaveBar editing={editing} verb={prompt ? "Save" : "Create prompt"} />
      <SaveQuestion
        editing={editing}
        action="prompt.update"
        partsOf={(side) => partsOfPrompt(side, comparesNotes)}
      />
    </>
  );
}
