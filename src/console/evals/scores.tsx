import type { VNode } from "preact";
import type { EvalReport, Score } from "../../eval/report.ts";
import { address, type Query } from "../address.ts";
import { count, dateTime, decimal, duration, money, percent, plural, words } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Bar } from "../ui/bar.tsx";
import { Card } from "../ui/card.tsx";
import { Ref, Stats } from "../ui/facts.tsx";
import { type Column, RowLink, Table } from "../ui/table.tsx";
import type { OpenReport } from "./read-report.ts";

function casesWith(filter: Query): string {
  return address("/evals", { tab: "cases", ...filter });
}

function intervalOf({ interval }: Score): string {
  return interval.map(percent).join(" to ");
}

export function EvalSummary({ report }: { report: EvalReport }): VNode {
  const { summary, dataset } = report;
  return (
    <>
      <p class="muted">
        <Ref to={report.promptRef} /> on {plural(dataset.cases, "case")} of {dataset.path} · {report.model} ·{" "}
        {dateTime(report.createdAt)}
      </p>
      <Stats
        stats={[
          ["Accuracy", percent(summary.accuracy), `95% interval ${intervalOf(summary)}`],
          [
            "Before grounding",
            percent(summary.accuracyBeforeGrounding),
            `${percent(summary.groundingRatio)} of cited values grounded`,
          ],
          [
            "Valid on the first try",
            percent(summary.firstTryRate),
            `${decimal(summary.meanAttempts)} attempts, ${count(summary.neverValid)} never valid`,
          ],
          [
            "Cost of a case",
            money(summary.costPerCaseUsd),
            `${money(summary.costUsd)} in all, median ${duration(summary.latencyMs.p50)}`,
          ],
        ]}
      />
    </>
  );
}

const SCORE_COLUMNS: Column<Score>[] = [
  {
    title: "Lost to",
    minor: true,
    cell: ({ lost }) => (
      <div class="row tight">
        {Object.entries(lost)
          .filter(([, misses]) => misses > 0)
          .map(([layer, misses]) => (
            <Badge key={layer}>
              {layer} {misses}
            </Badge>
          ))}
      </div>
    ),
  },
  {
    title: "Share right",
    minor: true,
    cell: ({ accuracy }) => (
      <Bar
        of={1}
        segments={[
          ["read", accuracy],
          ["unmarked", 1 - accuracy],
        ]}
      />
    ),
  },
  { title: "Accuracy", kind: "end", cell: ({ accuracy }) => percent(accuracy) },
  {
    title: "95% interval",
    kind: "end",
    minor: true,
    cell: (score) => <span class="muted">{intervalOf(score)}</span>,
  },
  { title: "Right", kind: "end", cell: ({ right, total }) => `${count(right)} of ${count(total)}` },
];

export function FieldScores({ report }: { report: EvalReport }): VNode {
  return (
    <>
      <Card title="Fields" note="the weakest first" flush>
        <Table
          rows={report.fields}
          columns={[
            {
              title: "Field",
              kind: "main",
              cell: ({ path }) => <RowLink href={casesWith({ field: path })}>{path}</RowLink>,
            },
            ...SCORE_COLUMNS,
          ]}
        />
      </Card>
      {report.tags.length > 0 && (
        <Card title="Tags" flush>
          <Table
            rows={report.tags}
            columns={[
              {
                title: "Tag",
                kind: "main",
                cell: ({ tag }) => <RowLink href={casesWith({ tag })}>{tag}</RowLink>,
              },
              ...SCORE_COLUMNS,
            ]}
          />
        </Card>
      )}
    </>
  );
}

export function Layers({ report, layers }: { report: EvalReport; layers: OpenReport["layers"] }): VNode {
  const meanings = new Map(Object.entries(layers));
  const rows = Object.entries(report.summary.lost).sort(([, a], [, b]) => b - a);
  const most = rows[0]?.[1] ?? 0;
  const columns: Column<[string, number]>[] = [
    {
      title: "Layer",
      kind: "main",
      cell: ([layer]) => (
        <>
          <RowLink href={casesWith({ layer })}>{words(layer)}</RowLink>
          <p class="muted wrap">{words(meanings.get(layer) ?? "")}</p>
        </>
      ),
    },
    { title: "Share", minor: true, cell: ([, misses]) => <Bar of={most} segments={[["written", misses]]} /> },
    { title: "Misses", kind: "end", cell: ([, misses]) => count(misses) },
  ];
  return (
    <Card title="Where values were lost" flush>
      <Table rows={rows} columns={columns} />
    </Card>
  );
}
