import type { VNode } from "preact";
import type { Agent } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { ownershipOf } from "../editor/edits.ts";
import { errorAt, linesAt, marksOf, usePlaced } from "../editor/marks.ts";
import { SaveBar } from "../editor/save-bar.tsx";
import type { Save } from "../editor/save-edit.ts";
import { SaveQuestion } from "../editor/save-question.tsx";
import { useEditing } from "../editor/use-editing.ts";
import { Card } from "../ui/card.tsx";
import { Facts } from "../ui/facts.tsx";
import { TextField } from "../ui/field.tsx";
import { EffortPicker, FallbackPicker, ModelPicker } from "../ui/pickers.tsx";
import { toast } from "../ui/toast.tsx";
import { bodyOf, type Draft, drafts, partsOf, type TextName } from "./draft.ts";

interface Props {
  /** Absent for a new one. */
  agent?: Agent;
  deleted: boolean;
  onStored: (agent: Agent) => void;
}

export function AgentForm({ agent, deleted, onStored }: Props): VNode {
  const { client, can } = useAccess();
  const readOnly = !can("write");
  const editing = useEditing(drafts, agent, write, {
    read: (id) => client.agents.get(id),
    dryRun: (id, draft, edited) => client.agents.update(id, { ...edited(bodyOf(draft)), dryRun: true }),
    onStored,
    deleted,
  });
  const { draft, change } = editing;
  const marks = usePlaced(marksOf(editing.save.error), { "/tools": ["json", draft.tools] });

  async function write(draft: Draft, { id, ifMatch, idempotencyKey, edited }: Save): Promise<Agent> {
    const saved = await (id
      ? client.agents.update(id, { ...edited(bodyOf(draft)), dryRun: false }, { ifMatch })
      : client.agents.create({ ...ownershipOf(agent), ...bodyOf(draft) }, { idempotencyKey }));
    toast(`Saved ${saved.name}`);
    return saved;
  }

  const bind = (field: TextName) => ({
    value: draft[field],
    onValue: (value: string): void => change({ [field]: value }),
    ...errorAt(marks, `/${field}`),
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
            {...linesAt(marks, "/tools")}
          />
        </Card>
        <Card title="Settings">
          <ModelPicker none="The catalog's default" disabled={readOnly} {...bind("model")} />
          <FallbackPicker
            none="None"
            value={draft.fallbackModels}
            onValue={(fallbackModels) => change({ fallbackModels })}
            disabled={readOnly}
            {...errorAt(marks, "/fallbackModels")}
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
      <SaveQuestion editing={editing} action="agent.update" partsOf={partsOf} />
    </div>
  );
}
