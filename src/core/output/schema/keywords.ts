// Applies a schema in normal form to a value. Validator libraries match patterns with the backtracking RegExp
// and cannot be stopped part-way, so the walk is ours. The library checks formats and `multipleOf`.

import { ucs2length, validate } from "@cfworker/json-schema";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { isNumeric, type LargeInteger } from "../../lib/json-exact.ts";
import type { Pattern } from "../pattern/compile.ts";
import type { StepBudget } from "../step-budget.ts";
import { hasFormat } from "./formats.ts";
import { type Node, REFERENCED, type Schema } from "./node.ts";
import { typeOf } from "./shape.ts";

export interface Validation {
  budget: StepBudget;
  patterns: ReadonlyMap<string, Pattern>;
  /** Whether to leave an object or array at its first invalid member. */
  stopEarly: boolean;
}

/** A value inside the answer, with links to its parents, from which its path is built. */
export interface Located {
  value: unknown;
  key?: string | number;
  parent?: Located;
}

export interface Failure {
  /** `"false"` is the schema that allows nothing, and `"severalOf"` a `oneOf` that matched more than once. */
  keyword: (keyof Node & string) | "false" | "severalOf";
  node: Node;
  at: Located;
  /** For a union that nothing matched, the failures of each branch. */
  branches?: Failure[][];
  /** For `propertyNames`, the key that was refused. */
  key?: string;
}

/** The keys or indexes that some subschema has checked, which `unevaluated…` keywords then skip. */
type Evaluated = Set<string | number>;

/** One node being applied to one value. */
interface Visit {
  node: Node;
  at: Located;
  run: Validation;
  failures: Failure[];
  evaluated: Evaluated | undefined;
}

/** Throws when the budget runs out, so that `not` or a union never takes that for a mismatch. */
export function failuresOf(node: Schema, at: Located, run: Validation, outer?: Evaluated): Failure[] {
  run.budget.spend(1);
  if (typeof node === "boolean") return node ? [] : [{ keyword: "false", node: {}, at }];
  const tracks = outer || node.unevaluatedProperties !== undefined || node.unevaluatedItems !== undefined;
  const visit: Visit = { node, at, run, failures: [], evaluated: tracks ? new Set() : undefined };
  const { value } = at;

  if (node[REFERENCED] !== undefined) applyHere(visit, node[REFERENCED]);
  if (node.type && !hasType(value, node.type)) fail(visit, "type");
  if (node.enum && !membersOf(node.enum).has(sortedJson(value, run))) fail(visit, "enum");
  checkCombinations(visit);
  if (typeof value === "string") checkString(visit, value);
  else if (isNumeric(value)) checkNumber(visit, value);
  else if (Array.isArray(value)) checkArray(visit, value);
  else if (isObject(value)) checkObject(visit, value);

  if (outer && visit.failures.length === 0) for (const key of visit.evaluated ?? []) outer.add(key);
  return visit.failures;
}

function fail({ node, at, failures }: Visit, keyword: Failure["keyword"], more?: Partial<Failure>): void {
  failures.push({ keyword, node, at, ...more });
}

function applyHere({ at, run, failures, evaluated }: Visit, schema: Schema): void {
  for (const failure of failuresOf(schema, at, run, evaluated)) failures.push(failure);
}

/** Applies a schema to a property or an item. Returns false if the remaining ones should be skipped. */
function applyToMember(visit: Visit, schema: Schema, key: string | number, value: unknown): boolean {
  const found = failuresOf(schema, { value, key, parent: visit.at }, visit.run);
  for (const failure of found) visit.failures.push(failure);
  visit.evaluated?.add(key);
  return found.length === 0 || !visit.run.stopEarly;
}

function matches(schema: Schema, value: unknown, run: Validation, evaluated?: Evaluated): boolean {
  return failuresOf(schema, { value }, { ...run, stopEarly: true }, evaluated).length === 0;
}

