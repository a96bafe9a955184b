import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { LabelRollback, MovedLabel } from "../../contract/labels.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/field.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { toast } from "../ui/toast.tsx";

interface Props {
  title: string;
  confirm: string;
  /** Called as a dry run whenever `inputs` change, and for real on confirmation. */
  move: (safeguards: LabelRollback) => Promise<MovedLabel>;
  inputs: unknown[];
  onMoved: () => void;
  onClose: () => void;
  children?: ComponentChildren;
}

function positionOf(position: MovedLabel["previous"]): string {
  if (!position) return "not set";
  const { version, canary } = position;
  return canary ? `v${version} (${canary.percent}% on v${canary.version})` : `v${version}`;
}

/** Shows where a label would go, and which recent callers that would break, before it moves. */
export function MoveDialog({ title, confirm, move, inputs, onMoved, onClose, children }: Props): VNode {
  const [ignoreVariables, setIgnoreVariables] = useState<string[]>();
  const { data, error, loading } = useQuery(
    () => move({ dryRun: true, ignoreVariables }),
    [...inputs, ignoreVariables],
    150,
  );
  const plan = error ? undefined : data;
  // The user accepts the breaking changes that were shown. If those change, they must accept again.
  const [accepted, setAccepted] = useState<MovedLabel>();
  const force = plan !== undefined && accepted === plan;
  const breaks = plan?.breaks ?? [];

  async function apply(): Promise<void> {
    const moved = await move({ force, ignoreVariables });
    toast(`${moved.name} is now ${positionOf(moved)}`);
    onMoved();
  }

  return (
    <Dialog
      title={title}
      confirm={confirm}
      danger={breaks.length > 0}
      disabled={loading || !plan?.changed || (breaks.length > 0 && !force)}
      onConfirm={apply}
      onClose={onClose}
    >
      {children}
      <ErrorNotice error={error} />
      {plan && (
        <Notice tone="plain">
          <strong>{plan.name}</strong>
          {plan.changed
            ? `: ${positionOf(plan.previous)} → ${positionOf(plan)}`
            : ` is already ${positionOf(plan)}.`}
          {plan.ignoreVariables.length > 0 && (
            <div class="muted">It ignores {plan.ignoreVariables.join(", ")} where a version lacks it.</div>
          )}
          {plan.changed && breaks.length === 0 && <div class="muted">No recent caller would break.</div>}
        </Notice>
      )}
      {plan?.breaks.map(({ kind, name, message }) => (
        <Notice
          key={message}
          tone="warn"
          action={
            kind === "variable_unknown" &&
            name && (
              <Button onClick={() => setIgnoreVariables([...plan.ignoreVariables, name])}>Ignore it</Button>
            )
          }
        >
          {message}
        </Notice>
      ))}
      {breaks.length > 0 && (
        <Checkbox checked={force} onChecked={(checked) => setAccepted(checked ? plan : undefined)}>
          Move it anyway, and break these callers
        </Checkbox>
      )}
    </Dialog>
  );
}
