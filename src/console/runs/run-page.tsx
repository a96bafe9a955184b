import type { VNode } from "preact";
import { useRoute } from "preact-iso/router";
import type { RunContent, RunWithText } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { count, duration, plural, price } from "../format.ts";
import { type Query, useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Stats } from "../ui/facts.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { shownSpend } from "../usage/spend.ts";
import { Attempts, DroppedFields, Repairs } from "./attempts.tsx";
import { batchItemOf } from "./batch-item.ts";
import { CacheOutcome, MarkerNote, TokenSplit } from "./cache-report.tsx";
import { RunFacts } from "./run-facts.tsx";
import { RunStatus } from "./run-status.tsx";
import { reasonOf } from "./run-table.tsx";
import { SaveCase } from "./save-case.tsx";
import { Scores } from "./scores.tsx";
import { WholeCall } from "./whole-call.tsx";

export function RunPage(): VNode {
  const { id = "" } = useRoute().params;
  return <RunView key={id} id={id} />;
}

function RunView({ id }: { id: string }): VNode {
  const { client } = useAccess();
  const query = useQuery((signal) => client.runs.get(id, { signal }), []);
  useRefresh(query.reload);
  const run = query.data;
  const content = useQuery(
    async (signal) => (run?.hasContent ? client.runs.content(id, { signal }) : undefined),
    [run?.hasContent],
  );
  const facts = run && (
    <>
      <RunStatus status={run.status} />
      {run.simulated && <Badge>Simulated</Badge>}
    </>
  );
  const actions = run && !batchItemOf(run) && (
    <>
      <LinkButton icon="play" href={address("/playground", { run: id })}>
        Open in playground
      </LinkButton>
      <SaveCase run={run} content={content} />
    </>
  );
  return (
    <Page title={id} parent={["Runs", "/runs"]} facts={facts} actions={actions}>
      <Loaded query={query} keepsData>
        {(run) => <RunDetail run={run} content={content} onScored={query.replace} />}
      </Loaded>
    </Page>
  );
}

interface Props {
  run: RunWithText;
  content: Query<RunContent | undefined>;
  onScored: (run: RunWithText) => void;
}

function RunDetail({ run, content, onScored }: Props): VNode {
  const { usage, cache } = run;
  const rejected = new Set(run.repairs?.map(({ attempt }) => attempt)).size;
  return (
    <div class="stack">
      <Outcome run={run} fullReason={content.data?.error} />
      <Stats
        stats={[
          ["Cost", shownSpend(run, price), `${price(run.savedUsd)} saved by the cache`],
          ["Output", count(usage.outputTokens), "tokens"],
          [
            "Took",
            duration(run.durationMs),
            run.firstTokenMs === null ? "in all" : `${duration(run.firstTokenMs)} to the first token`,
          ],
          [
            "Attempts",
            count(run.attempts),
            rejected > 0 ? `${plural(rejected, "answer")} rejected` : "that the provider began to answer",
          ],
        ]}
      />
      <div class="split">
        <div class="stack">
          <WholeCall run={run} content={content} />
          <DroppedFields run={run} answer={content.data?.answer} />
          <Repairs run={run} answer={content.data?.answer} />
          <Attempts run={run} />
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
        </div>
        <div class="stack">
          <Scores run={run} onScored={onScored} />
          <RunFacts run={run} />
        </div>
      </div>
    </div>
  );
}

/** What went otherwise than planned. */
function Outcome({ run, fullReason }: { run: RunWithText; fullReason?: string | null }): VNode {
  return (
    <>
      {run.status === "failed" && (
        <Notice tone="bad">
          {reasonOf(run, fullReason)}
          <div class="mono muted">{run.errorCode}</div>
        </Notice>
      )}
      {run.status === "cancelled" && (
        <Notice tone="warn">The call was cancelled before its answer ended.</Notice>
      )}
      {run.status === "lost" && (
        <Notice tone="bad">The call was started, and nothing more was heard of it.</Notice>
      )}
      {run.fallbackFrom && (
        <Notice tone="warn">
          The call asked for {run.fallbackFrom}, and fell back to {run.model}.
        </Notice>
      )}
      {(!run.usageComplete || !!run.unreportedCostUsd) && (
        <Notice tone="warn">
          {!run.usageComplete && "The provider's final count never came, so the tokens here may be too few. "}
          {!!run.unreportedCostUsd && `Of the cost, ${price(run.unreportedCostUsd)} is an estimate.`}
        </Notice>
      )}
    </>
  );
}
