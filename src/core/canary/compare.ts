import { z } from "zod";

/** The chance of ever calling one measure of two equal versions better or worse is this, shared among the guarded ones. */
const ALPHA = 0.05;
/** With fewer on a side, its mean is too far from normal for the interval to hold. */
const MIN_UNITS = 20;
/** The interval is narrowest at about eight times this many units a side. */
const TUNED_UNITS = 30;

const Verdict = z.enum(["better", "worse", "unknown"]);
type Verdict = z.infer<typeof Verdict>;

const Side = z.object({
  mean: z.number().nullable().describe("Each unit counts once, with the mean of its runs."),
  runs: z.int(),
  units: z.int().describe("Users, else sessions, else single calls."),
});

export const MeasureComparison = z.object({
  measure: z.enum(["errors", "attempts", "grounding", "cost", "score"]),
  scoreName: z.string().nullable(),
  main: Side,
  canary: Side,
  interval: z
    .object({ low: z.number(), high: z.number() })
    .nullable()
    .describe(`Of the canary's mean less the main version's. Null until each side has ${MIN_UNITS} units.`),
  verdict: Verdict,
});
export type MeasureComparison = z.infer<typeof MeasureComparison>;
type Measure = MeasureComparison["measure"];

export const Comparison = z.object({
  verdict: Verdict.describe(
    "On errors, grounding and scores. One that is worse outweighs any that are better.",
  ),
  measures: z.array(MeasureComparison),
});
export type Comparison = z.infer<typeof Comparison>;

/** One side of one measure. The sums are over units, each of which gives the mean of its own runs. */
export interface SideSums {
  runs: number;
  units: number;
  sum: number;
  squares: number;
}

export interface MeasureSums extends Pick<MeasureComparison, "measure" | "scoreName"> {
  main: SideSums;
  canary: SideSums;
}

export const NO_RUNS: SideSums = { runs: 0, units: 0, sum: 0, squares: 0 };

/** These decide the verdict. They are also the measures that lie between 0 and 1. */
export function isGuarded({ measure }: { measure: Measure }): boolean {
  return measure !== "attempts" && measure !== "cost";
}

export function compareCanary(all: MeasureSums[]): Comparison {
  const alpha = ALPHA / Math.max(1, all.filter(isGuarded).length);
  const measures = all.map((sums) => compareMeasure(sums, alpha));
  const verdicts = measures.filter(isGuarded).map(({ verdict }) => verdict);
  const verdict = verdicts.includes("worse") ? "worse" : verdicts.includes("better") ? "better" : "unknown";
  return { verdict, measures };
}

function compareMeasure(sums: MeasureSums, alpha: number): MeasureComparison {
  const { measure, scoreName, main, canary } = sums;
  const sides = { measure, scoreName, main: sideOf(main), canary: sideOf(canary) };
  if (Math.min(main.units, canary.units) < MIN_UNITS) return { ...sides, interval: null, verdict: "unknown" };

  const difference = canary.sum / canary.units - main.sum / main.units;
  const margin = marginOf(sums, alpha);
  const isHigherBetter = measure === "grounding" || measure === "score";
  const direction: Verdict = difference > 0 === isHigherBetter ? "better" : "worse";
  // Two shares cannot differ by more than 1.
  const bound = isGuarded(sums) ? 1 : Number.POSITIVE_INFINITY;
  return {
    ...sides,
    interval: { low: Math.max(-bound, difference - margin), high: Math.min(bound, difference + margin) },
    verdict: Math.abs(difference) > margin ? direction : "unknown",
  };
}

/**
 * Half the width of a confidence sequence, which holds however often it is looked at. This is Robbins's normal
 * mixture, with the variance estimated from the units.
 */
function marginOf(sums: MeasureSums, alpha: number): number {
  const { main, canary } = sums;
  const varianceOf = isGuarded(sums) ? varianceOfShare : variance;
  // A small side that has yet to see a rare value would otherwise look certain.
  const floor = varianceOf(main.units > canary.units ? main : canary);
  const squaredError =
    Math.max(varianceOf(main), floor) / main.units + Math.max(varianceOf(canary), floor) / canary.units;
  const growth = 2 / (1 / main.units + 1 / canary.units) / TUNED_UNITS;
  const margin = Math.sqrt(squaredError * (1 + 1 / growth) * Math.log((1 + growth) / alpha ** 2));
  // Two sides of one constant value can differ by a rounding error.
  return Math.max(margin, 1e-9);
}

function variance({ units, sum, squares }: Omit<SideSums, "runs">): number {
  return Math.max(0, (squares - sum ** 2 / units) / (units - 1));
}

/** As if there had also been a 0 and a 1, so that a run of equal values is not taken for certainty. */
function varianceOfShare({ units, sum, squares }: SideSums): number {
  return variance({ units: units + 2, sum: sum + 1, squares: squares + 1 });
}

function sideOf({ runs, units, sum }: SideSums): MeasureComparison["main"] {
  return { mean: units > 0 ? sum / units : null, runs, units };
}
