import type { VNode } from "preact";
import type { Agent, AgentCreate } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { Drafts, type Save, useEditing } from "../editor/drafts.ts";
import { SaveBar } from "../editor/save-bar.tsx";
import { json } from "../format.ts";
import { parseJsonField, parseNumber } from "../input.ts";
import { Card } from "../ui/card.tsx";
import { Facts } from "../ui/facts.tsx";
import { TextField } from "../ui/field.tsx";
import { asEffort, EffortPicker, ModelPicker } from "../ui/pickers.tsx";
import { toast } from "../ui/toast.tsx";

type Draft = Record<
  "name" | "instructions" | "tools" | "model" | "fallbackModels" | "effort" | "maxTokens",
  string
>;

function draftOf(agent: Agent | undefined): Draft {
  return {
    name: agent?.name ?? "",
    instructions: agent?.instructions ?? "",
    tools: agent?.tools.length ? json(agent.tools) : "",
    model: agent?.model ?? "",
    fallbackModels: agent?.fallbackModels.join(", ") ?? "",
    effort: agent?.effort ?? "",
    maxTokens: String(agent?.maxTokens ?? ""),
  };
}

function bodyOf({ name, instructions, tools, model, fallbackModels, effort, maxTokens }: Draft): AgentCreate {
  return {
    name,
    instructions,
    tools: parseJsonField("Tools", tools) ?? [],
    model: model || null,
    fallbackModels: fallbackModels.split(/[\s,]+/).filter(Boolean),
    effort: asEffort(effort) ?? null,
    maxTokens: parseNumber("Max tokens", maxTokens) ?? null,
  };
}

export const drafts = new Drafts(draftOf);

interface Props {
  /** Absent for a new one. */
  agent?: Agent;
  onSaved: (agent: Agent) => void;
  reload?: () => void;
}

export function AgentForm({ agent, onSaved, reload }: Props): VNode {
  const { client, can } = useAccess();
  const readOnly = !can("write");
  const editing = useEditing(drafts, agent, write, reload);

  async function write(draft: Draft, { ifMatch, edited }: Save): Promise<Agent> {
    const saved = await (agent
      ? client.agents.update(agent.id, edited(bodyOf(draft)), { ifMatch })
      : client.agents.create(bodyOf(draft)));
    toast(`Saved ${saved.name}`);
    onSaved(saved);
    return saved;
  }

  const bind = (field: keyof Draft) => ({
    value: editing.draft[field],
    onValue: (value: string): void => editing.change({ [field]: value }),
  });

  return (
    <div class="stack">
      <div class="split">
        <Card>
          <TextField label="Name" disabled={readOnly} {...bind("name")} />
          <CodeEditor
            label="Instructions"
            hint="They go ahead of every prompt's system text"
            language="text"
            rows={12}
            readOnly={readOnly}
            {...bind("instructions")}
          />
          <CodeEditor
            label="Tools as JSON"
            hint='[{"name": "…", "description": "…", "inputSchema": {…}}]'
            language="json"
            rows={4}
            readOnly={readOnly}
            {...bind("tools")}
          />
        </Card>
        <Card title="Settings">
          <ModelPicker none="The catalog's default" disabled={readOnly} {...bind("model")} />
          <TextField
            label="Fallback models"
            placeholder="None"
            disabled={readOnly}
            {...bind("fallbackModels")}
          />
          <div class="pair">
            <EffortPicker none="The model's" disabled={readOnly} {...bind("effort")} />
            <TextField
              label="Max tokens"
              inputMode="numeric"
              placeholder="Default"
              disabled={readOnly}
              {...bind("maxTokens")}
            />
          </div>
          {agent && <Facts facts={{ Id: <code>{agent.id}</code>, Version: agent.version }} />}
        </Card>
      </div>
      <SaveBar editing={editing} verb={agent ? "Save" : "Create agent"} />
    </div>
  );
}
