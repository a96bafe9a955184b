import type { VNode } from "preact";
import { useRoute } from "preact-iso/router";
import type { RunWithText } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { count, dateTime, duration, json, money, percent, plural } from "../format.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Facts, Ref, Stats } from "../ui/facts.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { CacheOutcome, MarkerNote, TokenSplit } from "./cache-report.tsx";
import { RunStatus } from "./run-status.tsx";

export function RunPage(): VNode {
  const { id = "" } = useRoute().params;
  const { client } = useAccess();
  const query = useQuery((signal) => client.runs.get(id, { signal }), [id]);
  const facts = query.data && (
    <>
      <RunStatus status={query.data.status} />
      {query.data.simulated && <Badge>Simulated</Badge>}
    </>
  );
  return (
    <Page title={id} parent={["Runs", "/runs"]} facts={facts}>
      <Loaded query={query}>{(run) => <RunDetail run={run} />}</Loaded>
    </Page>
  );
}

function RunDetail({ run }: { run: RunWithText }): VNode {
  const { usage, cache, text } = run;
  return (
    <div class="stack">
      {run.status === "failed" && (
        <Notice tone="bad">
          The call failed with <code>{run.errorCode}</code>.
        </Notice>
      )}
      {!run.usageComplete && (
        <Notice tone="warn">
          The run ended before the provider's final count, so output and cost are too low.
          {!!run.unreportedCostUsd && ` Up to about ${money(run.unreportedCostUsd)} more was spent.`}
        </Notice>
      )}
      <Stats
        stats={[
          ["Cost", money(run.costUsd), `${money(run.savedUsd)} saved by the cache`],
          ["Output", count(usage.outputTokens), "tokens"],
          ["Took", duration(run.durationMs), `${duration(run.firstTokenMs)} to the first token`],
          ["Attempts", count(run.attempts), plural(Math.max(0, run.attempts - 1), "repair")],
        ]}
      />
      <div class="split">
        <div class="stack">
          <Card title="Input and cache">
            <div class="stack tight">
              <TokenSplit usage={usage} attempts={run.attempts} />
            </div>
            {cache && <CacheOutcome cache={cache} />}
            {cache?.markers.map((marker) => (
              <MarkerNote key={marker.block} marker={marker} named />
            ))}
            {run.trimmedTokens > 0 && (
              <Notice tone="warn">The budget cut {plural(run.trimmedTokens, "token")}.</Notice>
            )}
          </Card>
          <Card title="Text" note={text?.truncated && "cut to fit the ledger"}>
            {text ? (
              <>
                <h3 class="label">Input</h3>
                <TextBlock label="Input" text={text.input} />
                <h3 class="label">Output</h3>
                <TextBlock label="Output" text={text.output} />
              </>
            ) : (
              <p class="muted">
                Not kept. The ledger stores input and answers only while that is on in{" "}
                <a href="/settings">Settings</a>.
              </p>
            )}
          </Card>
        </div>
        <RunFacts run={run} />
      </div>
    </div>
  );
}

function RunFacts({ run }: { run: RunWithText }): VNode {
  const { promptId, promptRef, agentId, sessionId, userId, metadata } = run;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Started: dateTime(run.startedAt),
          Prompt: promptRef && (
            <a href={address(`/prompts/${promptId}/versions`, { to: run.promptVersion })}>
              <Ref to={promptRef} />
            </a>
          ),
          Label: run.label,
          Agent: <a href={`/agents/${agentId}`}>Version {run.agentVersion}</a>,
          Model: run.model,
          Session: sessionId && <a href={`/sessions/${agentId}/${sessionId}`}>{sessionId}</a>,
          User: userId && <a href={address("/runs", { userId })}>{userId}</a>,
          Key: <code>{run.keyId}</code>,
          "Stop reason": run.stopReason,
          Grounded: run.groundingRatio !== null && percent(run.groundingRatio),
          Prefix: run.prefixSignature && <code>{run.prefixSignature}</code>,
          Variables: run.variables.join(", "),
        }}
      />
      {Object.keys(metadata).length > 0 && <TextBlock label="Metadata" text={json(metadata)} />}
    </Card>
  );
}
