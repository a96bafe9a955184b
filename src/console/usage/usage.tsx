import type { VNode } from "preact";
import { useAccess } from "../app/access.ts";
import { day } from "../format.ts";
import { useFilteredQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { IconButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { SelectField } from "../ui/field.tsx";
import { FilterChip } from "../ui/filter-chip.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { AgentPicker, PromptPicker } from "../ui/pickers.tsx";
import { OpenAlarms } from "./alarms.tsx";
import { Breakdown } from "./breakdown.tsx";
import { Losses } from "./losses.tsx";
import { PERIODS, periodTo, shifted, today } from "./period.ts";
import { releasesSince } from "./releases.ts";
import { ScoreTotals } from "./score-totals.tsx";
import { Totals } from "./totals.tsx";
import { Trends } from "./trends.tsx";
import { useBreakdown } from "./use-breakdown.ts";

export function Usage(): VNode {
  const { client } = useAccess();
  const [search, setSearch] = useSearch();
  const { promptId, agentId, userId } = search;
  const [period] = PERIODS.find(([days]) => days === search.days) ?? ["30"];
  const to = search.to && Date.parse(search.to) ? shifted(search.to, 0) : today();
  const { from, nextTo } = periodTo(to, period);
  const scope = { from, to, promptId, agentId, userId };

  const query = useFilteredQuery(
    (signal) => Promise.all([client.usage.get(scope, { signal }), releasesSince(client, scope, signal)]),
    [JSON.stringify(scope)],
    [JSON.stringify(search)],
  );
  // The totals and the breakdown are two reads of a ledger that grows. They agree only if they are made together,
  // and the breakdown is shown only if both succeed.
  const breakdown = useBreakdown(scope);
  function reload(): void {
    query.reload();
    breakdown.reload();
  }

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
        {userId && <FilterChip label="User" value={userId} onRemove={() => setSearch({ userId: null })} />}
        <span class="grow" />
        <div class="row tight">
          <IconButton label="Earlier" icon="left" onClick={() => setSearch({ to: shifted(from, -1) })} />
          <span>
            {day(scope.from)} – {day(to)} <span class="muted">UTC</span>
          </span>
          <IconButton
            label="Later"
            icon="right"
            disabled={to >= today()}
            onClick={() => setSearch({ to: nextTo < today() ? nextTo : null })}
          />
        </div>
        <SelectField
          bare
          label="Period"
          options={PERIODS}
          value={period}
          onValue={(days) => setSearch({ days })}
        />
      </div>
      <OpenAlarms promptId={promptId} agentId={agentId} />
      <Loaded query={{ ...query, reload }} keepsData>
        {([report, releases]) =>
          report.totals.requestCount === 0 ? (
            <Card flush>
              <Empty icon="chart" title="No runs in this period">
                Cost, savings and the hit rate appear here after the first call.
              </Empty>
            </Card>
          ) : (
            <div class="stack">
              <Totals totals={report.totals} scope={scope} />
              <Trends report={report} releases={releases} />
              <Breakdown
                scope={scope}
                query={{ ...breakdown, error: breakdown.error ?? query.error, reload }}
              />
              <ScoreTotals scores={report.totals.scores} scope={scope} />
              <Losses losses={report.losses} scope={scope} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
