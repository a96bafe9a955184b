import type { ValueUse } from "../text.ts";
import { format } from "./format.ts";
import { pluck, selecting, sort, unique } from "./list-filters.ts";
import { round, toInteger, toNumber } from "./number-filters.ts";
import type { Run } from "./run.ts";
import { capitalize, indent, join, split, splitText, textOf, truncate } from "./text-filters.ts";
import {
  asEntries,
  asInteger,
  asList,
  asNumber,
  asObject,
  asSequence,
  asString,
  isTruthy,
  itemOf,
  print,
  toJson,
} from "./values.ts";

export interface Filter {
  /** In Jinja's order and by Jinja's names. One that ends in `?` may be left out, and `...` takes any number. */
  parameters: string[];
  /** How the filter uses the value that it is applied to. */
  needs: ValueUse;
  apply(run: Run, value: unknown, ...args: unknown[]): unknown;
}

function filter(parameters: string, apply: Filter["apply"], needs: ValueUse = "contents"): Filter {
  return { parameters: parameters.split(" ").filter(Boolean), needs, apply };
}

function textFilter(parameters: string, apply: Filter["apply"]): Filter {
  return filter(parameters, apply, "text");
}

function onText(change: (text: string) => string): Filter {
  return textFilter("", (run, value) => change(textOf(run, value)));
}

function selectingItems(keep: boolean): Filter {
  return filter("test? value?", (run, list, test, value) =>
    selecting(keep)(run, list, undefined, test, value),
  );
}

const length = filter("", (run, value) => asSequence(run, value).length);
const lower = onText((text) => text.toLowerCase());
const upper = onText((text) => text.toUpperCase());
const trim = onText((text) => text.trim());
const items = filter("", asEntries);
const replace = textFilter("old new", (run, value, old, next) =>
  join(run, split(run, textOf(run, value), textOf(run, old)), textOf(run, next)),
);

export const DEFAULT = filter("default_value? boolean?", (run, value, fallback = "", ifFalsy = false) =>
  value === undefined || (ifFalsy && !isTruthy(run, value)) ? fallback : value,
);

export const FILTERS: ReadonlyMap<string, Filter> = new Map(
  Object.entries({
    abs: filter("", (run, value) => Math.abs(asNumber(run, value)), "value"),
    capitalize: onText(capitalize),
    count: length,
    d: DEFAULT,
    default: DEFAULT,
    dictsort: filter("", (run, value) => sort(run, asEntries(run, value), false, false, 0)),
    first: filter("", (run, value) => asSequence(run, value).at(0)),
    float: textFilter("default?", toNumber),
    format: textFilter("...", format),
    indent: textFilter("width? first? blank?", indent),
    int: textFilter("default?", toInteger),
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
    reject: selectingItems(false),
    rejectattr: filter("attribute test? value?", selecting(false)),
    replace,
    reverse: filter("", (run, value) => asList(run, value).toReversed()),
    round: filter("precision? method?", round, "value"),
    safe: textFilter("", (_, value) => value),
    select: selectingItems(true),
    selectattr: filter("attribute test? value?", selecting(true)),
    sort: filter("reverse? case_sensitive? attribute?", sort),
    string: textFilter("", print),
    sum: filter("attribute?", (run, value, path) =>
      pluck(run, value, path).reduce<number>((total, item) => total + asNumber(run, item), 0),
    ),
    title: onText((text) => text.replace(/[^-\s({[<]+/g, capitalize)),
    tojson: filter("indent?", (run, value, width = 0) => toJson(run, value, asInteger(run, width))),
    trim,
    truncate: textFilter("length? killwords? end? leeway?", truncate),
    unique: filter("", unique),
    upper,
  }),
);

/** What may be called on a value, as in `user.items()`. */
export const METHODS: ReadonlyMap<string, Filter> = new Map(
  Object.entries({
    endswith: textFilter("suffix", (run, value, suffix) =>
      asString(run, value).endsWith(asString(run, suffix)),
    ),
    get: filter("key default?", (run, value, key, fallback = null) => {
      const found = itemOf(run, asObject(run, value), key);
      return found === undefined ? fallback : found;
    }),
    items,
    keys: filter("", (run, value) => asList(run, asObject(run, value))),
    lower,
    replace,
    split: textFilter("sep? maxsplit?", splitText),
    startswith: textFilter("prefix", (run, value, prefix) =>
      asString(run, value).startsWith(asString(run, prefix)),
    ),
    strip: trim,
    upper,
    values: filter("", (run, value) => asEntries(run, value).map(([, item]) => item)),
  }),
);
