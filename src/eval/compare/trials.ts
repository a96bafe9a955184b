import { creditOf, type FieldResult } from "../report.ts";

/** One field of one case, over its repeats. */
export interface Trials {
  right: number;
  credit: number;
  total: number;
  best: FieldResult;
  worst: FieldResult;
}

export function withTrial(trials: Trials | undefined, field: FieldResult): Trials {
  const { right = 0, credit = 0, total = 0, best = field, worst = field } = trials ?? {};
  return {
    right: right + Number(field.right),
    credit: credit + creditOf(field),
    total: total + 1,
    best: creditOf(field) > creditOf(best) ? field : best,
    worst: creditOf(field) < creditOf(worst) ? field : worst,
  };
}
