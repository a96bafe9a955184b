import { formatPath } from "../../core/grounding/path.ts";
import type { GoldenCase } from "../golden/case.ts";
import type { Label } from "../golden/labels.ts";
import type { FieldResult } from "../report.ts";
import { failedLayer, type Outcome } from "../run/outcome.ts";
import { checkAssertions } from "./assertions.ts";
import { sameValue } from "./equality.ts";
import { type Grounded, overlaps, valueAt } from "./grounding.ts";

type Loss = Required<Pick<FieldResult, "layer">> & Pick<FieldResult, "reason">;

/** A call that failed is wrong in every field, also where null was expected. */
export function scoreLabels({ labels }: GoldenCase, outcome: Outcome, grounded: Grounded): FieldResult[] {
  return labels.map((label) => {
    const answered = label.inSchema && !outcome.error;
    const actual = valueAt(grounded.before, label.path);
    const rightBeforeGrounding = answered && sameValue(label.value, actual);
    const right = answered && sameValue(label.value, valueAt(grounded.after, label.path));
    const result = {
      path: formatPath(label.path),
      expected: label.value,
      actual,
      right,
      rightBeforeGrounding,
    };
    return right ? result : { ...result, ...lossOf(label, result, outcome, grounded) };
  });
}

export function scoreAssertions({ assertions }: GoldenCase, outcome: Outcome): FieldResult[] {
  const loss = failureOf(outcome) ?? { layer: outcome.trimmed ? "budget" : "model", reason: outcome.trimmed };
  return checkAssertions(assertions, String(outcome.answer ?? "")).map(
    ({ name, expected, actual, passed }) => {
      const right = passed && !outcome.error;
      return { path: name, expected, actual, right, rightBeforeGrounding: right, ...(right ? {} : loss) };
    },
  );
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
