import type { VNode } from "preact";
import type { Prompt, PromptUpdate } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { type Save, useEditing } from "../editor/drafts.ts";
import { SaveBar } from "../editor/save-bar.tsx";
import { count } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { TextField } from "../ui/field.tsx";
import { toast } from "../ui/toast.tsx";
import { type Draft, definitionOf, drafts } from "./draft.ts";
import { Findings, useFindings } from "./findings.tsx";
import { MoreFields, PromptSettings } from "./prompt-fields.tsx";
import { Variables } from "./variables.tsx";

interface Props {
  /** Absent for a new one. */
  prompt?: Prompt;
  onSaved: (prompt: Prompt) => void;
  reload?: () => void;
}

export function PromptEditor({ prompt, onSaved, reload }: Props): VNode {
  const { client, can, account } = useAccess();
  const readOnly = !can("write");
  const editing = useEditing(drafts, prompt, write, reload);
  const { draft, change } = editing;
  const check = useFindings(draft);

  async function write(draft: Draft, { ifMatch, edited }: Save): Promise<Prompt> {
    const identity = { name: draft.name, agentId: draft.agentId || null };
    const saved = prompt
      ? await client.prompts.update(prompt.id, edited({ ...identity, ...asUpdate(draft) }), { ifMatch })
      : await client.prompts.create({ ...identity, ...definitionOf(draft) });
    toast(`Saved ${saved.ref}`);
    onSaved(saved);
    return saved;
  }

  const text = (field: "system" | "template", label: string, purpose: string, limit: number): VNode => (
    <CodeEditor
      name={field}
      label={label}
      hint={`${purpose} · ${count(draft[field].length)} of ${count(limit)} characters`}
      language={draft.syntax}
      rows={field === "system" ? 10 : 5}
      value={draft[field]}
      onValue={(value) => change({ [field]: value })}
      flagged={check.findings.flatMap((finding) => (finding.field === field && finding.line) || [])}
      readOnly={readOnly}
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
            />
            {text("system", "System", "The stable prefix", account.limits.systemLength)}
            {text("template", "Template", "The input for one turn", account.limits.templateLength)}
          </Card>
          <MoreFields draft={draft} change={change} readOnly={readOnly} />
        </div>
        <div class="stack aside">
          <Findings check={check} />
          <Variables check={check} draft={draft} change={change} readOnly={readOnly} />
          <PromptSettings draft={draft} change={change} readOnly={readOnly} />
        </div>
      </div>
      <SaveBar editing={editing} verb={prompt ? "Save" : "Create prompt"} />
    </>
  );
}

/** In an update, a field that is left out stays, and null removes it. */
function asUpdate(draft: Draft): PromptUpdate {
  return Object.fromEntries(
    Object.entries(definitionOf(draft)).map(([field, value]) => [field, value ?? null]),
  );
}
