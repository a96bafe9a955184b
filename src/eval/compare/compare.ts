import { badInput } from "../bad-input.ts";
import {
  type Change,
  type Comparison,
  type FieldResult,
  type Flip,
  RunIdentity,
  type StreamedReport,
  unconfirmedNotes,
} from "../report.ts";
import { sameValue } from "../score/equality.ts";
import { signTest } from "../statistics.ts";
import { flipOf } from "./flip.ts";
import { type Pairable, pairCases } from "./pairing.ts";
import { type Trials, withTrial } from "./trials.ts";

interface CaseTrials extends Pairable {
  runs: number;
  costUsd: number;
  fields: Map<string, Trials>;
}

/** The share of its trials that each run got right, and how many fields that stands for. */
interface Pair {
  was: number;
  is: number;
  weight: number;
}

const ROUNDING = 1e-9;

/** Pairs two runs case by case. Only fields with the same input and the same label in both are compared. */
export async function compareRuns(baseline: StreamedReport, candidate: StreamedReport): Promise<Comparison> {
  assertSameKind(baseline, candidate.simulated);
  assertFinished(candidate);
  const [before, after] = [await byCase(baseline), await byCase(candidate)];
  const overall: Pair[] = [];
  const fields = new Map<string, Pair[]>();
  const flips: { fixed: Flip[]; broke: Flip[] } = { fixed: [], broke: [] };
  const cost = { baseline: 0, candidate: 0 };
  let unpairedFields = 0;

  const paired = new Set<CaseTrials>();
  for (const [then, now] of pairCases(before, after)) {
    const sum: Pair = { was: 0, is: 0, weight: 0 };
    for (const [path, b] of now.fields) {
      const a = then.fields.get(path);
      if (!a || !sameLabel(a.worst, b.worst)) continue;
      // A report that scored a list as a whole can only be met on those terms.
      const measure = isWholeList(a.worst) || isWholeList(b.worst) ? "right" : "credit";
      const [was, is] = [a[measure] / a.total, b[measure] / b.total];
      const pairs = fields.get(path) ?? [];
      pairs.push({ was, is, weight: 1 });
      fields.set(path, pairs);
      sum.was += was;
      sum.is += is;
      sum.weight++;
      if (is - was > ROUNDING) flips.fixed.push(flipOf(now.id, a, b));
      if (was - is > ROUNDING) flips.broke.push(flipOf(now.id, b, a));
    }
    unpairedFields += new Set([...then.fields.keys(), ...now.fields.keys()]).size - sum.weight;
    if (sum.weight === 0) continue;
    overall.push(sum);
    paired.add(then).add(now);
    cost.baseline += then.costUsd / then.runs;
    cost.candidate += now.costUsd / now.runs;
  }
  assertMostlyShared(overall.length, before, after);

  const unpairedCases = new Set([...before, ...after].filter((one) => !paired.has(one)).map(({ id }) => id))
    .size;
  const mean = (total: number): number | null => (Number.isNaN(total) ? null : total / overall.length);
  return {
    kind: "comparison",
    simulated: candidate.simulated,
    baseline: RunIdentity.parse(baseline),
    candidate: RunIdentity.parse(candidate),
    pairedCases: overall.length,
    overall: changeOf(overall),
    fields: Array.from(fields, ([path, pairs]) => ({ path, ...changeOf(pairs) })).sort(
      (a, b) => dropOf(b) - dropOf(a) || (a.path < b.path ? -1 : 1),
    ),
    ...flips,
    costPerCaseUsd: { baseline: mean(cost.baseline), candidate: mean(cost.candidate) },
    notes: [
      ...unconfirmedNotes(candidate.dataset.unconfirmed),
      unpairedCases > 0 && `Cases left out, as one run lacks them or had other input: ${unpairedCases}.`,
      unpairedFields > 0 && `Labels left out, as they differ between the runs: ${unpairedFields}.`,
      baseline.groundingDrop !== candidate.groundingDrop && "Only one of the runs let grounding drop values.",
      baseline.judgeModel &&
        candidate.judgeModel &&
        baseline.judgeModel !== candidate.judgeModel &&
        `Rubrics were judged by ${baseline.judgeModel} in one run, and by ${candidate.judgeModel} in the other.`,
      baseline.batch !== candidate.batch && "Only one of the runs had the half price of Message Batches.",
    ].filter((note) => typeof note === "string"),
    gates: [],
  };
}

export function assertFinished({ promptRef, incomplete }: StreamedReport): void {
  if (incomplete)
    throw badInput(`The run of ${promptRef} is incomplete, so it cannot be compared. ${incomplete}`);
}

/** Throws if the planned run could not be compared with the baseline, before any money is spent on it. */
export async function assertComparable(
  report: StreamedReport,
  simulated: boolean,
  cases: AsyncIterable<Pairable>,
): Promise<void> {
  assertSameKind(report, simulated);
  const planned: Pairable[] = [];
  for await (const { id, inputHash } of cases) planned.push({ id, inputHash });
  const known = await byCase(report);
  assertMostlyShared(pairCases<Pairable>(known, planned).length, known, planned);
}

/** Refuses runs that share few cases. The share is of the smaller run, so that `--limit` works. */
function assertMostlyShared(shared: number, before: Pairable[], after: Pairable[]): void {
  if (shared > 0 && 2 * shared >= Math.min(before.length, after.length)) return;
  throw badInput(
    `The runs have ${before.length} and ${after.length} cases, and share ${shared} with the same input and labels, which is too few to compare. Run both on one golden set.`,
  );
}

function assertSameKind(report: StreamedReport, otherSimulated: boolean): void {
  assertFinished(report);
  if (report.simulated === otherSimulated) return;
  throw badInput(
    "One run is simulated and the other is not, so a difference would mean nothing. Run both with ANTHROPIC_API_KEY set.",
  );
}

export function dropOf({ baseline, candidate }: Change): number {
  return Number((baseline - candidate).toFixed(9));
}

async function byCase({ cases }: StreamedReport): Promise<CaseTrials[]> {
  const all = new Map<string, CaseTrials>();
  for await (const { id, inputHash, costUsd, fields } of cases) {
    const one: CaseTrials = all.get(id) ?? { id, inputHash, runs: 0, costUsd: 0, fields: new Map() };
    all.set(id, one);
    one.runs++;
    one.costUsd += costUsd ?? Number.NaN;
    for (const field of fields) one.fields.set(field.path, withTrial(one.fields.get(field.path), field));
  }
  return [...all.values()];
}

/** A list that the model answered, with no score for its items. */
function isWholeList({ expected, actual, items, layer }: FieldResult): boolean {
  return Array.isArray(expected) && !items && (actual !== null || layer === undefined);
}

/** Each run's schema typed the label, so one cell can be 30 in one run and "30" in the other. */
function sameLabel(a: FieldResult, b: FieldResult): boolean {
  if (a.layer === "schema" || b.layer === "schema") return true;
  const retyped = typeof a.expected !== typeof b.expected;
  return retyped ? sameValue(String(a.expected), String(b.expected)) : sameValue(a.expected, b.expected);
}

function changeOf(pairs: Pair[]): Change {
  const sum = (column: keyof Pair): number => pairs.reduce((total, pair) => total + pair[column], 0);
  const fixed = pairs.filter(({ was, is }) => is - was > ROUNDING).length;
  const broke = pairs.filter(({ was, is }) => was - is > ROUNDING).length;
  return {
    baseline: sum("was") / sum("weight"),
    candidate: sum("is") / sum("weight"),
    fixed,
    broke,
    pValue: signTest(fixed, broke),
  };
}