function hasType(value: unknown, allowed: string | string[]): boolean {
  if (Array.isArray(allowed)) return allowed.some((type) => hasType(value, type));
  return allowed === "number" ? isNumeric(value) : allowed === typeOf(value);
}

function checkCombinations(visit: Visit): void {
  const { node, at, run, evaluated } = visit;
  if (node.not !== undefined && matches(node.not, at.value, run)) fail(visit, "not");
  if (node.anyOf) checkUnion(visit, "anyOf", node.anyOf);
  for (const part of node.allOf ?? []) applyHere(visit, part);
  if (node.oneOf) checkUnion(visit, "oneOf", node.oneOf);
  if (node.if === undefined) return;
  applyHere(visit, (matches(node.if, at.value, run, evaluated) ? node.then : node.else) ?? true);
}

function checkUnion(visit: Visit, keyword: "anyOf" | "oneOf", schemas: Schema[]): void {
  const branches = schemas.map((schema) => failuresOf(schema, visit.at, visit.run, visit.evaluated));
  const matched = branches.filter((failures) => failures.length === 0).length;
  if (matched === 0) fail(visit, keyword, { branches });
  else if (matched > 1 && keyword === "oneOf") fail(visit, "severalOf");
}

function checkNumber(visit: Visit, number: number | LargeInteger): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = visit.node;
  const value = number.valueOf();
  if (minimum !== undefined && value < minimum.valueOf()) fail(visit, "minimum");
  if (maximum !== undefined && value > maximum.valueOf()) fail(visit, "maximum");
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum.valueOf()) fail(visit, "exclusiveMinimum");
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum.valueOf()) fail(visit, "exclusiveMaximum");
  if (multipleOf === undefined) return;
  if (typeof value === "bigint") visit.run.budget.spend(String(number).length);
  if (!isMultiple(value, multipleOf.valueOf())) fail(visit, "multipleOf");
}

function isMultiple(value: number | bigint, factor: number | bigint): boolean {
  const isWhole = [value, factor].every((part) => typeof part === "bigint" || Number.isSafeInteger(part));
  if (isWhole) return BigInt(value) % BigInt(factor) === 0n;
  return validate(Number(value), { multipleOf: Number(factor) }, "2020-12", {}).valid;
}

function checkString(visit: Visit, text: string): void {
  const { minLength = 0, maxLength = Infinity, format = "", pattern } = visit.node;
  const hasBounds = minLength > 0 || maxLength < Infinity;
  if (!hasBounds && !format && !pattern) return;
  // The library's `regex` check compiles the text.
  visit.run.budget.spend(text.length * (format === "regex" ? 10 : format.startsWith("idn-") ? 1 : 0.01));
  const length = hasBounds ? ucs2length(text) : 0;
  if (length < minLength) fail(visit, "minLength");
  if (length > maxLength) fail(visit, "maxLength");
  if (!hasFormat(text, format)) fail(visit, "format");
  else if (pattern && !matchesPattern(pattern, text, visit.run)) fail(visit, "pattern");
}

function matchesPattern(source: string, text: string, { patterns, budget }: Validation): boolean {
  return patterns.get(source)?.(text, budget) === true;
}

function checkArray(visit: Visit, list: unknown[]): void {
  const { node, run, evaluated } = visit;
  if (list.length > (node.maxItems ?? Infinity)) fail(visit, "maxItems");
  if (list.length < (node.minItems ?? 0)) fail(visit, "minItems");
  for (const [index, item] of list.entries()) {
    const schema = node.prefixItems?.[index] ?? node.items;
    if (schema === undefined) break;
    if (!applyToMember(visit, schema, index, item)) return;
  }
  const { contains, minContains = 1, maxContains = Infinity, unevaluatedItems } = node;
  if (contains !== undefined) {
    const found = [...list.keys()].filter((index) => matches(contains, list[index], run));
    for (const index of found) evaluated?.add(index);
    if (found.length < minContains || found.length > maxContains) fail(visit, "contains");
  }
  if (unevaluatedItems !== undefined) {
    run.budget.spend(list.length / 10);
    list.every((item, index) => evaluated?.has(index) || applyToMember(visit, unevaluatedItems, index, item));
  }
  if (node.uniqueItems && new Set(list.map((item) => sortedJson(item, run))).size < list.length) {
    fail(visit, "uniqueItems");
  }
}

