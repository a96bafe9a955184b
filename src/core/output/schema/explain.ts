import type { OutputUnit } from "@cfworker/json-schema";
import type { PathSegment } from "../../grounding/path.ts";
import { isObject } from "../../lib/json.ts";
import { alternatives, excerpt, MAX_PROBLEMS, problemAt } from "../problem.ts";
import type { Problem } from "../report.ts";
import {
  LIST_OF_SCHEMAS,
  MAP_OF_SCHEMAS,
  type Node,
  ONE_SCHEMA,
  own,
  REFERENCED,
  type Schema,
} from "./node.ts";
import { sentenceFor, whatIsAllowed } from "./sentences.ts";

/** Turns the library's flat trace, in which each failed subschema follows its parent, into problems. */
export function explain(units: OutputUnit[], root: Schema, value: unknown): Problem[] {
  const problems = new Map<string, Problem>();
  for (const unit of causes(units)) {
    for (const problem of problemsOf(unit, root, value))
      problems.set(`${problem.path} ${problem.message}`, problem);
    if (problems.size >= MAX_PROBLEMS) break;
  }
  if (problems.size === 0) return [problemAt([], "Does not match the schema.", value)];
  return [...problems.values()].slice(0, MAX_PROBLEMS);
}

/** Leaves, of each failed union, the errors of the branch that was meant, or the union's own if none stands out. */
function* causes(units: OutputUnit[]): Generator<OutputUnit> {
  let next = 0;
  for (const [index, unit] of units.entries()) {
    if (index < next) continue;
    if (unit.keyword !== "anyOf" && unit.keyword !== "oneOf") {
      yield unit;
      continue;
    }
    const prefix = `${unit.keywordLocation}/`;
    const branches: OutputUnit[][] = [];
    next = index + 1;
    for (let inner = units[next]; inner?.keywordLocation.startsWith(prefix); inner = units[++next]) {
      const branch = Number.parseInt(inner.keywordLocation.slice(prefix.length), 10);
      branches[branch] ??= [];
      branches[branch].push(inner);
    }
    const meant = matchesSeveral(unit) ? undefined : closestBranch(branches, unit.instanceLocation);
    yield* meant ? causes(meant) : [unit];
  }
}

function matchesSeveral({ keyword, error }: OutputUnit): boolean {
  return keyword === "oneOf" && !error.includes("(0 matches)");
}

function closestBranch(branches: OutputUnit[][], location: string): OutputUnit[] | undefined {
  const isWrongKind = ({ keyword, instanceLocation }: OutputUnit): boolean =>
    instanceLocation === location && (keyword === "type" || keyword === "enum");
  // A wrong enum or const inside an object is most often another branch's tag.
  const distance = (errors: OutputUnit[]): number =>
    errors.length + 1000 * Number(errors.some(({ keyword }) => keyword === "enum"));
  return branches.filter((errors) => !errors.some(isWrongKind)).sort((a, b) => distance(a) - distance(b))[0];
}

function problemsOf(unit: OutputUnit, root: Schema, whole: unknown): Problem[] {
  const node = nodeAt(root, keysOf(unit.keywordLocation).slice(0, -1));
  if (node === undefined || node === true) return [];
  const { path, value } = placeAt(whole, keysOf(unit.instanceLocation));
  if (node === false) return [problemAt(path, "Is not allowed here. Leave it out.", value)];

  if (isObject(value) && (unit.keyword === "required" || unit.keyword === "dependentRequired")) {
    return missingFrom(value, node).map(([name, message]) => problemAt([...path, name], message));
  }
  if (matchesSeveral(unit))
    return [problemAt(path, "Fits several alternatives, and must fit exactly one.", value)];
  if (unit.keyword === "propertyNames") {
    const key = excerpt(unit.error.slice(unit.error.indexOf('"'), unit.error.lastIndexOf('"') + 1), 100);
    return [
      problemAt(path, `The key ${key} must match ${excerpt(JSON.stringify(node.propertyNames), 300)}.`),
    ];
  }
  const message = ["type", "enum", "anyOf", "oneOf"].includes(unit.keyword)
    ? `Must be ${alternatives(whatIsAllowed(node))}.`
    : sentenceFor(unit.keyword, node);
  return message ? [problemAt(path, message, value)] : [];
}

function missingFrom(value: object, { required = [], dependentRequired = {} }: Node): [string, string][] {
  const needs = required.map((name): [string, string] => [name, "Is required, and missing."]);
  for (const [given, names] of Object.entries(dependentRequired)) {
    if (!Object.hasOwn(value, given)) continue;
    for (const name of names) needs.push([name, `Is required when ${given} is given.`]);
  }
  return needs.filter(([name]) => !Object.hasOwn(value, name));
}

function keysOf(location: string): string[] {
  const keys = location.split("/").slice(1);
  return keys.map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"));
}

function placeAt(whole: unknown, keys: string[]): { path: PathSegment[]; value: unknown } {
  let value = whole;
  const path = keys.map((key) => {
    const step = Array.isArray(value) ? Number(key) : key;
    value = Reflect.get(Object(value), step);
    return step;
  });
  return { path, value };
}

/** Undefined inside `contains` and `propertyNames`, whose inner errors would mislead. */
function nodeAt(schema: Schema | undefined, [key, ...rest]: string[]): Schema | undefined {
  if (key === undefined || typeof schema !== "object") return schema;
  if (key === "contains" || key === "propertyNames") return undefined;
  if (key === "$ref") return nodeAt(schema[REFERENCED], rest);
  const single = ONE_SCHEMA.find((keyword) => keyword === key);
  if (single) return nodeAt(schema[single], rest);

  const [name = "", ...further] = rest;
  if (key === "patternProperties") {
    return nodeAt(Object.values(schema[key] ?? {})[Number(/\d+/.exec(name))], further);
  }
  const list = LIST_OF_SCHEMAS.find((keyword) => keyword === key);
  if (list) return nodeAt(schema[list]?.[Number(name)], further);
  const map = MAP_OF_SCHEMAS.find((keyword) => keyword === key);
  return nodeAt(map && own(schema[map], name), further);
}
