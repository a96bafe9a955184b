import type { VNode } from "preact";
import type { Batch, Run } from "../../client/index.ts";
import { useSearch } from "../hooks/use-search.ts";
import { batchItemOf } from "../runs/batch-item.ts";
import { filtersOf } from "../runs/filters.ts";
import { STATUS_OPTIONS } from "../runs/run-status.tsx";
import { COST, reasonOf, STATUS, TOKENS } from "../runs/run-table.tsx";
import { useRunPages } from "../runs/use-run-pages.ts";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { SelectField } from "../ui/field.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";

const REQUEST: Column<Run> = {
  title: "Request",
  kind: "main",
  cell: (run) => (
    <>
      <RowLink href={`/runs/${run.id}`}>{batchItemOf(run)?.customId ?? run.id}</RowLink>
      {run.status === "failed" && <div class="muted small clip">{reasonOf(run)}</div>}
    </>
  ),
};

export function BatchResults({ batch: { id, createdAt } }: { batch: Batch }): VNode {
  const [search, setSearch] = useSearch();
  const { status } = filtersOf(search);
  // All the runs of a batch start at the moment of its creation.
  const pages = useRunPages({ batchId: id, from: createdAt, to: createdAt, status });
  const picker = (
    <SelectField
      bare
      label="Status"
      options={STATUS_OPTIONS}
      value={status ?? ""}
      onValue={(status) => setSearch({ status })}
    />
  );
  return (
    <Card title="Results" actions={picker} flush>
      <PagedTable
        pages={pages}
        columns={[REQUEST, STATUS, TOKENS, COST]}
        empty={<Empty icon="search" title="No run matches" />}
      />
    </Card>
  );
}
