import { isObject } from "../../lib/json.ts";
import { isNumeric, LargeInteger } from "../../lib/json-exact.ts";
import { format } from "./format.ts";
import type { Run } from "./run.ts";
import { contains } from "./search.ts";
import {
  areEqual,
  asInteger,
  asList,
  asNumber,
  asSequence,
  asString,
  compare,
  itemOf,
  print,
} from "./values.ts";

type Operator = (run: Run, left: unknown, right: unknown) => unknown;
type Test = (run: Run, value: unknown, other?: unknown) => boolean;

function arithmetic(calculate: (a: number, b: number) => number): Operator {
  return (run, left, right) => {
    const result = calculate(asNumber(run, left), asNumber(run, right));
    return Number.isFinite(result)
      ? result
      : run.fail("The result is not a finite number. Check for a zero divisor.");
  };
}

const addNumbers = arithmetic((a, b) => a + b);
const remainder = arithmetic((a, b) => a - b * Math.floor(a / b));
const multiplyNumbers = arithmetic((a, b) => a * b);

function add(run: Run, left: unknown, right: unknown): unknown {
  if (typeof left === "string") return asString(run, left) + asString(run, right);
  if (Array.isArray(left) && Array.isArray(right)) return asList(run, left).concat(asList(run, right));
  return addNumbers(run, left, right);
}

function multiply(run: Run, left: unknown, right: unknown): unknown {
  if (typeof left !== "string") return multiplyNumbers(run, left, right);
  const count = Math.max(asInteger(run, right), 0);
  run.spendOnText(left.length * count);
  return left.repeat(count);
}

function isIn(run: Run, item: unknown, container: unknown): boolean {
  if (typeof container === "string") return contains(asString(run, container), asString(run, item));
  if (isObject(container)) return itemOf(run, container, item) !== undefined;
  return asList(run, container).some((other) => areEqual(run, item, other));
}

export const COMPARISONS = new Map<string, Test>([
  ["==", (run, a, b) => areEqual(run, a, b)],
  ["!=", (run, a, b) => !areEqual(run, a, b)],
  ["<", (run, a, b) => compare(run, a, b) < 0],
  ["<=", (run, a, b) => compare(run, a, b) <= 0],
  [">", (run, a, b) => compare(run, a, b) > 0],
  [">=", (run, a, b) => compare(run, a, b) >= 0],
  ["in", isIn],
  ["divisibleby", (run, a, b) => remainder(run, a, b) === 0],
  ["not in", (run, a, b) => !isIn(run, a, b)],
]);

/** `and` and `or` are not here: they may leave their right side unread. */
export const OPERATORS = new Map<string, Operator>([
  ...COMPARISONS,
  ["+", add],
  ["-", arithmetic((a, b) => a - b)],
  ["*", multiply],
  ["/", arithmetic((a, b) => a / b)],
  ["//", arithmetic((a, b) => Math.floor(a / b))],
  ["%", (run, a, b) => (typeof a === "string" ? format(run, a, ...[b].flat()) : remainder(run, a, b))],
  ["**", arithmetic((a, b) => a ** b)],
  ["~", (run, a, b) => add(run, print(run, a), print(run, b))],
]);

/** What may follow `is`. */
export const TESTS = new Map<string, Test>([
  ["defined", (_, value) => value !== undefined],
  ["undefined", (_, value) => value === undefined],
  ["none", (_, value) => value === null],
  ["true", (_, value) => value === true],
  ["false", (_, value) => value === false],
  ["boolean", (_, value) => typeof value === "boolean"],
  ["string", (_, value) => typeof value === "string"],
  ["number", (_, value) => isNumeric(value)],
  ["integer", (_, value) => Number.isInteger(value) || value instanceof LargeInteger],
  ["mapping", (_, value) => isObject(value)],
  ["iterable", (_, value) => typeof value === "string" || Array.isArray(value) || isObject(value)],
  ["odd", (run, value) => asInteger(run, value) % 2 !== 0],
  ["even", (run, value) => asInteger(run, value) % 2 === 0],
]);

export function slice(run: Run, value: unknown, start: unknown, stop: unknown): unknown {
  const [from, to] = [start, stop].map((bound) => (bound === null ? undefined : asInteger(run, bound)));
  const part = asSequence(run, value).slice(from, to);
  if (typeof part === "string") return part;
  run.spend(part.length);
  return typeof value === "string" ? part.join("") : part;
}
