import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Label } from "../../contract/labels.ts";
import { useAccess } from "../app/access.ts";
import { Bar, Legend } from "../ui/bar.tsx";
import { Button } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Time } from "../ui/facts.tsx";
import { LabelBadge } from "./label-badge.tsx";
import { MoveDialog } from "./move-dialog.tsx";

interface Props {
  label: Label;
  onPromote: () => void;
  onMoved: () => void;
}

export function LabelRow({ label, onPromote, onMoved }: Props): VNode {
  const { client, can } = useAccess();
  const [rollingBack, setRollingBack] = useState(false);
  const { promptId, name, version, canary, earlier, ignoreVariables, etag: ifMatch } = label;
  const shares: [paint: string, version: number, percent: number][] = [
    ["main", version, 100 - (canary?.percent ?? 0)],
  ];
  if (canary) shares.push(["written", canary.version, canary.percent]);

  return (
    <section class="label-row" aria-label={name}>
      <div class="stack tight">
        <div class="row">
          <LabelBadge name={name} />
        </div>
        <span class="muted small">
          Moved <Time at={label.updatedAt} />
        </span>
      </div>
      <div class="stack tight">
        <Legend
          entries={shares.map(([paint, version, percent]) => [
            paint,
            `v${version}`,
            `${Number(percent.toFixed(4))}%`,
          ])}
        />
        <Bar of={100} segments={shares.map(([paint, , percent]) => [paint, percent])} />
        {ignoreVariables.length > 0 && <span class="muted small">Ignores {ignoreVariables.join(", ")}</span>}
      </div>
      {can("write") && (
        <div class="row">
          <Button icon="flag" onClick={onPromote}>
            Promote
          </Button>
          <Button icon="undo" disabled={!canary && earlier.length === 0} onClick={() => setRollingBack(true)}>
            Roll back
          </Button>
          <DeleteButton
            verb="Remove"
            name={name}
            onConfirm={() => client.labels.delete(promptId, name, {}, { ifMatch }).then(onMoved)}
          >
            The versions stay. This is refused while recent callers depend on the label.
          </DeleteButton>
        </div>
      )}
      {rollingBack && (
        <MoveDialog
          title={`Roll back ${name}`}
          confirm="Roll back"
          move={(safeguards) => client.labels.rollback(promptId, name, safeguards, { ifMatch })}
          inputs={[]}
          onMoved={onMoved}
          onClose={() => setRollingBack(false)}
        />
      )}
    </section>
  );
}
