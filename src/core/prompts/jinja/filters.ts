import { excerpt } from "../text.ts";
import { COMPARISONS, slice, TESTS } from "./operators.ts";
import type { Run } from "./run.ts";
import {
  asCharacters,
  asEntries,
  asInteger,
  asList,
  asNumber,
  asObject,
  asSequence,
  asString,
  compare,
  describe,
  isTruthy,
  itemOf,
  print,
  toJson,
} from "./values.ts";

export interface Filter {
  /** In Jinja's order and by Jinja's names. One that ends in `?` may be left out. */
  parameters: string[];
  apply(run: Run, value: unknown, ...args: unknown[]): unknown;
}

function filter(parameters: string, apply: Filter["apply"]): Filter {
  return { parameters: parameters.split(" ").filter(Boolean), apply };
}

function textOf(run: Run, value: unknown): string {
  return asString(run, print(run, value));
}

function onText(change: (text: string) => string): Filter {
  return filter("", (run, value) => change(textOf(run, value)));
}

function capitalize(text: string): string {
  const [first = ""] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

/** Pays for the parts before making them. */
function split(run: Run, text: string, separator: string): string[] {
  if (separator === "") run.fail("The text to look for is empty. Give at least one character.");
  for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + separator.length))
    run.spend(1);
  return text.split(separator);
}

function join(run: Run, parts: string[], separator: string): string {
  run.spendOnText(parts.length * separator.length);
  return parts.join(separator);
}

function attributeOf(run: Run, item: unknown, path: unknown): unknown {
  const keys = textOf(run, path).split(".");
  run.spend(keys.length);
  return keys.reduce((value, key) => itemOf(run, value, /^\d+$/.test(key) ? Number(key) : key), item);
}

