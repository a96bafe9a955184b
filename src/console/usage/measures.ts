import type { UsageTotals } from "../../client/index.ts";
import { count, decimal, duration, money, percent, UNKNOWN } from "../format.ts";
import type { Column } from "../ui/table.tsx";
import { shownSpend } from "./spend.ts";

type Figure = Column<UsageTotals>;

export interface Measure {
  id: string;
  title: string;
  columns: (totals: UsageTotals) => Figure[];
}

/** More would not fit beside each other. They are those that the most runs have. */
const SCORES_SHOWN = 4;

function figure(title: string, cell: Figure["cell"], minor?: true): Figure {
  return { title, kind: "end", cell, minor };
}

const RUNS = figure("Runs", ({ requestCount }) => count(requestCount));

function scoreOf(name: string, index: number): Figure {
  const cell = ({ scores }: UsageTotals): string => {
    const score = new Map(Object.entries(scores)).get(name);
    return score ? `${decimal(score.mean)} (${count(score.count)})` : UNKNOWN;
  };
  return figure(`Score ${name}`, cell, index > 0 || undefined);
}

export const MEASURES: [Measure, ...Measure[]] = [
  {
    id: "cost",
    title: "Cost",
    columns: () => [
      RUNS,
      figure("Failed", ({ failedCount }) => count(failedCount), true),
      figure("Fell back", ({ fallbackCount }) => count(fallbackCount), true),
      figure("Hit rate", ({ hitRate }) => percent(hitRate), true),
      figure("Saved", ({ savedUsd }) => money(savedUsd), true),
      figure("Cost", (totals) => shownSpend(totals)),
    ],
  },
  {
    id: "quality",
    title: "Quality",
    columns: ({ scores }) => [
      { ...RUNS, minor: true },
      figure("Attempts", ({ meanAttempts }) => decimal(meanAttempts), true),
      figure("Grounded", ({ groundingRatio }) => percent(groundingRatio)),
      ...Object.keys(scores).slice(0, SCORES_SHOWN).map(scoreOf),
    ],
  },
  {
    id: "latency",
    title: "Latency",
    columns: () => [
      { ...RUNS, minor: true },
      figure("First token, p50", ({ latency }) => duration(latency?.firstTokenMs?.p50 ?? null), true),
      figure("First token, p99", ({ latency }) => duration(latency?.firstTokenMs?.p99 ?? null), true),
      figure("Took, p50", ({ latency }) => duration(latency?.durationMs?.p50 ?? null)),
      figure("Took, p90", ({ latency }) => duration(latency?.durationMs?.p90 ?? null), true),
      figure("Took, p99", ({ latency }) => duration(latency?.durationMs?.p99 ?? null)),
    ],
  },
];
