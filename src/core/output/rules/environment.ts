import { Environment } from "@marcbachmann/cel-js";
import { DAY_MS } from "../../lib/days.ts";
import { isObject } from "../../lib/json.ts";
import { LargeInteger } from "../../lib/json-exact.ts";
import type { Pattern } from "../pattern/compile.ts";
import type { StepBudget } from "../step-budget.ts";
import { ARITHMETIC, add, round, withoutNoise } from "./arithmetic.ts";

/** Thrown where a null leaves a result open. CEL's `||`, `&&` and `all` already treat an error as "unknown". */
export const UNKNOWN: Error = Object.assign(Object.create(Error.prototype), {
  // Not from `new Error`, whose stack would keep the request that loaded this module in memory.
  message: "A value that the rule needs is null.",
});

/** One check of one answer. A translated rule gets it as the variable `run`, and calls `run.known(x)` and so on. */
export class RuleRun {
  readonly budget: StepBudget;
  readonly patterns: ReadonlyMap<string, Pattern>;

  constructor(budget: StepBudget, patterns: ReadonlyMap<string, Pattern>) {
    this.budget = budget;
    this.patterns = patterns;
  }
}

const DATE_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(?<offset>Z|[+-]\d\d:\d\d)?$/i;

/** Stand-ins with which a rule is type-checked, so that one environment serves every schema. */
export const STAND_INS = {
  string: "a_string",
  int: "an_int",
  double: "a_double",
  bool: "a_bool",
  map: "a_map",
  dyn: "anything",
};

export const environment = new Environment({
  homogeneousAggregateLiterals: false,
  limits: { maxDepth: 300 },
})
  .registerType("RuleRun", { ctor: RuleRun, fields: {} })
  .registerVariable("run", "RuleRun")
  .registerVariable("self", "dyn")
  .registerOperator("int == double", (a: bigint, b: number) => Number(a) === b)
  .registerOperator("double % double", (a: number, b: number) => a % b)
  .registerFunction("abs(int): int", (value: bigint) => (value < 0n ? -value : value))
  .registerFunction("abs(double): double", Math.abs)
  .registerFunction("calculate(dyn, string, dyn): dyn", calculate)
  .registerFunction("RuleRun.sum(list): double", sum)
  .registerFunction("daysBetween(string, string): int", daysBetween)
  .registerFunction("instant(dyn): google.protobuf.Timestamp", instant)
  .registerFunction("RuleRun.search(string, string): bool", search)
  .registerFunction("field(dyn, dyn): dyn", field)
  .registerFunction("whole(dyn): dyn", (value) => (Number.isInteger(value) ? BigInt(value) : value))
  .registerFunction("RuleRun.known(dyn): dyn", known)
  .registerFunction("RuleRun.ordered(dyn): dyn", ordered)
  .registerFunction("rounded(dyn): dyn", (value) => (typeof value === "number" ? withoutNoise(value) : value))
  .registerFunction("RuleRun.weighed(dyn): dyn", weighed)
  .registerFunction("RuleRun.orBlank(dyn): dyn", (run, value) =>
    typeof value === "string" ? known(run, value) : (value ?? ""),
  )
  .registerFunction("RuleRun.each(dyn, int): dyn", each)
  .registerFunction("holds(ast): bool", holds);

for (const [type, name] of Object.entries(STAND_INS)) environment.registerVariable(name, type);

for (const type of ["int", "double"]) {
  environment
    .registerFunction(`round(${type}): double`, (value) => round(Number(value), 0))
    .registerFunction(`round(${type}, int): double`, (value, places) => round(Number(value), Number(places)));
}

// For the type checker. At run time `run.sum`, `run.search` and `calculate` take their places.
environment
  .registerFunction("sum(list): double", () => 0)
  .registerFunction("search(string, string): bool", () => false);
for (const [operator, apply] of Object.entries(ARITHMETIC)) {
  for (const signature of [`int ${operator} double: double`, `double ${operator} int: double`]) {
    environment.registerOperator(signature, (a, b) => apply(Number(a), Number(b)));
  }
}

/** The library's own operators, for two integers and for text, lists and times. */
const BUILT_IN = new Map(
  Object.keys(ARITHMETIC).map((operator) => [operator, environment.parse(`self[0] ${operator} self[1]`)]),
);