/** The items, or one attribute of each. A gap is an error, where Jinja would pass it on. */
function pluck(run: Run, list: unknown, path: unknown, fallback?: unknown): unknown[] {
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

function sort(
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

function unique(run: Run, value: unknown): unknown[] {
  const seen = new Set<string>();
  return asList(run, value).filter((item) => {
    const key = toJson(run, folded(run, item));
    return !seen.has(key) && seen.add(key);
  });
}

const COMPARISON_NAMES = new Map(
  Object.entries({ eq: "==", equalto: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=" }),
);

/** A test as `selectattr` names it: one that may follow `is`, or a comparison. */
export function testNamed(name: string): ReturnType<typeof TESTS.get> {
  return TESTS.get(name) ?? COMPARISONS.get(COMPARISON_NAMES.get(name) ?? name);
}

function selecting(keep: boolean): Filter {
  return filter("attribute test? value?", (run, list, path, name, other) => {
    const test = name === undefined ? isTruthy : testNamed(asString(run, name));
    if (!test) return run.fail(`There is no test "${excerpt(String(name))}". Try "eq" or "defined".`);
    const lenient = name === "defined" || name === "undefined";
    const found = lenient
      ? asList(run, list).map((item) => attributeOf(run, item, path))
      : pluck(run, list, path);
    return asList(run, list).filter((_, index) => test(run, found[index], other) === keep);
  });
}

/** Jinja would give 0 for text that is no number. That would be a silent wrong value in a prompt. */
function toNumber(run: Run, value: unknown, fallback: unknown): number {
  const text = typeof value === "string" ? asString(run, value).trim() : undefined;
  const readable = text === undefined ? typeof value !== "object" : /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(text);
  if (readable && Number.isFinite(Number(value))) return Number(value);
  if (fallback !== undefined) return asNumber(run, fallback);
  const shown = text === undefined ? describe(value) : `"${excerpt(text)}"`;
  return run.fail(`Cannot read ${shown} as a number. Send a number, or give a default, as in | int(0).`);
}

/** To the nearest; an exact tie goes to the even digit, as in Jinja. */
function round(run: Run, value: unknown, precision: unknown = 0, method: unknown = "common"): number {
  const [number, digits] = [asNumber(run, value), asInteger(run, precision)];
  if (digits < 0 || digits > 15) run.fail("The precision must be from 0 to 15.");
  if (method === "ceil" || method === "floor") return Math[method](number * 10 ** digits) / 10 ** digits;
  if (method !== "common") run.fail('The method must be "common", "ceil" or "floor".');
  const isTie = Math.abs(number * 2 ** (digits + 1)) % 2 === 1;
  return isTie
    ? (2 * Math.round((number * 10 ** digits) / 2)) / 10 ** digits
    : Number(number.toFixed(digits));
}

function truncate(
  run: Run,
  value: unknown,
  length: unknown = 255,
  killwords?: unknown,
  end: unknown = "...",
  leeway: unknown = 5,
): string {
  const text = asString(run, value);
  const room = asInteger(run, length) - asCharacters(run, end).length;
  if (room < 0) run.fail("The length is less than that of the ending. Raise it.");
  if (asCharacters(run, text).length <= asInteger(run, length) + asInteger(run, leeway)) return text;
  const kept = asString(run, slice(run, text, 0, room));
  const space = killwords ? -1 : kept.lastIndexOf(" ");
  return (space < 0 ? kept : kept.slice(0, space)) + asString(run, end);
}

function indent(run: Run, value: unknown, width: unknown = 4, first?: unknown, blank?: unknown): string {
  const lines = split(run, asString(run, value), "\n");
  const size = typeof width === "string" ? width.length : Math.max(asInteger(run, width), 0);
  run.spendOnText(size * lines.length);
  const margin = typeof width === "string" ? width : " ".repeat(size);
  const isIndented = (line: string, index: number): unknown =>
    index === 0 ? first : blank || !/^\r?$/.test(line);
  return lines.map((line, index) => (isIndented(line, index) ? margin + line : line)).join("\n");
}

const length = filter("", (run, value) => asSequence(run, value).length);
const lower = onText((text) => text.toLowerCase());
const upper = onText((text) => text.toUpperCase());
const trim = onText((text) => text.trim());
const items = filter("", asEntries);
const replace = filter("old new", (run, value, old, next) =>
  join(run, split(run, textOf(run, value), textOf(run, old)), textOf(run, next)),
);

export const DEFAULT = filter("default_value? boolean?", (run, value, fallback = "", ifFalsy = false) =>
  value === undefined || (ifFalsy && !isTruthy(run, value)) ? fallback : value,
);

export const FILTERS: ReadonlyMap<string, Filter> = new Map(
  Object.entries({
    abs: filter("", (run, value) => Math.abs(asNumber(run, value))),
    capitalize: onText(capitalize),
    count: length,
    d: DEFAULT,
    default: DEFAULT,
    dictsort: filter("", (run, value) => sort(run, asEntries(run, value), false, false, 0)),
    first: filter("", (run, value) => asSequence(run, value).at(0)),
    float: filter("default?", toNumber),
    indent: filter("width? first? blank?", indent),
    int: filter("default?", (run, value, fallback) => Math.trunc(toNumber(run, value, fallback))),
    items,
    join: filter("d? attribute?", (run, value, separator = "", path = undefined) =>
      join(
        run,
        pluck(run, value, path).map((item) => textOf(run, item)),
        textOf(run, separator),
      ),
    ),
    last: filter("", (run, value) => asSequence(run, value).at(-1)),
    length,
    list: filter("", asList),
    lower,
    map: filter("attribute default?", pluck),
    max: filter("", (run, value) => sort(run, value, true).at(0)),
    min: filter("", (run, value) => sort(run, value).at(0)),
    rejectattr: selecting(false),
    replace,
    reverse: filter("", (run, value) => asList(run, value).toReversed()),
    round: filter("precision? method?", round),
    safe: filter("", (_, value) => value),
    selectattr: selecting(true),
    sort: filter("reverse? case_sensitive? attribute?", sort),
    string: filter("", print),
    sum: filter("attribute?", (run, value, path) =>
      pluck(run, value, path).reduce<number>((total, item) => total + asNumber(run, item), 0),
    ),
    title: onText((text) => text.replace(/[^-\s({[<]+/g, capitalize)),
    tojson: filter("indent?", (run, value, width = 0) => toJson(run, value, asInteger(run, width))),
    trim,
    truncate: filter("length? killwords? end? leeway?", truncate),
    unique: filter("", unique),
    upper,
  }),
);

/** What may be called on a value, as in `user.items()`. */
export const METHODS: ReadonlyMap<string, Filter> = new Map(
  Object.entries({
    endswith: filter("suffix", (run, value, suffix) => asString(run, value).endsWith(asString(run, suffix))),
    get: filter("key default?", (run, value, key, fallback = null) => {
      const found = itemOf(run, asObject(run, value), key);
      return found === undefined ? fallback : found;
    }),
    items,
    keys: filter("", (run, value) => asList(run, asObject(run, value))),
    lower,
    replace,
    split: filter("sep", (run, value, separator) =>
      split(run, asString(run, value), asString(run, separator)),
    ),
    startswith: filter("prefix", (run, value, prefix) =>
      asString(run, value).startsWith(asString(run, prefix)),
    ),
    strip: trim,
    upper,
    values: filter("", (run, value) => asEntries(run, value).map(([, item]) => item)),
  }),
);
