import { fieldsAt, type PathSegment, parsePath } from "../../core/grounding/path.ts";
import { verifyCitations } from "../../core/grounding/verify.ts";
import type { Outcome } from "../run/outcome.ts";

export interface Grounded {
  /** The answer as the model wrote it, and as a caller may rely on it. */
  before: unknown;
  after: unknown;
  /** The cited and the critical fields that have a value. */
  checked: { path: PathSegment[]; status: string }[];
  /** The critical fields for which the prompt asked for no quote. */
  uncited: string[];
}

/**
 * Holds every version of a prompt to the same critical fields. Without this, a version could raise its score
 * by citing less.
 */
export function ground({ answer, grounding }: Outcome, critical: string[], drop: boolean): Grounded {
  const cited = grounding.map((field) => ({ ...field, steps: parsePath(field.path) }));
  const before = cited.reduce(
    (value, field) => (field.status === "empty" ? value : replaced(value, field.steps, field.value)),
    answer,
  );
  const uncited = verifyCitations({
    value: before,
    citations: [],
    documents: [],
    cite: critical,
    drop: false,
  })
    .report.fields.map((field) => ({ ...field, steps: parsePath(field.path) }))
    .filter((field) => field.status !== "empty" && !cited.some(({ steps }) => overlaps(steps, field.steps)));
  return {
    before,
    after: drop ? uncited.reduce((value, field) => replaced(value, field.steps, null), answer) : answer,
    checked: [...cited, ...uncited]
      .filter(({ status }) => status !== "empty")
      .map(({ steps, status }) => ({ path: steps, status })),
    uncited: uncited.map(({ path }) => path.replace(/\[\d+\]/g, "[]")),
  };
}

/** Whether one path is the other, or lies inside it. */
export function overlaps(a: PathSegment[], b: PathSegment[]): boolean {
  return a.every((step, index) => index >= b.length || step === b[index]);
}

export function valueAt(value: unknown, path: PathSegment[]): unknown {
  return fieldsAt(value, path)[0]?.value ?? null;
}

function replaced(value: unknown, [step, ...rest]: PathSegment[], by: unknown): unknown {
  if (step === undefined) return by;
  const child = replaced(valueAt(value, [step]), rest, by);
  return Array.isArray(value) ? value.with(Number(step), child) : { ...Object(value), [step]: child };
}
