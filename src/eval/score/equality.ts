import { isObject } from "../../core/lib/json.ts";
import { LargeInteger } from "../../core/lib/json-exact.ts";

/** Normalises what should not count as a difference: case, spacing, quote marks and Unicode form. */
export function foldText(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();
}

const MOMENT = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

function sameText(a: string, b: string): boolean {
  return foldText(a) === foldText(b) || (MOMENT.test(a) && MOMENT.test(b) && Date.parse(a) === Date.parse(b));
}

function isNothing(value: unknown): boolean {
  return value === null || value === undefined || (Array.isArray(value) && value.length === 0);
}

/** Lists match in any order, and objects on the keys that were labelled. Null, left out and `[]` are alike. */
export function sameValue(expected: unknown, actual: unknown): boolean {
  if (isNothing(expected)) return isNothing(actual);
  if (typeof expected === "string") return typeof actual === "string" && sameText(expected, actual);
  if (Array.isArray(expected)) return Array.isArray(actual) && sameItems(expected, actual);
  if (expected instanceof LargeInteger)
    return actual instanceof LargeInteger && expected.digits === actual.digits;
  if (!isObject(expected)) return expected === actual;
  return (
    isObject(actual) &&
    Object.keys(expected).every((key) =>
      sameValue(expected[key], Object.hasOwn(actual, key) ? actual[key] : null),
    )
  );
}

function sameItems(expected: unknown[], actual: unknown[]): boolean {
  return expected.length === actual.length && matchItems(expected, actual, sameValue).missing.length === 0;
}

/** What is left of each list. Bipartite matching, because a partly labelled object may fit an item that another label needs. */
export function matchItems<Label, Item>(
  expected: Label[],
  actual: Item[],
  fits: (label: Label, item: Item) => boolean,
): { missing: Label[]; extra: Item[] } {
  const owners = new Map<number, { label: Label }>();
  const place = (label: Label, tried: Set<number>): boolean => {
    const free = actual.findIndex((item, index) => !owners.has(index) && fits(label, item));
    const index = free >= 0 ? free : actual.findIndex((item, taken) => evict(label, item, taken, tried));
    if (index >= 0) owners.set(index, { label });
    return index >= 0;
  };
  const evict = (label: Label, item: Item, index: number, tried: Set<number>): boolean => {
    const owner = owners.get(index);
    return (
      owner !== undefined && !tried.has(index) && fits(label, item) && place(owner.label, tried.add(index))
    );
  };
  const missing = expected.filter((label) => !place(label, new Set()));
  return { missing, extra: actual.filter((_, index) => !owners.has(index)) };
}
