import { excerpt } from "../text.ts";
import { COMPARISONS, TESTS } from "./operators.ts";
import type { Run } from "./run.ts";
import { textOf } from "./text-filters.ts";
import { VALUE_TESTS } from "./value-tests.ts";
import { asList, asString, compare, isTruthy, itemOf, toJson } from "./values.ts";

function attributeOf(run: Run, item: unknown, path: unknown): unknown {
  const keys = textOf(run, path).split(".");
  run.spend(keys.length);
  return keys.reduce((value, key) => itemOf(run, value, /^\d+$/.test(key) ? Number(key) : key), item);
}

/** The items, or one attribute of each. A gap is an error, where Jinja would pass it on. */
export function pluck(run: Run, list: unknown, path: unknown, fallback?: unknown): unknown[] {
  if (path === undefined) return asList(run, list);
  return asList(run, list).map((item, index) => {
    const found = attributeOf(run, item, path);
    if (found !== undefined) return found;
    if (fallback !== undefined) return fallback;
    return run.fail(`Item ${index + 1} has no "${excerpt(String(path))}". Give it to every item.`);
  });
}

function folded(run: Run, value: unknown, caseSensitive?: unknown): unknown {
  return typeof value === "string" && !caseSensitive ? asString(run, value).toLowerCase() : value;
}

export function sort(
  run: Run,
  value: unknown,
  reverse?: unknown,
  caseSensitive?: unknown,
  path?: unknown,
): unknown[] {
  const keys = pluck(run, value, path).map((key) => folded(run, key, caseSensitive));
  return asList(run, value)
    .map((item, index) => ({ item, key: keys[index] }))
    .sort((a, b) => compare(run, a.key, b.key) * (reverse ? -1 : 1))
    .map(({ item }) => item);
}

export function unique(run: Run, value: unknown): unknown[] {
  const seen = new Set<string>();
  return asList(run, value).filter((item) => {
    const key = toJson(run, folded(run, item));
    return !seen.has(key) && seen.add(key);
  });
}

/** A test as `selectattr` names it: one that may follow `is`, or a comparison. */
export function testNamed(name: string): ReturnType<typeof TESTS.get> {
  return TESTS.get(name) ?? COMPARISONS.get(VALUE_TESTS.get(name) ?? name);
}

/** Keeps or drops the items that pass a test. With no `path`, the item itself is tested. */
export function selecting(keep: boolean): (run: Run, ...args: unknown[]) => unknown[] {
  return (run, list, path, name, other) => {
    const test = name === undefined ? isTruthy : testNamed(asString(run, name));
    if (!test) return run.fail(`There is no test "${excerpt(String(name))}". Try "eq" or "defined".`);
    const lenient = name === "defined" || name === "undefined";
    const found =
      lenient && path !== undefined
        ? asList(run, list).map((item) => attributeOf(run, item, path))
        : pluck(run, list, path);
    return asList(run, list).filter((_, index) => test(run, found[index], other) === keep);
  };
}
