import type { ValueUse } from "../text.ts";
import { DEFAULT, FILTERS, type Filter, METHODS } from "./filters.ts";
import { testNamed } from "./list-filters.ts";
import type { Names, Use } from "./names.ts";
import { operandUses } from "./operand-uses.ts";
import { COMPARISONS, OPERATORS, slice, TESTS } from "./operators.ts";
import type { Run } from "./run.ts";
import { KEEP_AS_TEXT, type Tag } from "./scan.ts";
import type { Binary, Call, Member, Node } from "./tree.ts";
import { comparisonFor } from "./value-tests.ts";
import { asList, asNumber, asString, isTruthy, itemOf } from "./values.ts";

export type Expression = (run: Run) => unknown;

/** The tag that an expression is in, and the names that it can see. */
export interface Site {
  names: Names;
  tag: Tag;
}

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);

/** Checks an expression and makes it a function. Undefined is an error unless `use` allows it. */
export function compileExpression(
  site: Site,
  node: Node,
  need: ValueUse = "value",
  use: Use = "value",
): Expression {
  const evaluate = compileNode(site, node, need, use);
  return (run) => {
    run.spend(1);
    const value = evaluate(run);
    if (value !== undefined || use !== "value") return value;
    const cure = "Send it, or guard it with | default(...) or is defined.";
    if (node.type === "Identifier")
      run.fail(`The variable "${node.value}" is needed. ${cure}`, "prompt_variable_missing");
    return run.fail(`${pathOf(node)} is undefined. ${cure}`);
  };
}

function pathOf(node: Node): string {
  if (node.type === "Identifier") return node.value;
  if (node.type === "IntegerLiteral" || node.type === "StringLiteral") return JSON.stringify(node.value);
  if (node.type !== "MemberExpression") return "(a value)";
  return pathOf(node.object) + (node.computed ? `[${pathOf(node.property)}]` : `.${pathOf(node.property)}`);
}

function compileNode(site: Site, node: Node, need: ValueUse, use: Use): Expression {
  const compile = (child: Node): Expression => compileExpression(site, child);
  switch (node.type) {
    case "StringLiteral":
    case "IntegerLiteral":
    case "FloatLiteral":
      if (!String(node.value).isWellFormed())
        refuse(site, "escapes half of a surrogate pair. Write the character itself.");
      return () => node.value;
    case "Identifier": {
      const constant = CONSTANTS.get(node.value);
      if (constant !== undefined) return () => constant;
      site.names.read(site.tag, node.value, use, need);
      return (run) => run.lookUp(node.value);
    }
    case "ArrayLiteral":
    case "TupleLiteral": {
      const items = node.value.map(compile);
      return (run) => items.map((item) => item(run));
    }
    case "ObjectLiteral": {
      const entries = [...node.value].map(([key, value]) => [compile(key), compile(value)] as const);
      return (run) =>
        Object.fromEntries(entries.map(([key, value]) => [asString(run, key(run)), value(run)]));
    }
    case "MemberExpression":
      return compileMember(site, node);
    case "BinaryExpression":
      return compileBinary(site, node, need);
    case "UnaryExpression": {
      const argument = compileExpression(
        site,
        node.argument,
        node.operator.value === "not" ? "truth" : "value",
      );
      if (node.operator.value === "not") return (run) => !isTruthy(run, argument(run));
      const sign = node.operator.value === "-" ? -1 : 1;
      return (run) => sign * asNumber(run, argument(run));
    }
    case "Ternary": {
      const yes = compileExpression(site, node.trueExpr, need);
      const test = compileExpression(site, node.condition, "truth");
      const no = compileExpression(site, node.falseExpr, need);
      return (run) => (isTruthy(run, test(run)) ? yes(run) : no(run));
    }
    case "SelectExpression": {
      const [yes, test] = [
        compileExpression(site, node.lhs, need),
        compileExpression(site, node.test, "truth"),
      ];
      return (run) => (isTruthy(run, test(run)) ? yes(run) : "");
    }
    case "TestExpression": {
      const test = find(site, TESTS, "test", node.test);
      const operand = compileExpression(
        site,
        node.operand,
        "value",
        node.test.value.endsWith("defined") ? "tested" : "value",
      );
      return (run) => test(run, operand(run)) !== node.negate;
    }
    case "FilterExpression": {
      const comparison = comparisonFor(node.operand, node.filter);
      if (comparison) return compileNode(site, comparison, need, use);
      const call = node.filter.type === "CallExpression" ? node.filter : { callee: node.filter, args: [] };
      return compileFilter(site, find(site, FILTERS, "filter", call.callee), node.operand, call.args, need);
    }
    case "CallExpression":
      return compileCall(site, node);
    default:
      return refuse(site, "uses a part of Jinja that is not supported. Pass each argument by itself.");
  }
}

function refuse({ names, tag }: Site, problem: string): never {
  return names.refuse(tag, problem);
}

