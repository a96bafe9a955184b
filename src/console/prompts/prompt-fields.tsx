import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { errorAt, linesAt, type Mark } from "../editor/marks.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { AreaField, SelectField, TextField } from "../ui/field.tsx";
import { AgentPicker, EffortPicker, FallbackPicker, ModelPicker } from "../ui/pickers.tsx";
import { type Draft, makesVersion } from "./draft.ts";

export interface DraftProps {
  draft: Draft;
  change: (fields: Partial<Draft>) => void;
  marks: Mark[];
  readOnly: boolean;
}

const MORE = [
  ["examples", "Examples", "json", '[{"input": "…", "output": "…"}]'],
  ["tools", "Tools", "json", '[{"name": "…", "description": "…", "inputSchema": {…}}]'],
  ["includes", "Includes", "text", "One prompt a line. Its system text goes first, pinned when you save."],
] as const;

export function MoreFields({ draft, change, marks, readOnly }: DraftProps): VNode {
  return (
    <Card flush>
      {MORE.map(([field, label, language, hint]) => (
        <Disclosure
          key={field}
          summary={
            <>
              <span class="grow" data-holds={`/${field}`}>
                {label}
              </span>
              {errorAt(marks, `/${field}`).error && <Badge tone="bad">Has a mistake</Badge>}
              {draft[field] ? <Badge tone="accent">Set</Badge> : <span class="muted">None</span>}
            </>
          }
        >
          {() => (
            <CodeEditor
              label={language === "json" ? `${label} as JSON` : "References"}
              hint={hint}
              language={language}
              value={draft[field]}
              onValue={(value) => change({ [field]: value })}
              readOnly={readOnly}
              {...linesAt(marks, `/${field}`)}
            />
          )}
        </Disclosure>
      ))}
    </Card>
  );
}

type TextName = "description" | "tags" | "model" | "effort" | "maxTokens" | "agentId";

function binder({ draft, change, marks, readOnly }: DraftProps) {
  return (field: TextName) => ({
    value: draft[field],
    onValue: (value: string): void => change({ [field]: value }),
    disabled: readOnly,
    ...errorAt(marks, `/${field}`),
  });
}

interface DetailsProps extends DraftProps {
  prompt: Prompt | undefined;
  /** A save of the note is under way or got no reply, so the stored note may not be the one in `prompt`. */
  isNoteInDoubt: boolean;
}

export function PromptDetails({ prompt, isNoteInDoubt, ...form }: DetailsProps): VNode {
  const bind = binder(form);
  const { draft, change, marks, readOnly } = form;
  const noted = prompt && !makesVersion(prompt, draft) ? prompt : undefined;
  const stored = noted?.note ?? "";
  return (
    <Card title="Details" note="Not sent to the model">
      <div class="form-columns">
        <AreaField label="Description" rows={2} {...bind("description")} />
        <AreaField label="Tags" placeholder="One a line" rows={2} {...bind("tags")} />
      </div>
      <AreaField
        label="Version note"
        rows={1}
        hint={noted ? `Of v${noted.version}` : "For the version that this save makes"}
        value={draft.note ?? stored}
        onValue={(note) => change({ note: note === stored && !isNoteInDoubt ? null : note })}
        disabled={readOnly}
        {...errorAt(marks, "/note")}
      />
    </Card>
  );
}

export function PromptSettings(form: DraftProps): VNode {
  const { draft, change, marks, readOnly } = form;
  const bind = binder(form);
  return (
    <Card title="Settings">
      <div class="pair">
        <SelectField
          label="Syntax"
          options={[
            ["simple", "Simple"],
            ["jinja", "Jinja"],
          ]}
          value={draft.syntax}
          onValue={(value) => change({ syntax: value === "jinja" ? value : "simple" })}
          disabled={readOnly}
        />
        <AgentPicker none="Any" {...bind("agentId")} />
      </div>
      <ModelPicker none="The agent's" {...bind("model")} />
      <FallbackPicker
        none="The agent's"
        value={draft.fallbackModels}
        onValue={(fallbackModels) => change({ fallbackModels })}
        disabled={readOnly}
        {...errorAt(marks, "/fallbackModels")}
      />
      <div class="pair">
        <EffortPicker none="The agent's" {...bind("effort")} />
        <TextField label="Max tokens" inputMode="numeric" placeholder="The agent's" {...bind("maxTokens")} />
      </div>
    </Card>
  );
}
