import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { UsageBucket, UsageReport } from "../../client/index.ts";
import type { AuditEntry } from "../../contract/audit.ts";
import { describeChange } from "../account/describe-change.ts";
import { day, decimal, money, percent, plural } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Icon } from "../ui/icon.tsx";
import { Chart, type Look } from "./chart.tsx";
import { daysOf } from "./period.ts";
import { spendOf } from "./spend.ts";

const TRENDS: (Look & { title: string; figure: (day: UsageBucket) => number | null })[] = [
  { title: "Cost", figure: spendOf, format: money, paint: "main", shape: "bars", span: [0, 0] },
  {
    title: "Savings",
    figure: (day) => day.savedUsd,
    format: money,
    paint: "read",
    shape: "bars",
    span: [0, 0],
  },
  {
    title: "Hit rate",
    figure: (day) => day.hitRate,
    format: percent,
    paint: "read",
    shape: "line",
    span: [0, 1],
  },
  {
    title: "Mean attempts",
    figure: (day) => day.meanAttempts,
    format: decimal,
    paint: "main",
    shape: "line",
    span: [1, 1.5],
  },
];

/** Kept short: a long list of releases would move the chart away from the pointer. */
function noteOn(releases: AuditEntry[]): string | undefined {
  return releases.length > 1 ? plural(releases.length, "release") : releases.map(describeChange)[0];
}

export function Trends({ report, releases }: { report: UsageReport; releases: AuditEntry[] }): VNode {
  const [pointed, setPointed] = useState<number | null>(null);
  const { days, series, moves, marks } = useMemo(() => {
    const days = daysOf(report.from, report.to);
    const buckets = new Map(report.buckets.map((bucket) => [bucket.day, bucket]));
    const moves = days.map((date) => releases.filter(({ createdAt }) => createdAt.startsWith(date)));
    return {
      days,
      series: TRENDS.map(({ figure }) =>
        days.map((date) => buckets.get(date)).map((bucket) => (bucket ? figure(bucket) : null)),
      ),
      moves,
      marks: moves.flatMap((list, index) => (list.length > 0 ? index : [])),
    };
  }, [report, releases]);
  const date = pointed === null ? undefined : days[pointed];
  const released = pointed !== null && noteOn(moves[pointed] ?? []);

  return (
    <>
      <div class="halves">
        {TRENDS.map(({ title, ...look }, index) => {
          const values = series[index] ?? [];
          const reading = date && `${day(date)} · ${look.format(values[pointed ?? 0] ?? null)}`;
          return (
            <Card key={title} title={title} note={released || "by day"} actions={reading} flush>
              <Chart
                label={`${title} by day. The breakdown by day has the figures.`}
                days={days}
                values={values}
                marks={marks}
                look={look}
                onPoint={setPointed}
              />
            </Card>
          );
        })}
      </div>
      {marks.length > 0 && (
        <Card flush>
          <Disclosure summary={`Dashed lines mark ${plural(moves.flat().length, "release")}`}>
            {() =>
              moves.flat().map((release, index) => (
                <div key={index} class="row">
                  <Icon name="flag" />
                  <span class="muted">{day(release.createdAt)}</span>
                  <a href={`/prompts/${release.subjectId}/releases`}>{describeChange(release)}</a>
                </div>
              ))
            }
          </Disclosure>
        </Card>
      )}
    </>
  );
}
