import { format as formats, type OutputUnit, type Schema as Runnable, validate } from "@cfworker/json-schema";
import { isObject, jsonPointer } from "../../lib/json.ts";
import { problemAt } from "../problem.ts";
import type { Problem } from "../report.ts";
import { StepBudget, withinBudget } from "../step-budget.ts";
import { explain } from "./explain.ts";
import { mapChildren, type Node, own, type Schema, SOURCE } from "./node.ts";
import type { NormalSchema } from "./normalize.ts";
import type { Pattern } from "./pattern.ts";

// The library tests patterns with the engine's backtracking RegExp and has no work limit, so it runs on a copy
// of the schema that is rewired to need neither. It is synchronous, which is what makes `work` safe to share.

const VERDICT_STEPS = 400_000;
const DETAIL_STEPS = 100_000;
const FREE_LISTING_STEPS = 16;
const TOO_COSTLY = "Checking this answer against the schema takes too much work. Make it smaller or flatter.";

let work = new StepBudget(0);

/** The library reads `const`, which normal form never uses, once for each subschema that it applies. */
class Metered {
  readonly #cost: number;

  constructor({ enum: members, properties = {}, required = [] }: Node) {
    const enumCost = members ? JSON.stringify(members).length / 500 : 0;
    this.#cost = 1 + enumCost + (Object.keys(properties).length + required.length) / 10;
  }

  get const(): undefined {
    work.spend(this.#cost);
    return undefined;
  }
}

/** The library lists an object's keys for each subschema that it applies, so a wide object charges for that. */
function withMeteredKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withMeteredKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  const copy = Object.fromEntries(keys.map((key) => [key, withMeteredKeys(value[key])]));
  const cost = keys.reduce((sum, key) => sum + 0.5 + key.length / 100, 0);
  if (cost < FREE_LISTING_STEPS) return copy;
  return new Proxy(copy, {
    ownKeys() {
      work.spend(cost);
      return keys;
    },
  });
}

export type Validator = (value: unknown) => Problem[];

export async function compileValidator({ root, definitions }: NormalSchema): Promise<Validator> {
  const copies = new Map<Node, Runnable>();
  const copy = (schema: Schema): Runnable => {
    if (typeof schema === "boolean") return Object.assign(new Metered({}), schema ? {} : { not: {} });
    const runnable: Runnable =
      copies.get(schema) ?? Object.assign(new Metered(schema), schema, mapChildren(schema, copy));
    copies.set(schema, runnable);
    return runnable;
  };
  const entry = copy(root);
  const lookup = Object.fromEntries(
    Object.entries(definitions).map(([name, node]) => [`#/$defs/${name}`, copy(node)]),
  );

  const usesPatterns = [...copies.keys()].some((node) => node.pattern || node.patternProperties);
  const compilePattern = usesPatterns ? (await import("./pattern.ts")).patternCompiler() : undefined;
  const stringChecks: typeof formats = {};
  const preparations: ((survey: Survey) => void)[] = [];
  for (const [index, [node, runnable]] of [...copies].entries()) {
    if (node.pattern || node.format || node.minLength || node.maxLength) {
      const pattern = node.pattern ? compilePattern?.(node.pattern, `${node[SOURCE]}/pattern`) : undefined;
      Object.assign(runnable, { pattern: undefined, format: `preamble:${index}` });
      stringChecks[`preamble:${index}`] = stringCheck(node.format, pattern);
    }
    if (node.uniqueItems) preparations.push((survey) => skipIfAllUnique(runnable, survey));
    if (runnable.patternProperties && compilePattern) {
      const keyed = Object.entries(runnable.patternProperties).map(([source, schema]) => ({
        pattern: compilePattern(source, `${node[SOURCE]}/patternProperties${jsonPointer([source])}`),
        schema,
      }));
      preparations.push((survey) => spellOutKeys(runnable, keyed, survey));
    }
  }

  function run(value: unknown, steps: number, stopEarly: boolean): OutputUnit[] | undefined {
    work = new StepBudget(steps);
    Object.assign(formats, stringChecks);
    try {
      return withinBudget(() => {
        const survey = preparations.length > 0 ? surveyOf(value) : undefined;
        if (survey) for (const prepare of preparations) prepare(survey);
        return validate(withMeteredKeys(value), entry, "2020-12", lookup, stopEarly).errors;
      });
    } finally {
      for (const name of Object.keys(stringChecks)) delete formats[name];
    }
  }

  return (value) => {
    const first = run(value, VERDICT_STEPS, true);
    if (!first) return [problemAt([], TOO_COSTLY)];
    if (first.length === 0) return [];
    // Listing every error explores every branch of every union, which a recursive type makes exponential.
    return explain(run(value, DETAIL_STEPS, false) ?? first, root, value);
  };
}

/** A node's `format` and `pattern`, as one custom format: the library's only hook for a check on a string. */
function stringCheck(format = "", pattern: Pattern | undefined): (text: string) => boolean {
  // The library's `url` expression takes exponential time, and its `regex` check compiles the text.
  const hasFormat = own(formats, format === "url" ? "uri" : format);
  const stepsPerCharacter = format === "regex" ? 10 : format.startsWith("idn-") ? 1 : 0.01;
  return (text) => {
    work.spend(text.length * stepsPerCharacter);
    return (hasFormat?.(text) ?? true) && (pattern?.(text, work) ?? true);
  };
}

/** What the whole value holds, found in one pass. */
interface Survey {
  keys: Set<string>;
  hasDuplicates: boolean;
  /** How many comparisons the library's `uniqueItems` would make. */
  pairs: number;
}

function surveyOf(
  value: unknown,
  survey: Survey = { keys: new Set(), hasDuplicates: false, pairs: 0 },
): Survey {
  if (Array.isArray(value)) {
    survey.pairs += value.length ** 2;
    survey.hasDuplicates ||= new Set(value.map(sortedJson)).size < value.length;
    for (const item of value) surveyOf(item, survey);
  } else if (isObject(value)) {
    for (const [key, child] of Object.entries(value)) {
      survey.keys.add(key);
      surveyOf(child, survey);
    }
  }
  return survey;
}

/** Equal values give equal text. `canonicalJson` will not do: it keeps the order under a key named `properties`. */
function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, child: unknown) =>
    isObject(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child,
  );
}

/** The library compares every item with every other. That is needed only if some array does repeat one. */
function skipIfAllUnique(runnable: Runnable, { hasDuplicates, pairs }: Survey): void {
  runnable.uniqueItems = hasDuplicates;
  if (hasDuplicates) work.spend(pairs / 100);
}

/** Replaces each key pattern with one that lists, as literals, the keys of this value that it matches. */
function spellOutKeys(
  runnable: Runnable,
  keyed: { pattern: Pattern; schema: Runnable | boolean }[],
  { keys }: Survey,
): void {
  const entries = keyed.map(({ pattern, schema }, index) => {
    const matching: string[] = [];
    const others: string[] = [];
    for (const key of keys)
      (pattern(key, work) ? matching : others).push(key.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&"));
    const listed = matching.length <= others.length ? matching : others;
    work.spend((keys.size * listed.length) / 200);
    const anyListed = listed.length > 0 ? `(?:${listed.join("|")})$` : "[]";
    // The group's name keeps two patterns apart, and lets an error be traced to its pattern.
    return [`(?<p${index}>^(?${listed === matching ? "=" : "!"}${anyListed}))`, schema];
  });
  runnable.patternProperties = Object.fromEntries(entries);
}
