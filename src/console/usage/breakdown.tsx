import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { UsageBucket, UsageReport, UsageTotals } from "../../client/index.ts";
import type { UsageQuery } from "../../contract/usage.ts";
import { address } from "../address.ts";
import { count, plural } from "../format.ts";
import { useKeptScroll } from "../hooks/use-kept-scroll.ts";
import { useNames } from "../hooks/use-names.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { type Option, SelectField, TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { RowLink, Table } from "../ui/table.tsx";
import { GROUPINGS } from "./groupings.ts";
import { MEASURES } from "./measures.ts";
import { spendOf } from "./spend.ts";
import { type BreakdownQuery, MOST_ROWS } from "./use-breakdown.ts";

interface Props {
  scope: Partial<UsageQuery>;
  /** Its `reload` also reads the figures around the breakdown. */
  query: BreakdownQuery;
}

export function Breakdown({ scope, query }: Props): VNode {
  const [{ field, rows }, setSearch] = useSearch();
  const names = useNames();
  const { grouping, measure } = query.choice;
  const { groupBy } = grouping;
  useKeptScroll(query.data !== undefined);
  function groupByField(field: string): void {
    setSearch({ field });
    // The same field leaves the address as it is, which reads nothing.
    query.reload();
  }
  const pickers = (
    <>
      <SelectField
        bare
        label="Measure"
        options={MEASURES.map(({ id, title }): Option => [id, title])}
        value={measure.id}
        onValue={(show) => setSearch({ show })}
      />
      <SelectField
        bare
        label="Group"
        options={GROUPINGS.map(({ groupBy, title }): Option => [groupBy, `By ${title.toLowerCase()}`])}
        value={groupBy}
        onValue={(by) => setSearch({ by, rows: null })}
      />
    </>
  );

  return (
    <Card title="Breakdown" actions={pickers} flush>
      {groupBy === "metadata" && <MetadataField key={field} field={field} onField={groupByField} />}
      <Loaded query={query}>
        {(loaded) => {
          if (!loaded) return <Empty icon="search" title="Name a field of the runs' metadata" />;
          const { grouping, measure, metadataKey, report } = loaded;
          const cell = (bucket: UsageBucket | UsageTotals): VNode => {
            if (!("day" in bucket)) return <strong>All</strong>;
            const text = grouping.name(bucket, names);
            const runs = address("/runs", { ...scope, metadataKey, ...grouping.runs(bucket) });
            return text ? <RowLink href={runs}>{text}</RowLink> : <span class="muted">None</span>;
          };
          const byCost = report.buckets.toSorted((a, b) => (spendOf(b) ?? 0) - (spendOf(a) ?? 0));
          return (
            <>
              <Table
                columns={[
                  { title: metadataKey ?? grouping.title, kind: "main", cell },
                  ...measure.columns(report.totals),
                ]}
                rows={[...(grouping.groupBy === "day" ? report.buckets : byCost), report.totals]}
              />
              <LeftOut report={report} showMore={rows ? undefined : () => setSearch({ rows: MOST_ROWS })} />
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

function MetadataField({ field = "", onField }: { field?: string; onField: (field: string) => void }): VNode {
  const [typed, setTyped] = useState(field);
  return (
    <div class="card-body">
      <Form onSubmit={() => onField(typed)}>
        <div class="toolbar">
          <TextField
            bare
            label="Metadata field"
            placeholder="A field, such as customer"
            value={typed}
            onValue={setTyped}
          />
          <Button type="submit">Group</Button>
        </div>
      </Form>
    </div>
  );
}

/** Says so whenever the rows do not add up to the totals. */
function LeftOut({ report, showMore }: { report: UsageReport; showMore?: () => void }): VNode | null {
  const { buckets, totals, expiredCount = 0, rankingExact } = report;
  const unlisted = buckets.reduce(
    (rest, { requestCount }) => rest - requestCount,
    totals.requestCount - expiredCount,
  );
  if (unlisted <= 0 && expiredCount === 0) return null;
  return (
    <div class="more">
      <p class="muted">
        {unlisted > 0 &&
          `These are the ${count(buckets.length)} that used the most tokens${rankingExact ? "" : ", of as many as could be ranked"}. The others made ${plural(unlisted, "run")}. `}
        {expiredCount > 0 && `Too old to be grouped this way: ${plural(expiredCount, "run")}.`}
      </p>
      {unlisted > 0 && showMore && <Button onClick={showMore}>Show up to {MOST_ROWS}</Button>}
    </div>
  );
}
