import type { VNode } from "preact";
import type { Agent, UsageBucket, UsageGroup } from "../../client/index.ts";
import type { UsageQuery } from "../../contract/usage.ts";
import { address, type Query } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { count, day, decimal, money, percent } from "../format.ts";
import { useAgents } from "../hooks/use-catalog.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Card } from "../ui/card.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { type Column, RowLink, Table } from "../ui/table.tsx";

interface Grouping {
  groupBy: UsageGroup;
  title: string;
  /** Empty for the bucket of runs that have no value to group by. */
  name: (bucket: UsageBucket, agents: Agent[]) => string | null;
  /** The filters that list the bucket's runs. */
  runs: (bucket: UsageBucket) => Query;
}

const GROUPINGS: [Grouping, ...Grouping[]] = [
  {
    groupBy: "promptVersion",
    title: "Version",
    name: (b) => b.promptRef,
    runs: ({ promptId, promptVersion }) => ({ promptId, promptVersion }),
  },
  { groupBy: "prompt", title: "Prompt", name: (b) => b.promptName, runs: ({ promptId }) => ({ promptId }) },
  {
    groupBy: "agent",
    title: "Agent",
    name: (b, agents) => agents.find(({ id }) => id === b.agentId)?.name ?? b.agentId,
    runs: ({ agentId }) => ({ agentId }),
  },
  { groupBy: "model", title: "Model", name: (b) => b.model, runs: ({ model }) => ({ model }) },
  { groupBy: "user", title: "User", name: (b) => b.userId, runs: ({ userId }) => ({ userId }) },
  {
    groupBy: "session",
    title: "Session",
    name: (b) => b.sessionId,
    runs: ({ sessionId }) => ({ sessionId }),
  },
  {
    groupBy: "day",
    title: "Day",
    name: (b) => b.day && day(b.day),
    runs: (b) => ({ from: b.day, to: b.day }),
  },
];

const FIGURES: Column<UsageBucket>[] = [
  { title: "Runs", kind: "end", cell: ({ requestCount }) => count(requestCount) },
  { title: "Failed", kind: "end", minor: true, cell: ({ failedCount }) => count(failedCount) },
  { title: "Hit rate", kind: "end", minor: true, cell: ({ hitRate }) => percent(hitRate) },
  { title: "Attempts", kind: "end", minor: true, cell: ({ meanAttempts }) => decimal(meanAttempts) },
  { title: "Grounded", kind: "end", minor: true, cell: ({ groundingRatio }) => percent(groundingRatio) },
  { title: "Saved", kind: "end", minor: true, cell: ({ savedUsd }) => money(savedUsd) },
  { title: "Cost", kind: "end", cell: ({ costUsd }) => money(costUsd) },
];

export function Breakdown({ scope }: { scope: Partial<UsageQuery> }): VNode {
  const { client } = useAccess();
  const [{ by }, setSearch] = useSearch();
  const agents = useAgents().data ?? [];
  const chosen = GROUPINGS.find(({ groupBy }) => groupBy === by) ?? GROUPINGS[0];
  const query = useQuery(
    async (signal) => ({
      ...chosen,
      report: await client.usage.get({ ...scope, groupBy: chosen.groupBy }, { signal }),
    }),
    [JSON.stringify(scope), chosen],
  );
  const options = GROUPINGS.map(({ groupBy, title }): Option => [groupBy, `By ${title.toLowerCase()}`]);

  return (
    <Card
      title="Breakdown"
      note={query.data?.report.rankingExact === false && "too many to rank them all"}
      actions={
        <SelectField
          bare
          label="Group"
          options={options}
          value={chosen.groupBy}
          onValue={(by) => setSearch({ by })}
        />
      }
      flush
    >
      <Loaded query={query}>
        {({ groupBy, title, name, runs, report }) => {
          const cell = (bucket: UsageBucket): VNode => {
            const text = name(bucket, agents);
            return text ? (
              <RowLink href={address("/runs", { ...scope, ...runs(bucket) })}>{text}</RowLink>
            ) : (
              <span class="muted">None</span>
            );
          };
          const byCost = report.buckets.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0));
          return (
            <Table
              columns={[{ title, kind: "main", cell }, ...FIGURES]}
              rows={groupBy === "day" ? report.buckets : byCost}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