function find<T>(site: Site, table: ReadonlyMap<string, T>, kind: string, node: Node): T {
  const name = pathOf(node);
  return (
    table.get(name) ??
    refuse(site, `uses the unknown ${kind} "${name}". Use one of: ${[...table.keys()].join(", ")}.`)
  );
}

function compileMember(site: Site, { object, property, computed }: Member): Expression {
  const target = compileExpression(site, object, "contents");
  if (property.type === "SliceExpression") {
    if (property.step)
      refuse(site, "has a slice with a step. Leave the step out; | reverse turns a list round.");
    const bound = (node?: Node): Expression => (node ? compileExpression(site, node) : () => null);
    const [start, stop] = [bound(property.start), bound(property.stop)];
    return (run) => slice(run, target(run), start(run), stop(run));
  }
  const key =
    !computed && property.type === "Identifier" ? () => property.value : compileExpression(site, property);
  return (run) => itemOf(run, target(run), key(run));
}

function compileBinary(site: Site, node: Binary, need: ValueUse): Expression {
  const symbol = node.operator.value;
  if (
    COMPARISONS.has(symbol) &&
    node.left.type === "BinaryExpression" &&
    COMPARISONS.has(node.left.operator.value)
  ) {
    refuse(site, "chains comparisons. Write a < b and b < c.");
  }
  const [leftNeed, rightNeed] = operandUses(node, need);
  const left = compileExpression(site, node.left, leftNeed);
  const right = compileExpression(site, node.right, rightNeed);
  const operator = OPERATORS.get(symbol);
  if (operator) return (run) => operator(run, left(run), right(run));
  return (run) => {
    const value = left(run);
    return isTruthy(run, value) === (symbol === "or") ? value : right(run);
  };
}

function compileCall(site: Site, { callee, args }: Call): Expression {
  if (callee.type !== "MemberExpression" || callee.computed) {
    return refuse(
      site,
      `calls ${pathOf(callee)}(), and there are no functions. Pass the result as a variable. ${KEEP_AS_TEXT}`,
    );
  }
  return compileFilter(site, find(site, METHODS, "method", callee.property), callee.object, args, "value");
}

function compileFilter(site: Site, filter: Filter, operand: Node, args: Node[], need: ValueUse): Expression {
  const [name, ...rest] = args;
  if (filter === FILTERS.get("map") && name && name.type !== "KeywordArgumentExpression") {
    return compileMap(site, operand, name, rest);
  }
  const value =
    filter === DEFAULT
      ? compileExpression(site, operand, need, "defaulted")
      : compileExpression(site, operand, filter.needs);
  const bound = compileArguments(site, filter, args);
  return (run) => filter.apply(run, value(run), ...bound.map((argument) => argument?.(run)));
}

/** `map("round", 2)` applies a filter to each item. */
function compileMap(site: Site, operand: Node, name: Node, args: Node[]): Expression {
  if (name.type !== "StringLiteral")
    refuse(site, 'must name the filter to map in quotes, as in map("upper").');
  const filter = find(site, FILTERS, "filter", { type: "Identifier", value: String(name.value) });
  const list = compileExpression(site, operand, "contents");
  if (filter === FILTERS.get("map")) refuse(site, "maps map. Use a loop.");
  const bound = compileArguments(site, filter, args);
  return (run) => {
    const values = bound.map((argument) => argument?.(run));
    return asList(run, list(run)).map((item, index) => {
      const result = filter.apply(run, item, ...values);
      return result === undefined ? run.fail(`Item ${index + 1} has no ${name.value}.`) : result;
    });
  };
}

function compileArguments(site: Site, filter: Filter, args: Node[]): (Expression | undefined)[] {
  return bindArguments(site, filter, args).map((node) => node && compileExpression(site, node));
}

/** One entry for each of the filter's parameters. */
function bindArguments(site: Site, filter: Filter, args: Node[]): (Node | undefined)[] {
  if (filter.parameters.includes("...")) return args;
  const names = filter.parameters.map((parameter) => parameter.replace("?", ""));
  const given = new Map(
    args.map((node, index) =>
      node.type === "KeywordArgumentExpression" ? [node.key.value, node.value] : [names[index], node],
    ),
  );
  const fits =
    given.size === args.length &&
    [...given.keys()].every((name) => name !== undefined && names.includes(name)) &&
    filter.parameters.every((parameter) => parameter.endsWith("?") || given.has(parameter));
  if (!fits)
    refuse(
      site,
      `has the wrong arguments. Give ${names.length > 0 ? `(${filter.parameters.join(", ")})` : "none"}.`,
    );

  const test = given.get("test");
  if (test?.type === "StringLiteral" && !testNamed(String(test.value))) find(site, TESTS, "test", test);
  if (test?.type === "StringLiteral" && TESTS.has(String(test.value)) === given.has("value")) {
    refuse(
      site,
      'has the wrong arguments. A comparison such as "eq" takes a value, and other tests take none.',
    );
  }
  return names.map((name) => given.get(name));
}