/** Listing a small object's keys is covered by the step that each subschema costs. */
const FREE_LISTING_STEPS = 16;

function checkObject(visit: Visit, object: JsonObject): void {
  const { node, run, evaluated } = visit;
  const { propertyNames, unevaluatedProperties, required = [] } = node;
  const keys = Object.keys(object);
  const listingSteps = keys.reduce((sum, key) => sum + 0.5 + key.length / 100, 0);
  run.budget.spend(Math.max(0, listingSteps - FREE_LISTING_STEPS));
  const has = (name: string): boolean => {
    run.budget.spend(0.1);
    return Object.hasOwn(object, name);
  };

  if (!required.every(has)) fail(visit, "required");
  if (keys.length < (node.minProperties ?? 0)) fail(visit, "minProperties");
  if (keys.length > (node.maxProperties ?? Infinity)) fail(visit, "maxProperties");
  if (propertyNames !== undefined) {
    for (const key of keys) if (!matches(propertyNames, key, run)) fail(visit, "propertyNames", { key });
  }
  const entriesOf = <Value>(map: Record<string, Value> = {}): [string, Value][] => {
    const entries = Object.entries(map);
    // Listing a map takes time even when its first entry ends the check.
    run.budget.spend(entries.length / 10);
    return entries;
  };
  if (entriesOf(node.dependentRequired).some(([key, names]) => has(key) && !names.every(has))) {
    fail(visit, "dependentRequired");
  }
  for (const [key, schema] of entriesOf(node.dependentSchemas)) {
    if (has(key)) applyHere(visit, schema);
  }

  const apply = (schema: Schema, key: string): boolean => applyToMember(visit, schema, key, object[key]);
  const { properties = {}, patternProperties = {}, additionalProperties } = node;
  // In the schema's order, so that a union's tag can rule a branch out before anything is read below it.
  for (const [key, schema] of entriesOf(properties)) if (has(key) && !apply(schema, key)) return;
  const additional = new Set(keys.filter((key) => !Object.hasOwn(properties, key)));
  for (const [source, schema] of entriesOf(patternProperties)) {
    for (const key of keys.filter((name) => matchesPattern(source, name, run))) {
      additional.delete(key);
      if (!apply(schema, key)) return;
    }
  }
  if (additionalProperties !== undefined) [...additional].every((key) => apply(additionalProperties, key));
  else if (unevaluatedProperties !== undefined) {
    keys.every((key) => evaluated?.has(key) || apply(unevaluatedProperties, key));
  }
}

const enumMembers = new WeakMap<unknown[], Set<string>>();

function membersOf(values: unknown[]): Set<string> {
  const members = enumMembers.get(values) ?? new Set(values.map((value) => sortedJson(value)));
  enumMembers.set(values, members);
  return members;
}

/** Equal values give equal text. `canonicalJson` will not do: it keeps the order under a key named `properties`. */
function sortedJson(value: unknown, run?: Validation): string {
  if (!Array.isArray(value) && !isObject(value)) {
    run?.budget.spend(0.1 + (typeof value === "number" ? 0 : String(value).length / 500));
    return JSON.stringify(value);
  }
  run?.budget.spend(0.5);
  if (Array.isArray(value)) return `[${value.map((item) => sortedJson(item, run))}]`;
  const entries = Object.entries(value).map(
    ([key, child]) => `${sortedJson(key, run)}:${sortedJson(child, run)}`,
  );
  return `{${entries.sort()}}`;
}
