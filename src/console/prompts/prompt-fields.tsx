import type { VNode } from "preact";
import { CodeEditor } from "../editor/code-editor.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { AgentPicker, EffortPicker, ModelPicker } from "../ui/pickers.tsx";
import type { Draft } from "./draft.ts";

export interface DraftProps {
  draft: Draft;
  change: (fields: Partial<Draft>) => void;
  readOnly: boolean;
}

const MORE = [
  ["output", "Output", "json", '{"type": "object", "schema": {…}, "rules": […], "cite": […]}'],
  ["examples", "Examples", "json", '[{"input": "…", "output": "…"}]'],
  ["tools", "Tools", "json", '[{"name": "…", "description": "…", "inputSchema": {…}}]'],
  ["includes", "Includes", "text", "One prompt a line. Its system text goes first, pinned when you save."],
] as const;

export function MoreFields({ draft, change, readOnly }: DraftProps): VNode {
  return (
    <Card flush>
      {MORE.map(([field, label, language, hint]) => (
        <Disclosure
          key={field}
          summary={
            <>
              <span class="grow">{label}</span>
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
            />
          )}
        </Disclosure>
      ))}
    </Card>
  );
}

export function PromptSettings({ draft, change, readOnly }: DraftProps): VNode {
  const bind = (field: "model" | "fallbackModels" | "effort" | "maxTokens" | "agentId") => ({
    value: draft[field],
    onValue: (value: string): void => change({ [field]: value }),
    disabled: readOnly,
  });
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
      <div class="pair">
        <EffortPicker none="The agent's" {...bind("effort")} />
        <TextField label="Fallback models" placeholder="The agent's" {...bind("fallbackModels")} />
        <TextField label="Max tokens" inputMode="numeric" placeholder="The agent's" {...bind("maxTokens")} />
      </div>
    </Card>
  );
}
