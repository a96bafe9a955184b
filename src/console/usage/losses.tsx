import type { ComponentChildren, VNode } from "preact";
import type { UsageReport } from "../../client/index.ts";
import { address, type Query } from "../address.ts";
import { count, money } from "../format.ts";
import { CAUSES } from "../runs/cache-report.tsx";
import { Bar } from "../ui/bar.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Ref } from "../ui/facts.tsx";
import { type Column, RowLink, Table } from "../ui/table.tsx";

type Loss = { requestCount: number; lostUsd: number | null };

function columnsFor<Row extends Loss>(
  title: string,
  name: (row: Row) => ComponentChildren,
  rows: Row[],
): Column<Row>[] {
  const most = Math.max(0, ...rows.map(({ lostUsd }) => lostUsd ?? 0));
  return [
    { title, kind: "main", cell: name },
    {
      title: "Share",
      minor: true,
      cell: ({ lostUsd }) => <Bar of={most} segments={[["written", lostUsd ?? 0]]} />,
    },
    { title: "Runs", kind: "end", cell: ({ requestCount }) => count(requestCount) },
    { title: "Lost", kind: "end", cell: ({ lostUsd }) => money(lostUsd) },
  ];
}

export function Losses({
  losses: { byCause, byRelease },
  scope,
}: {
  losses: UsageReport["losses"];
  scope: Query;
}): VNode {
  const causes = columnsFor(
    "Cause",
    ({ cause }) => (
      <RowLink href={address("/runs", { ...scope, cacheCause: cause })}>{CAUSES[cause]}</RowLink>
    ),
    byCause,
  );
  const releases = columnsFor("Release", ({ release }) => <Ref to={release} />, byRelease);
  return (
    <div class="halves">
      <Card title="Lost to cache misses" note="by cause" flush>
        <Table
          columns={causes}
          rows={byCause}
          empty={<Empty icon="check" title="No miss in this period" />}
        />
      </Card>
      <Card title="Lost to releases" note="that changed a cached prefix" flush>
        <Table
          columns={releases}
          rows={byRelease}
          empty={<Empty icon="check" title="No release broke the cache" />}
        />
      </Card>
    </div>
  );
}
