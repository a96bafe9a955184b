import { formatPath, type PathSegment } from "../grounding/path.ts";
import type { Problem } from "./report.ts";

/** More than this in one repair request costs tokens and teaches the model nothing new. */
export const MAX_PROBLEMS = 20;

export function excerpt(text: string, length: number): string {
  return text.length <= length ? text.toWellFormed() : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** A problem of bounded size, whatever the model wrote. Leave `value` out for a missing field. */
export function problemAt(path: readonly PathSegment[], message: string, value?: unknown): Problem {
  const problem = { path: excerpt(formatPath(path), 200), message: excerpt(message, 1200) };
  return value === undefined ? problem : { ...problem, value: excerpt(JSON.stringify(value), 200) };
}

/** A symbol, so that the mark stays out of the JSON that callers and the model see. */
const OVER_BUDGET = Symbol("over budget");

/** Marks a problem that says only that a check of ours reached its limit. The value may well be right. */
export function overBudget(problem: Problem): Problem {
  return Object.assign(problem, { [OVER_BUDGET]: true });
}

export function tooCostly(): Problem {
  return overBudget(problemAt([], "Checking it against the schema takes too much work."));
}

export function isOverBudget(problem: Problem): boolean {
  return OVER_BUDGET in problem;
}

export function describeProblem({ path, message, value }: Problem): string {
  return `${path}: ${message}${value === undefined ? "" : ` (got ${value})`}`;
}

/** `"a", "b" or "c"`, cut after `most` items. */
export function alternatives(items: readonly string[], most = 30): string {
  if (items.length > most) return `${items.slice(0, most).join(", ")} or one of ${items.length - most} more`;
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} or ${items.at(-1)}`;
}
