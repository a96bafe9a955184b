import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Label } from "../../contract/labels.ts";
import { useAccess } from "../app/access.ts";
import { RemovalDialog } from "../editor/breaks.tsx";
import { unlessGone } from "../editor/unless-gone.ts";
import { refresh } from "../hooks/use-refresh.ts";
import { Bar, Legend } from "../ui/bar.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Time } from "../ui/facts.tsx";
import { CanaryVerdict } from "./canary-verdict.tsx";
import { LabelBadge } from "./label-badge.tsx";
import { MoveDialog } from "./move-dialog.tsx";

interface Props {
  label: Label;
  onPromote: () => void;
}

export function LabelRow({ label, onPromote }: Props): VNode {
  const { client, can } = useAccess();
  const [asking, setAsking] = useState<"rollBack" | "remove" | "stopIgnoring">();
  const { promptId, name, version, canary, earlier, ignoreVariables } = label;
  const close = (): void => setAsking(undefined);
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
        {ignoreVariables.length > 0 && (
          <span class="muted small">
            Ignores {ignoreVariables.join(", ")}{" "}
            {can("write") && (
              <button type="button" class="link" onClick={() => setAsking("stopIgnoring")}>
                Stop ignoring
              </button>
            )}
          </span>
        )}
      </div>
      {can("write") && (
        <div class="row">
          <Button icon="flag" onClick={onPromote}>
            Promote
          </Button>
          <Button
            icon="undo"
            disabled={!canary && earlier.length === 0}
            onClick={() => setAsking("rollBack")}
          >
            Roll back
          </Button>
          <IconButton label={`Remove ${name}`} icon="trash" onClick={() => setAsking("remove")} />
        </div>
      )}
      {canary && <CanaryVerdict label={label} />}
      {asking === "rollBack" && (
        <MoveDialog
          title={`Roll back ${name}`}
          confirm="Roll back"
          move={(safeguards, options) => client.labels.rollback(promptId, name, safeguards, options)}
          inputs={[]}
          onClose={close}
        />
      )}
      {asking === "stopIgnoring" && (
        <MoveDialog
          title={`Stop ignoring variables on ${name}`}
          confirm="Apply"
          move={(safeguards, options) => client.labels.set(promptId, name, safeguards, options)}
          inputs={[]}
          ignoring={[]}
          onClose={close}
        />
      )}
      {asking === "remove" && (
        <RemovalDialog
          verb="Remove"
          name={name}
          check={(signal) => client.labels.checkDelete(promptId, name, { signal })}
          onConfirm={(force) => unlessGone(client.labels.delete(promptId, name, { force })).finally(refresh)}
          onClose={close}
        >
          {() => <p>The versions stay.</p>}
        </RemovalDialog>
      )}
    </section>
  );
}
