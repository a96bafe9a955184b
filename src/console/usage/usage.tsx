import type { VNode } from "preact";
import type { UsageTotals } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { compact, count, day, decimal, money, percent, plural } from "../format.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { IconButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Stats } from "../ui/facts.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { AgentPicker, PromptPicker } from "../ui/pickers.tsx";
import { OpenAlarms } from "./alarms.tsx";
import { Breakdown } from "./breakdown.tsx";
import { Losses } from "./losses.tsx";
import { shifted, today } from "./period.ts";
import { releasesSince } from "./releases.ts";
import { Trends } from "./trends.tsx";

const LENGTHS = [7, 14, 30];

export function Usage(): VNode {
  const { client } = useAccess();
  const [search, setSearch] = useSearch();
  const { promptId, agentId } = search;
  const length = LENGTHS.find((days) => String(days) === search.days) ?? 30;
  const to = search.to && Date.parse(search.to) ? shifted(search.to, 0) : today();
  const scope = { from: shifted(to, 1 - length), to, promptId, agentId };

  const query = useQuery(
    (signal) => Promise.all([client.usage.get(scope, { signal }), releasesSince(client, scope, signal)]),
    [JSON.stringify(scope)],
  );
  const later = shifted(to, length);

  return (
    <Page title="Usage">
      <div class="toolbar">
        <PromptPicker
          bare
          none="All prompts"
          value={promptId ?? ""}
          onValue={(promptId) => setSearch({ promptId })}
        />
        <AgentPicker
          bare
          none="All agents"
          value={agentId ?? ""}
          onValue={(agentId) => setSearch({ agentId })}
        />
        <span class="grow" />
        <div class="row tight">
          <IconButton label="Earlier" icon="left" onClick={() => setSearch({ to: shifted(to, -length) })} />
          <span>
            {day(scope.from)} – {day(to)} <span class="muted">UTC</span>
          </span>
          <IconButton
            label="Later"
            icon="right"
            disabled={to >= today()}
            onClick={() => setSearch({ to: later < today() ? later : null })}
          />
        </div>
        <SelectField
          bare
          label="Period"
          options={LENGTHS.map((days): Option => [String(days), `${days} days`])}
          value={String(length)}
          onValue={(days) => setSearch({ days })}
        />
      </div>
      <OpenAlarms promptId={promptId} agentId={agentId} />
      <Loaded query={query}>
        {([report, releases]) =>
          report.totals.requestCount === 0 ? (
            <Card flush>
              <Empty icon="chart" title="No runs in this period">
                Cost, savings and the hit rate appear here after the first call.
              </Empty>
            </Card>
          ) : (
            <div class="stack">
              <Totals totals={report.totals} />
              <Trends report={report} releases={releases} />
              <Losses losses={report.losses} scope={scope} />
              <Breakdown scope={scope} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Totals({ totals }: { totals: UsageTotals }): VNode {
  return (
    <>
      <Stats
        stats={[
          [
            "Cost",
            money(totals.costUsd),
            `${plural(totals.requestCount, "run")}, ${count(totals.failedCount)} failed`,
          ],
          ["Saved by the cache", money(totals.savedUsd), `${money(totals.lostUsd)} lost to misses`],
          ["Hit rate", percent(totals.hitRate), `of ${compact(totals.inputTokens)} input tokens`],
          ["Mean attempts", decimal(totals.meanAttempts), "1.00 is no repair at all"],
        ]}
      />
      {!!totals.unreportedCostUsd && (
        <Notice tone="warn">
          Interrupted and lost runs cost up to about {money(totals.unreportedCostUsd)} more, which the
          provider never reported.
        </Notice>
      )}
      {totals.unpricedCount > 0 && (
        <Notice tone="warn">
          No amount here includes {plural(totals.unpricedCount, "run")} on a model with no prices.
        </Notice>
      )}
    </>
  );
}
