import { formatPath } from "../../core/grounding/path.ts";
import { Judgement } from "../../core/judge/judge.ts";
import type { GoldenCase } from "../golden/case.ts";
import type { Label } from "../golden/labels.ts";
import type { FieldResult } from "../report.ts";
import { failedLayer, type Outcome } from "../run/outcome.ts";
import { checkAssertions } from "./assertions.ts";
import { matchItems, sameValue } from "./equality.ts";
import { type Grounded, overlaps, valueAt } from "./grounding.ts";

type Loss = Required<Pick<FieldResult, "layer">> & Pick<FieldResult, "reason">;

/** A call that failed is wrong in every field, also where null was expected. */
export function scoreLabels({ labels }: GoldenCase, outcome: Outcome, grounded: Grounded): FieldResult[] {
  return labels.map((label) => {
    const answered = label.inSchema && !outcome.error;
    const actual = valueAt(grounded.before, label.path);
    const rightBeforeGrounding = answered && sameValue(label.value, actual);
    const kept = valueAt(grounded.after, label.path);
    const right = answered && sameValue(label.value, kept);
    const result = {
      path: formatPath(label.path),
      expected: label.value,
      actual,
      right,
      rightBeforeGrounding,
      ...(answered && Array.isArray(label.value) && { items: scoreItems(label.value, actual, kept) }),
    };
    return right ? result : { ...result, ...lossOf(label, result, outcome, grounded) };
  });
}

function scoreItems(expected: unknown[], written: unknown, kept: unknown): FieldResult["items"] {
  const score = (answer: unknown) => {
    const items = [answer ?? []].flat();
    const { missing, extra } = matchItems(expected, items, sameValue);
    const wrong = missing.length + extra.length;
    return { missing, extra, share: wrong === 0 ? 1 : 1 - wrong / (expected.length + items.length) };
  };
  return { ...score(kept), shareBeforeGrounding: score(written).share };
}

export function scoreAssertions({ assertions }: GoldenCase, outcome: Outcome): FieldResult[] {
  const loss = failureOf(outcome) ?? { layer: outcome.trimmed ? "budget" : "model", reason: outcome.trimmed };
  return checkAssertions(assertions, outcome).map(({ name, expected, actual, passed, reason }) => {
    const right = passed && !outcome.error;
    return {
      path: name,
      expected,
      actual,
      right,
      rightBeforeGrounding: right,
      ...(right ? {} : reason ? { layer: "model", reason } : loss),
    };
  });
}

/** `judged` is the judge's own call. If that failed, nothing is known of the answer, and the run is incomplete. */
export function scoreRubric(
  { assertions: { rubric } }: GoldenCase,
  outcome: Outcome,
  judged?: Outcome,
): FieldResult[] {
  if (rubric === undefined) return [];
  const judgement = Judgement.safeParse(judged?.answer).data;
  const right = judgement?.passed ?? false;
  const result = {
    path: "rubric",
    expected: rubric,
    actual: outcome.answer ?? null,
    right,
    rightBeforeGrounding: right,
  };
  if (judgement) return [{ ...result, reason: judgement.reason, layer: right ? undefined : "model" }];
  return [
    {
      ...result,
      ...(failureOf(outcome) ?? { layer: "error", reason: `the judge failed: ${judged?.error?.code}` }),
    },
  ];
}

/** The first layer, in the order of the pipeline, that explains a miss. */
function lossOf(label: Label, result: FieldResult, outcome: Outcome, { checked }: Grounded): Loss {
  if (!label.inSchema) return { layer: "schema" };
  const failure = failureOf(outcome);
  if (failure) return failure;

  const checks = checked.filter(({ path }) => overlaps(path, label.path));
  const reason = checks.find(({ status }) => status !== "grounded")?.status;
  if (result.rightBeforeGrounding) return { layer: "grounding", reason };
  // A trim does not explain a value that should be absent, or one that was quoted from the text that was kept.
  const quoted = checks.length > 0 && !reason;
  if (outcome.trimmed && !sameValue(label.value, null) && !quoted)
    return { layer: "budget", reason: outcome.trimmed };
  return { layer: "model" };
}

function failureOf(outcome: Outcome): Loss | undefined {
  const layer = failedLayer(outcome);
  return layer && { layer, reason: outcome.error?.code };
}
