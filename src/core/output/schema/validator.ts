import { tooCostly } from "../problem.ts";
import type { Problem } from "../report.ts";
import { StepBudget, withinBudget } from "../step-budget.ts";
import { explain } from "./explain.ts";
import { type Failure, failuresOf } from "./keywords.ts";
import type { NormalSchema } from "./normalize.ts";

const VERDICT_STEPS = 400_000;
const DETAIL_STEPS = 100_000;

export type Validator = (value: unknown) => Problem[];

export async function compileValidator({ root, patternSources }: NormalSchema): Promise<Validator> {
  const patterns =
    patternSources.length > 0
      ? (await import("../pattern/compile.ts")).compilePatterns(patternSources)
      : new Map();
  const run = (value: unknown, steps: number, stopEarly: boolean): Failure[] | undefined =>
    withinBudget(() => failuresOf(root, { value }, { budget: new StepBudget(steps), patterns, stopEarly }));

  return (value) => {
    const first = run(value, VERDICT_STEPS, true);
    if (!first) return [tooCostly()];
    if (first.length === 0) return [];
    // Listing every error explores every branch of every union, which a recursive type makes exponential.
    return explain(run(value, DETAIL_STEPS, false) ?? first);
  };
}
