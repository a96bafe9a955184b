import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import type { Label, LabelRollback, MovedLabel } from "../../contract/labels.ts";
import { useAccess } from "../app/access.ts";
import { useForm } from "../hooks/use-form.ts";
import { inputError, parseNumber } from "../input.ts";
import { Checkbox, TextField } from "../ui/field.tsx";
import { PRODUCTION } from "./label-badge.tsx";
import { MoveDialog } from "./move-dialog.tsx";

interface Props {
  prompt: Prompt;
  labels: Label[];
  label?: string;
  version: number;
  onClose: () => void;
}

export function PromoteDialog({ prompt, labels, label = PRODUCTION, version, ...dialog }: Props): VNode {
  const { client } = useAccess();
  const running = labels.find((other) => other.name === label)?.canary;
  const [form, change] = useForm({
    label,
    version: String(version),
    canary: false,
    percent: String(running?.percent ?? 10),
    guard: running?.guard ?? false,
  });
  const name = form.label.trim();
  const existing = labels.find((other) => other.name === name);
  const canary = form.canary && existing !== undefined;

  async function move(safeguards: LabelRollback, options?: { ifMatch?: string }): Promise<MovedLabel> {
    const version = parseNumber("Version", form.version.replace(/^v/i, ""));
    if (!name || version === undefined) throw inputError("Give a label and a version.");
    const target = canary
      ? { canary: { version, percent: parseNumber("Share", form.percent) ?? 0, guard: form.guard } }
      : { version };
    return client.labels.set(prompt.id, name, { ...target, ...safeguards }, options);
  }

  return (
    <MoveDialog
      title={`Promote ${prompt.name}`}
      confirm={canary ? "Start canary" : "Promote"}
      move={move}
      inputs={[form]}
      {...dialog}
    >
      <div class="pair">
        <TextField label="Label" value={form.label} onValue={(label) => change({ label })} />
        <TextField
          label="Version"
          inputMode="numeric"
          value={form.version}
          onValue={(version) => change({ version })}
        />
      </div>
      {existing && (
        <Checkbox checked={canary} onChecked={(canary) => change({ canary })}>
          As a canary, for a share of the traffic
        </Checkbox>
      )}
      {canary && (
        <TextField
          label="Share, in percent"
          inputMode="decimal"
          value={form.percent}
          onValue={(percent) => change({ percent })}
        />
      )}
      {canary && (
        <Checkbox checked={form.guard} onChecked={(guard) => change({ guard })}>
          Roll it back by itself if it does worse
        </Checkbox>
      )}
    </MoveDialog>
  );
}
