import type { VNode } from "preact";
import type { Comparison, Flip, Layer } from "../../eval/report.ts";
import { count, money, percent, plural } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Ref, Stats } from "../ui/facts.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Value } from "./cases.tsx";
import type { OpenReport } from "./read-report.ts";
import { Notes } from "./remarks.tsx";
import { ShowMoreList } from "./show-more-list.tsx";

type FieldChange = Comparison["fields"][number];

function pOf(value: number): string {
  return value < 0.001 ? "< 0.001" : value.toFixed(3);
}

function Delta({ baseline, candidate }: FieldChange): VNode {
  const points = 100 * (candidate - baseline);
  if (points === 0) return <span class="muted">Same</span>;
  return (
    <Badge
      tone={points > 0 ? "good" : "bad"}
    >{`${points > 0 ? "+" : "−"}${Math.abs(points).toFixed(1)} pt`}</Badge>
  );
}

const FIELD_COLUMNS: Column<FieldChange>[] = [
  { title: "Field", kind: "main", cell: ({ path }) => path },
  { title: "Baseline", kind: "end", minor: true, cell: ({ baseline }) => percent(baseline) },
  { title: "Candidate", kind: "end", cell: ({ candidate }) => percent(candidate) },
  { title: "Change", kind: "end", cell: (change) => <Delta {...change} /> },
  { title: "Fixed", kind: "end", minor: true, cell: ({ fixed }) => count(fixed) },
  { title: "Broke", kind: "end", minor: true, cell: ({ broke }) => count(broke) },
  { title: "p", kind: "end", minor: true, cell: ({ pValue }) => pOf(pValue) },
];

export function Changes({
  comparison,
  layers,
}: { comparison: Comparison } & Pick<OpenReport, "layers">): VNode {
  const { baseline, candidate, overall, costPerCaseUsd: cost } = comparison;
  return (
    <>
      <p class="muted">
        <Ref to={baseline.promptRef} /> → <Ref to={candidate.promptRef} /> on{" "}
        {plural(comparison.pairedCases, "shared case")}
      </p>
      <Stats
        stats={[
          ["Accuracy", percent(overall.candidate), `from ${percent(overall.baseline)}`],
          ["Cases fixed", count(overall.fixed), `${count(overall.broke)} got worse`],
          ["p-value", pOf(overall.pValue), "exact sign test"],
          ["Cost of a case", money(cost.candidate), `from ${money(cost.baseline)}`],
        ]}
      />
      <Notes notes={comparison.notes} />
      <Card title="Fields" note="the largest drop first" flush>
        <Table columns={FIELD_COLUMNS} rows={comparison.fields} />
      </Card>
      <Flips title="Broke" worse="Candidate" flips={comparison.broke} layers={layers} />
      <Flips title="Fixed" worse="Baseline" flips={comparison.fixed} layers={layers} />
    </>
  );
}

interface FlipsProps extends Pick<OpenReport, "layers"> {
  title: string;
  /** The run that lost these values. */
  worse: "Baseline" | "Candidate";
  flips: Flip[];
}

const FATES: Record<Layer, string> = {
  model: "Wrong",
  schema: "Not asked for",
  validation: "Never valid",
  budget: "Cut",
  grounding: "Dropped",
  error: "Call failed",
};

function Lost({ wrong, layer }: Flip): VNode {
  return (
    <div>
      <Value of={wrong} />
      <Badge tone="bad">{FATES[layer]}</Badge>
    </div>
  );
}

function Flips({ title, worse, flips, layers }: FlipsProps): VNode {
  const side = (run: FlipsProps["worse"]): Column<Flip> => ({
    title: run,
    cell: (flip) => (run === worse ? <Lost {...flip} /> : <Value of={flip.better} />),
  });
  const columns: Column<Flip>[] = [
    { title: "Case", cell: ({ id }) => id },
    { title: "Field", cell: ({ path }) => path },
    { title: "Expected", cell: ({ expected }) => <Value of={expected} /> },
    side("Baseline"),
    side("Candidate"),
    {
      title: "Why",
      cell: ({ layer, why = layers[layer] }) => (
        <p class="wrap">
          In the {worse.toLowerCase()}, {why}.
        </p>
      ),
    },
  ];
  return (
    <Card title={title} note={plural(flips.length, "value")} flush>
      <ShowMoreList name={title.toLowerCase()} items={flips}>
        {(rows) => (
          <Table stacked columns={columns} rows={rows} empty={<Empty icon="checklist" title="None" />} />
        )}
      </ShowMoreList>
    </Card>
  );
}
