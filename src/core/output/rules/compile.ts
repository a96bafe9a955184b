import { ParseError } from "@marcbachmann/cel-js";
import { invalidField, messageOf } from "../../errors.ts";
import { fieldsAt, parsePath } from "../../grounding/path.ts";
import { isObject } from "../../lib/json.ts";
import { overBudget, problemAt } from "../problem.ts";
import type { Problem } from "../report.ts";
import { follow } from "../schema/fields.ts";
import { own, type Schema } from "../schema/node.ts";
import type { Rule } from "../spec.ts";
import { StepBudget } from "../step-budget.ts";
import { environment, RuleRun, toCel, UNKNOWN } from "./environment.ts";
import { type RuleContext, translate } from "./translate.ts";
import { RuleError } from "./translation.ts";

/** For all the rules together, on one value. */
const MAX_STEPS = 300_000;

interface Program {
  rule: Rule;
  evaluate(context: { self: unknown; run: RuleRun }): unknown;
  found: RuleContext["found"];
}

/** Type-checks each rule against the schema. The result lists the rules that a valid value breaks. */
export async function compileRules(rules: Rule[], root: Schema): Promise<(value: unknown) => Problem[]> {
  const programs = rules.map((rule, index) => compileRule(rule, root, `/output/rules/${index}`));
  const sources = programs.flatMap(({ found }, index) =>
    [...found.patterns].map((source) => ({ source, pointer: `/output/rules/${index}/rule` })),
  );
  const patterns =
    sources.length > 0 ? (await import("../pattern/compile.ts")).compilePatterns(sources) : new Map();
  return (value) => {
    const run = new RuleRun(new StepBudget(MAX_STEPS), patterns);
    const self = toCel(value);
    return programs.flatMap((program) => {
      const message = failureOf(program, self, run);
      if (message === undefined) return [];
      const problem = problemWith(program, message, value);
      return run.budget.exhausted ? overBudget(problem) : problem;
    });
  };
}

function compileRule(rule: Rule, root: Schema, pointer: string): Program {
  const place = rule.path === undefined ? [] : follow(root, parsePath(rule.path));
  if (typeof place === "string") throw invalidField(`${pointer}/path`, place);
  const found = { fields: new Set<string>(), patterns: new Set<string>() };
  try {
    const { typed, guarded } = translate(environment.parse(rule.rule).ast, {
      root,
      depth: 0,
      variables: new Map(),
      found,
    });
    const { type, error } = environment.check(typed);
    if (error) throw new RuleError(`The types do not fit (${error.summary}).${hintFor(error.summary)}`);
    if (type !== "bool" && type !== "dyn")
      throw new RuleError(`A rule must be true or false, and this is of type ${type}.`);
    return { rule, found, evaluate: environment.parse(`run.known(${guarded})`) };
  } catch (error) {
    if (error instanceof RuleError) throw invalidField(`${pointer}/rule`, error.message);
    if (!(error instanceof ParseError)) throw error;
    const where = error.range ? ` at character ${error.range.start + 1}` : "";
    throw invalidField(`${pointer}/rule`, `The rule is not valid CEL${where}: ${error.summary}.`);
  }
}

function hintFor(summary: string): string {
  return summary.includes("string - string") ? " For dates, use daysBetween(from, to)." : "";
}

function failureOf({ rule, evaluate }: Program, self: unknown, run: RuleRun): string | undefined {
  let reason = "";
  try {
    if (evaluate({ self, run }) === true) return undefined;
  } catch (error) {
    if (error === UNKNOWN && !run.budget.exhausted) return undefined;
    reason = messageOf(error).split("\n")[0] ?? "";
  }
  if (run.budget.exhausted) reason = "it takes too much work on an answer of this size";
  return reason ? `${rule.message} (This could not be checked: ${reason}.)` : rule.message;
}

/** Shows every field that the rule read, since the fault may lie in any of them. */
function problemWith({ rule, found }: Program, message: string, value: unknown): Problem {
  const names = [...found.fields];
  const path = rule.path === undefined ? names.slice(0, 1) : parsePath(rule.path);
  if (names.length < 2 || !isObject(value)) {
    const values = fieldsAt(value, path).map((field) => field.value ?? null);
    return problemAt(path, message, values.length === 1 ? values[0] : values);
  }
  return problemAt(path, message, Object.fromEntries(names.map((name) => [name, own(value, name) ?? null])));
}
