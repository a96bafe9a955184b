import type { PathSegment } from "../../grounding/path.ts";
import { alternatives, excerpt, MAX_PROBLEMS, problemAt } from "../problem.ts";
import type { Problem } from "../report.ts";
import type { Failure, Located } from "./keywords.ts";
import type { Node } from "./node.ts";
import { sentenceFor, whatIsAllowed } from "./sentences.ts";

/** Turns the validator's failures into a short list of problems that a model can act on. */
export function explain(failures: Failure[]): Problem[] {
  const problems = new Map<string, Problem>();
  for (const failure of causes(failures)) {
    for (const problem of problemsOf(failure)) problems.set(`${problem.path} ${problem.message}`, problem);
    if (problems.size >= MAX_PROBLEMS) break;
  }
  return [...problems.values()].slice(0, MAX_PROBLEMS);
}

/** Replaces each failed union with the failures of the branch that the model most likely meant, if there is one. */
function* causes(failures: Failure[]): Generator<Failure> {
  for (const failure of failures) {
    const meant = failure.branches && closestBranch(failure.branches, failure.at);
    yield* meant ? causes(meant) : [failure];
  }
}

function closestBranch(branches: Failure[][], union: Located): Failure[] | undefined {
  const isWrongKind = ({ keyword, at }: Failure): boolean =>
    at === union && (keyword === "type" || keyword === "enum");
  // A wrong enum or const inside an object is most often another branch's tag.
  const distance = (all: Failure[]): number =>
    all.length + 1000 * Number(all.some(({ keyword }) => keyword === "enum"));
  return branches
    .map((failures) => ({ failures, all: withNested(failures) }))
    .filter(({ all }) => !all.some(isWrongKind))
    .sort((a, b) => distance(a.all) - distance(b.all))[0]?.failures;
}

function withNested(failures: Failure[], all: Failure[] = []): Failure[] {
  for (const failure of failures) {
    all.push(failure);
    for (const branch of failure.branches ?? []) withNested(branch, all);
  }
  return all;
}

function problemsOf({ keyword, node, at, key }: Failure): Problem[] {
  const path = pathTo(at);
  if (keyword === "required" || keyword === "dependentRequired") {
    return missingFrom(Object(at.value), node).map(([name, message]) => problemAt([...path, name], message));
  }
  if (keyword === "propertyNames") {
    const rule = excerpt(JSON.stringify(node.propertyNames), 300);
    return [problemAt(path, `The key ${excerpt(`"${key}"`, 100)} must match ${rule}.`)];
  }
  const message = sentenceFor(keyword, node) ?? `Must be ${alternatives(whatIsAllowed(node))}.`;
  return [problemAt(path, message, at.value)];
}

function missingFrom(value: object, { required = [], dependentRequired = {} }: Node): [string, string][] {
  const needs = required.map((name): [string, string] => [name, "Is required, and missing."]);
  for (const [given, names] of Object.entries(dependentRequired)) {
    if (!Object.hasOwn(value, given)) continue;
    for (const name of names) needs.push([name, `Is required when ${given} is given.`]);
  }
  return needs.filter(([name]) => !Object.hasOwn(value, name));
}

function pathTo({ parent, key }: Located): PathSegment[] {
  return parent && key !== undefined ? [...pathTo(parent), key] : [];
}
