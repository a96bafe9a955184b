import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { PreambleError } from "../../client/index.ts";
import type { LabelRollback, MovedLabel } from "../../contract/labels.ts";
import { describePosition } from "../../core/prompts/position.ts";
import { useAccess } from "../app/access.ts";
import { BreakList } from "../editor/breaks.tsx";
import { unlessGone } from "../editor/unless-gone.ts";
import { useQuery } from "../hooks/use-query.ts";
import { refresh } from "../hooks/use-refresh.ts";
import { inputError } from "../input.ts";
import { Button } from "../ui/button.tsx";
import { hasNoOutcome } from "../ui/describe-error.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, toggled } from "../ui/field.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { toast } from "../ui/toast.tsx";
import { CanaryVerdict } from "./canary-verdict.tsx";

interface Props {
  title: string;
  confirm: string;
  /** Called as a dry run whenever `inputs` change, and for real on confirmation. */
  move: (safeguards: LabelRollback, options?: { ifMatch?: string }) => Promise<MovedLabel>;
  inputs: unknown[];
  /** The variables to ignore at first. By default, those that the label ignores now. */
  ignoring?: string[];
  onClose: () => void;
  children?: ComponentChildren;
}

const OVERTAKEN = new Set(["precondition_failed", "label_conflict"]);

/** Shows where a label would go from where it is now, and which recent callers that would break, before it moves. */
export function MoveDialog({ title, confirm, move, inputs, ignoring, onClose, children }: Props): VNode {
  const { client } = useAccess();
  const [ignoreVariables, setIgnoreVariables] = useState(ignoring);
  const asked = JSON.stringify([inputs, ignoreVariables]);
  const query = useQuery(
    async () => ({ asked, plan: await move({ dryRun: true, ignoreVariables }) }),
    [asked],
    150,
  );
  const { data, error, reload } = query;
  const plan = error ? undefined : data?.plan;
  // A query starts to load a frame after its inputs change, and Enter can come sooner.
  const loading = query.loading || data?.asked !== asked;
  // The user accepts the breaking changes that were shown. If those change, they must accept again.
  const [accepted, setAccepted] = useState<MovedLabel>();
  const force = plan !== undefined && accepted === plan;
  const breaks = plan?.breaks ?? [];

  async function apply(): Promise<void> {
    if (!plan) return;
    const expectedVersion = plan.previous?.version ?? null;
    try {
      await move({ force, ignoreVariables, expectedVersion }, { ifMatch: plan.etag || undefined });
    } catch (error) {
      if (!(error instanceof PreambleError)) throw error;
      if (error.code === "label_move_unsafe")
        throw replan("More callers have come. See what would break now.");
      if (!OVERTAKEN.has(error.code)) throw error;
      // It may be where it was to go, by a try whose reply was lost. A second rollback would go too far.
      const now = await unlessGone(client.labels.get(plan.promptId, plan.name));
      if (describePosition(now ?? null) !== describePosition(plan))
        throw replan(`Someone else changed ${plan.name} meanwhile. See the move from where it is now.`);
    }
    toast(`${plan.name} is now ${describePosition(plan)}`);
  }

  function replan(reason: string): Error {
    reload();
    return inputError(reason);
  }

  const ignore = (name: string, on: boolean) => () =>
    setIgnoreVariables(toggled(plan?.ignoreVariables ?? [], name, on));

  return (
    <Dialog
      title={title}
      confirm={confirm}
      danger={breaks.length > 0}
      disabled={loading || !plan?.changed || (breaks.length > 0 && !force)}
      onConfirm={() => apply().finally(refresh)}
      onClose={() => {
        onClose();
        // The dry run may have shown that someone else moved the label.
        refresh();
      }}
    >
      {children}
      <ErrorNotice
        error={error}
        retry={
          hasNoOutcome(error) || (error instanceof PreambleError && error.retryable) ? reload : undefined
        }
      />
      {plan && (
        <Notice tone="plain">
          <strong>{plan.name}</strong>
          {plan.changed
            ? `: ${describePosition(plan.previous)} → ${describePosition(plan)}`
            : ` is already ${describePosition(plan)}.`}
          {plan.ignoreVariables.map((name) => (
            <div key={name} class="muted">
              It ignores <code>{name}</code> where a version lacks it.{" "}
              <button type="button" class="link" onClick={ignore(name, false)}>
                Stop ignoring {name}
              </button>
            </div>
          ))}
          {plan.changed && breaks.length === 0 && (
            <div class="muted">{loading ? "Checking…" : "No recent caller would break."}</div>
          )}
        </Notice>
      )}
      {plan?.previous?.canary && <CanaryVerdict label={{ ...plan, ...plan.previous }} brief />}
      <BreakList
        breaks={breaks}
        cure={({ kind, name }) =>
          kind === "variable_unknown" && name && <Button onClick={ignore(name, true)}>Ignore it</Button>
        }
      />
      {breaks.length > 0 && (
        <Checkbox checked={force} onChecked={(checked) => setAccepted(checked ? plan : undefined)}>
          Move it anyway, and break these callers
        </Checkbox>
      )}
    </Dialog>
  );
}