function calculate(a: unknown, operator: string, b: unknown): unknown {
  const isNumber = (value: unknown): boolean => typeof value === "number" || typeof value === "bigint";
  const isWhole = typeof a === "bigint" && typeof b === "bigint" && operator !== "/";
  if (isNumber(a) && isNumber(b) && !isWhole) return ARITHMETIC[operator]?.(Number(a), Number(b));
  return BUILT_IN.get(operator)?.({ self: [a, b] });
}

/** Objects become Maps, because the library tells a value's type by its `constructor`, which is a legal key. */
export function toCel(value: unknown): unknown {
  if (value instanceof LargeInteger) return value.valueOf();
  if (Array.isArray(value)) return value.map(toCel);
  return isObject(value) ? new Map(Object.entries(value).map(([key, child]) => [key, toCel(child)])) : value;
}

/** Null for anything absent, at any depth. */
function field(parent: unknown, key: unknown): unknown {
  if (parent instanceof Map) return parent.get(key) ?? null;
  const isOwn = typeof parent === "object" && parent !== null && Object.hasOwn(parent, String(key));
  return isOwn ? Reflect.get(parent, String(key)) : null;
}

/** Stops the evaluation at a null, whose result is unknown. */
function known(run: RuleRun, value: unknown): unknown {
  if (value === null) throw UNKNOWN;
  if (typeof value === "string" || Array.isArray(value)) run.budget.spend(value.length / 20);
  return value;
}

/** Dates sort rightly as text. Times do once they share an offset. */
function ordered(run: RuleRun, value: unknown): unknown {
  return typeof value === "string" && DATE_TIME.test(value)
    ? instant(value).toISOString()
    : known(run, value);
}

/** Charges for a comparison that may reach every part of the value. */
function weighed(run: RuleRun, value: unknown): unknown {
  run.budget.spend(typeof value === "string" ? 0.1 + value.length / 1000 : 0.1);
  if (typeof value !== "object" || value === null) return value;
  for (const child of value instanceof Map ? value.values() : Object.values(value)) weighed(run, child);
  return value;
}

/** Charges for a loop before it starts. */
function each(run: RuleRun, range: unknown, bodySize: bigint): unknown {
  const items = range ?? [];
  const length =
    items instanceof Map ? items.size : (Array.isArray(items) ? items : Object.keys(items)).length;
  run.budget.spend(length * Number(bodySize));
  return items;
}

function sum(run: RuleRun, items: unknown[]): number {
  run.budget.spend(items.length);
  return items.reduce((total: number, item) => add(total, Number(known(run, item))), 0);
}

/** A time with no offset counts as UTC, so that the result does not depend on where this runs. */
function instant(value: unknown): Date {
  const isIso = typeof value === "string" && (DATE_TIME.test(value) || /^\d{4}-\d\d-\d\d$/.test(value));
  const isNaive = isIso && value.includes(":") && !DATE_TIME.exec(value)?.groups?.offset;
  const date = new Date(isIso ? value + (isNaive ? "Z" : "") : Number.NaN);
  if (Number.isNaN(date.getTime())) throw new TypeError("it needs a date written YYYY-MM-DD");
  return date;
}

function daysBetween(from: string, to: string): bigint {
  return BigInt(Math.trunc((instant(to).getTime() - instant(from).getTime()) / DAY_MS));
}

function search(run: RuleRun, text: string, source: string): boolean {
  return run.patterns.get(source)?.(text, run.budget) ?? false;
}

interface Evaluator {
  check(node: unknown, context: unknown): unknown;
  getType(name: string): unknown;
  run(node: unknown, context: unknown): unknown;
}

/** A macro: an item for which a condition is unknown is not selected, as in SQL's WHERE. */
function holds({ args: [condition] }: { args: unknown[] }): object {
  return {
    async: false,
    typeCheck(checker: Evaluator, _: unknown, context: unknown): unknown {
      checker.check(condition, context);
      return checker.getType("bool");
    },
    evaluate(evaluator: Evaluator, _: unknown, context: unknown): unknown {
      try {
        return evaluator.run(condition, context);
      } catch (error) {
        if (error === UNKNOWN) return false;
        throw error;
      }
    },
  };
}
