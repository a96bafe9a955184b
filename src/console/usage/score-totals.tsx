import type { VNode } from "preact";
import type { UsageTotals } from "../../client/index.ts";
import { address, type Query } from "../address.ts";
import { count, decimal } from "../format.ts";
import { Bar } from "../ui/bar.tsx";
import { Card } from "../ui/card.tsx";
import { RowLink, Table } from "../ui/table.tsx";

export function ScoreTotals({
  scores,
  scope,
}: {
  scores: UsageTotals["scores"];
  scope: Query;
}): VNode | null {
  const rows = Object.entries(scores).map(([score, totals]) => ({ score, ...totals }));
  if (rows.length === 0) return null;
  return (
    <Card title="Scores" note="from 0 to 1, where higher is better" flush>
      <Table
        rows={rows}
        columns={[
          {
            title: "Score",
            kind: "main",
            cell: ({ score }) => <RowLink href={address("/runs", { ...scope, score })}>{score}</RowLink>,
          },
          {
            title: "Scale",
            minor: true,
            cell: ({ mean }) => (
              <Bar
                of={1}
                segments={[
                  ["read", mean],
                  ["unmarked", 1 - mean],
                ]}
              />
            ),
          },
          { title: "Mean", kind: "end", cell: ({ mean }) => decimal(mean) },
          { title: "Runs", kind: "end", cell: (row) => count(row.count) },
        ]}
      />
    </Card>
  );
}
