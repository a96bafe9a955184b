import { isObject, type JsonObject, MAX_JSON_DEPTH } from "../../lib/json.ts";
import { hasUnsafeInteger, isNumeric, LargeInteger, UNSAFE_INTEGER } from "../../lib/json-exact.ts";
import type { Run } from "./run.ts";

// Templates work on plain JSON values, and never turn one type into another unasked.

const TOO_LARGE = "The number is too large to calculate with. It can be printed, compared and sorted.";

export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return "a list";
  if (value instanceof LargeInteger) return "a number";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

function mismatch(run: Run, wanted: string, value: unknown): never {
  return run.fail(
    `Expected ${wanted}, but the value is ${describe(value)}. Send ${wanted}, or convert it with a filter.`,
  );
}

export function asString(run: Run, value: unknown): string {
  if (typeof value !== "string") return mismatch(run, "a string", value);
  run.spendOnText(value.length);
  return value;
}

export function asNumber(run: Run, value: unknown): number {
  if (value instanceof LargeInteger) run.fail(TOO_LARGE);
  return typeof value === "number" ? value : mismatch(run, "a number", value);
}

export function asInteger(run: Run, value: unknown): number {
  if (value instanceof LargeInteger) run.fail(TOO_LARGE);
  return typeof value === "number" && Number.isInteger(value)
    ? value
    : mismatch(run, "a whole number", value);
}

export function asEntries(run: Run, value: unknown): [string, unknown][] {
  const entries = Object.entries(asObject(run, value));
  run.spend(entries.length);
  return entries;
}

export function asObject(run: Run, value: unknown): JsonObject {
  return isObject(value) ? value : mismatch(run, "an object", value);
}

/** A list's items or an object's keys. A string here is nearly always a list sent as text, so it fails. */
export function asList(run: Run, value: unknown): unknown[] {
  const list = isObject(value) ? Object.keys(value) : value;
  if (!Array.isArray(list)) return mismatch(run, "a list", value);
  run.spend(list.length);
  return list;
}

/** Indexable by character, so that no cut falls inside a surrogate pair. */
export function asCharacters(run: Run, value: unknown): string | string[] {
  const text = asString(run, value);
  if (!/[\ud800-\udfff]/.test(text)) return text;
  run.spend(text.length / 2);
  return [...text];
}

export function asSequence(run: Run, value: unknown): string | unknown[] {
  if (Array.isArray(value)) return value;
  return typeof value === "string" ? asCharacters(run, value) : asList(run, value);
}

export function isTruthy(run: Run, value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isObject(value) ? asList(run, value).length > 0 : Boolean(value);
}

/** Undefined when there is no such item. Only own keys count, so nothing of JavaScript's shows through. */
export function itemOf(run: Run, value: unknown, key: unknown): unknown {
  if (isObject(value)) {
    const name = asString(run, isNumeric(key) ? String(key) : key);
    return Object.hasOwn(value, name) ? value[name] : undefined;
  }
  const indexable = Array.isArray(value) || typeof value === "string";
  return indexable && typeof key === "number" ? asSequence(run, value).at(asInteger(run, key)) : undefined;
}

export function print(run: Run, value: unknown): string {
  if (typeof value === "string") return value;
  if (value === null) run.fail('The value is null. Send one, or write value | default("none", true).');
  if (typeof value === "object") return toJson(run, value);
  return hasUnsafeInteger(value) ? run.fail(UNSAFE_INTEGER) : String(value);
}

export function toJson(run: Run, value: unknown, indent = 0): string {
  const depths = new Map<unknown, number>();
  // `set` can put one list in another many times over, so the size is known only by walking it.
  function meter(this: JsonObject, key: string, child: unknown): unknown {
    const depth = (depths.get(this) ?? 0) + 1;
    checkDepth(run, depth);
    if (typeof child === "number" && hasUnsafeInteger(child)) run.fail(UNSAFE_INTEGER);
    if (this[key] instanceof LargeInteger) run.spendOnText(this[key].digits.length);
    if (typeof child === "object") depths.set(child, depth);
    run.spend(1);
    run.spendOnText(
      key.length + depth * Math.max(indent, 0) + (typeof child === "string" ? child.length : 0),
    );
    return child;
  }
  return JSON.stringify(value, meter, indent);
}

function checkDepth(run: Run, depth: number): void {
  if (depth > 2 * MAX_JSON_DEPTH) run.fail("The value is nested too deeply. Flatten it.");
}

export function areEqual(run: Run, a: unknown, b: unknown, depth = 0): boolean {
  run.spend(1);
  checkDepth(run, depth);
  if (typeof a === "string" && typeof b === "string") run.spendOnText(Math.min(a.length, b.length));
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => areEqual(run, item, b[index], depth + 1));
  }
  if (isNumeric(a) && isNumeric(b)) return compareNumbers(run, a, b) === 0;
  if (!isObject(a) || !isObject(b)) return a === b;
  const entries = asEntries(run, a);
  return (
    entries.length === asList(run, b).length &&
    entries.every(([key, item]) => areEqual(run, item, itemOf(run, b, key), depth + 1))
  );
}

function compareNumbers(run: Run, a: number | LargeInteger, b: number | LargeInteger): number {
  if (typeof a === "number" && typeof b === "number") return a === b ? 0 : a - b;
  run.spend(String(a).length + String(b).length);
  if (Number(a) === Number(b) && hasUnsafeInteger([a, b])) {
    run.fail('A number this large loses digits in a template. Compare text, as in id | string == "123".');
  }
  return Number(a.valueOf() > b.valueOf()) - Number(a.valueOf() < b.valueOf());
}

export function compare(run: Run, a: unknown, b: unknown): number {
  run.spend(1);
  if (isNumeric(a) && isNumeric(b)) return compareNumbers(run, a, b);
  if (typeof a !== "string" || typeof b !== "string") {
    run.fail(
      `Cannot order ${describe(a)} and ${describe(b)}. Use two numbers or two strings; | int makes a number.`,
    );
  }
  run.spendOnText(Math.min(a.length, b.length));
  return Number(a > b) - Number(a < b);
}
