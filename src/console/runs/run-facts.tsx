import type { VNode } from "preact";
import type { Run } from "../../client/index.ts";
import { address } from "../address.ts";
import { dateTime, json, percent, words } from "../format.ts";
import { useNames } from "../hooks/use-names.ts";
import { Card } from "../ui/card.tsx";
import { Facts, Ref } from "../ui/facts.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { batchItemOf } from "./batch-item.ts";
import { kindOf } from "./run-table.tsx";

export function RunFacts({ run }: { run: Run }): VNode {
  const { promptId, promptRef, agentId, sessionId, userId, keyId, metadata } = run;
  const names = useNames();
  const batch = batchItemOf(run);
  // A call to the Messages API only names its session. Nothing but runs is stored under that name.
  const session = run.messagesApi ? address("/runs", { sessionId }) : `/sessions/${agentId}/${sessionId}`;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Started: dateTime(run.startedAt),
          Kind: run.messagesApi && kindOf(run),
          Prompt: promptRef && (
            <a href={address(`/prompts/${promptId}/versions`, { to: run.promptVersion })}>
              <Ref to={promptRef} />
            </a>
          ),
          Label: run.label,
          Agent: (
            <a href={`/agents/${agentId}`}>
              {names.of(agentId)}, version {run.agentVersion}
            </a>
          ),
          Model: run.model,
          Session: sessionId && <a href={session}>{sessionId}</a>,
          Batch: batch && <a href={`/batches/${encodeURIComponent(batch.id)}`}>{batch.id}</a>,
          User: userId && <a href={address("/users", { userId })}>{userId}</a>,
          Key: <a href={address("/runs", { keyId })}>{names.of(keyId)}</a>,
          "Stop reason": run.stopReason && words(run.stopReason),
          Grounded: run.groundingRatio !== null && percent(run.groundingRatio),
          Prefix: run.prefixSignature && <code>{run.prefixSignature}</code>,
          Variables: run.variables.join(", "),
          "Provider's id": run.providerRequestId && <code>{run.providerRequestId}</code>,
          Trace: run.traceparent && <code>{run.traceparent}</code>,
        }}
      />
      {Object.keys(metadata).length > 0 && <TextBlock label="Metadata" text={json(metadata)} />}
    </Card>
  );
}
