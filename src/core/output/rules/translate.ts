import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../errors.ts";
import { EACH, type PathSegment } from "../../grounding/path.ts";
import { noSuchField, optionsOf, stepInto } from "../schema/fields.ts";
import type { Schema } from "../schema/node.ts";
import { environment, STAND_INS } from "./environment.ts";
import { binary } from "./operators.ts";
import { compose, guard, RuleError, type Translation } from "./translation.ts";

export interface RuleContext {
  root: Schema;
  depth: number;
  /** Loop variables. */
  variables: ReadonlyMap<string, Translation>;
  /** Collects the top-level fields that the rule reads, and its patterns. */
  found: { fields: Set<string>; patterns: Set<string> };
}

const LOOPS = ["all", "exists", "exists_one", "filter", "map"];
/** On these a null counts as empty text, so that `size(note) > 0` asks for a note. */
const BLANK_IF_NULL = ["size", "trim", "lowerAscii", "upperAscii", "split"];
const FUNCTIONS = [
  ...BLANK_IF_NULL,
  ...["contains", "startsWith", "endsWith", "indexOf", "substring", "int", "double", "string", "dyn"],
  ...["sum", "abs", "round"],
  ...["daysBetween", "timestamp", "duration", "getFullYear", "getMonth", "getDate", "getDayOfWeek"],
];

const MAX_DEPTH = 50;

export function translate(node: ASTNode, outer: RuleContext): Translation {
  if (outer.depth >= MAX_DEPTH)
    throw new RuleError(`The rule is over ${MAX_DEPTH} operations deep. Split it.`);
  const context = { ...outer, depth: outer.depth + 1 };
  const inner = (child: ASTNode): Translation => translate(child, context);
  switch (node.op) {
    case "value": {
      const literal = node.input.slice(node.start, node.end);
      return { typed: node.args === null ? STAND_INS.dyn : literal, guarded: literal };
    }
    case "id":
      return context.variables.get(node.args) ?? topLevel(node.args, context);
    case ".":
      return member(inner(node.args[0]), node.args[1], context);
    case "[]":
      return indexed(inner(node.args[0]), node.args[1], context);
    case "list":
      return compose(node.args.map(inner), "", (items) => `[${items.join(", ")}]`);
    case "map": {
      // A computed key would let a type contain itself twice, and the checker's work double with each step.
      if (node.args.some(([key]) => key.op !== "value"))
        throw new RuleError("A map's keys must be written out.");
      const entry = (pair: ASTNode[]): Translation =>
        compose(pair.map(inner), "", (parts) => parts.join(": "));
      return compose(node.args.map(entry), "", (entries) => `{${entries.join(", ")}}`);
    }
    case "call":
      return call(node.args[0], node.args[1], context, false);
    case "rcall":
      return call(node.args[0], [node.args[1], ...node.args[2]], context, true);
    case "!_":
    case "-_":
      return compose([inner(node.args)], "run.known", ([operand]) => `(${node.op[0]}${operand})`);
    case "?:": {
      const parts = [guard("run.known", inner(node.args[0])), inner(node.args[1]), inner(node.args[2])];
      return compose(parts, "", ([condition, yes, no]) => `(${condition} ? ${yes} : ${no})`);
    }
    case ".?":
    case "[?]":
      throw new RuleError("Use a plain dot: a field that is absent is null.");
    default:
      return binary(node.op, node.args, [inner(node.args[0]), inner(node.args[1])]);
  }
}

function isText(node: ASTNode | undefined): boolean {
  return node?.op === "value" && typeof node.args === "string";
}

function topLevel(name: string, context: RuleContext): Translation {
  const self = place("self", [context.root]);
  const isOwnField = optionsOf([context.root]).some(({ properties = {} }) => Object.hasOwn(properties, name));
  return name === "self" && !isOwnField ? self : member(self, name, context);
}

function member(parent: Translation, name: string, context: RuleContext): Translation {
  const key = JSON.stringify(name);
  const guarded = `field(${parent.guarded}, ${key})`;
  if (!parent.schemas) return { typed: `${parent.typed}[${key}]`, guarded };
  const schemas = stepInto(parent.schemas, name);
  if (schemas.length === 0) throw new RuleError(noSuchField(parent.schemas, name));
  if (parent.guarded === "self") context.found.fields.add(name);
  return reachedBy(parent.typed, place(guarded, schemas));
}

function indexed(parent: Translation, keyNode: ASTNode, context: RuleContext): Translation {
  const literal = keyNode.op === "value" ? keyNode.args : undefined;
  if (typeof literal === "string") return member(parent, literal, context);
  const key = translate(keyNode, context);
  const guarded = `field(${parent.guarded}, ${key.guarded})`;
  const step: PathSegment = typeof literal === "bigint" ? Number(literal) : EACH;
  const schemas = parent.schemas ? stepInto(parent.schemas, step) : [];
  const access = `${parent.typed}[${key.typed}]`;
  if (schemas.length === 0) return { typed: access, guarded };
  return reachedBy(access, place(guarded, schemas));
}

/** Has the item's type, and still puts the expression that leads to it before the checker. */
function reachedBy(route: string, item: Translation): Translation {
  return route === STAND_INS.map ? item : { ...item, typed: `[${item.typed}][size([${route}])]` };
}

function place(guarded: string, schemas: Schema[]): Translation {
  const typed = standIn(schemas, true);
  return { typed, guarded: typed === STAND_INS.int ? `whole(${guarded})` : guarded, schemas };
}

function standIn(schemas: Schema[], withItems: boolean): string {
  const types = new Set(optionsOf(schemas).map(({ type }) => type));
  types.delete("null");
  if (types.has("number")) types.delete("integer");
  const [type] = types;
  if (types.size !== 1 || type === undefined || type === "null") return STAND_INS.dyn;
  if (type === "array") return `[${withItems ? standIn(stepInto(schemas, EACH), false) : STAND_INS.dyn}]`;
  const { string, int: integer, double: number, bool: boolean, map: object } = STAND_INS;
  return { string, integer, number, boolean, object }[type];
}

function call(name: string, nodes: ASTNode[], context: RuleContext, isMethod: boolean): Translation {
  if (isMethod && LOOPS.includes(name)) return loop(name, nodes, context);
  const operands = nodes.map((node) => translate(node, context));
  const last = nodes.at(-1);

  if (name === "has") return compose(operands, "dyn", ([operand]) => `(dyn(${operand}) != null)`);
  if ((name === "matches" || name === "duration") && !isText(last)) {
    throw new RuleError(`${name}() takes its argument as text in quotes.`);
  }
  if (name === "matches") {
    context.found.patterns.add(String(last?.args));
    return onRun(compose(operands, "run.known", (sources) => `search(${sources.join(", ")})`));
  }
  // A time zone argument would build a formatter for each call, at a cost that is not counted.
  if (!FUNCTIONS.includes(name) || (name.startsWith("get") && nodes.length > 1)) {
    throw new RuleError(
      `A rule cannot call ${name}() here. It has ${[...FUNCTIONS, "has", "matches", ...LOOPS].join(", ")}.`,
    );
  }
  const whole = compose(operands, BLANK_IF_NULL.includes(name) ? "run.orBlank" : "run.known", (sources) =>
    isMethod
      ? `${sources[0]}.${name}(${sources.slice(1).join(", ")})`
      : `${name === "timestamp" ? "instant" : name}(${sources.join(", ")})`,
  );
  if (nodes.every(isText)) assertReadable(name, whole.typed);
  return name === "sum" ? guard("rounded", onRun(whole)) : whole;
}

/** Makes a call a method of `run`, for a function that spends steps. */
function onRun({ typed, guarded }: Translation): Translation {
  return { typed, guarded: `run.${guarded}` };
}

/** `duration("30d")` would otherwise break every answer, at the price of its repairs. */
function assertReadable(name: string, source: string): void {
  try {
    environment.evaluate(source);
  } catch (error) {
    const [reason] = messageOf(error).split("\n");
    const hint =
      name === "duration"
        ? ' The largest unit is the hour, as in "720h". For days, use daysBetween(from, to).'
        : "";
    throw new RuleError(`${name}() cannot take that text (${reason}).${hint}`);
  }
}

function loop(name: string, [rangeNode, variable, ...body]: ASTNode[], context: RuleContext): Translation {
  if (!rangeNode || variable?.op !== "id") throw new RuleError(`Write it as items.${name}(item, ...).`);
  const range = translate(rangeNode, context);
  // The prefix keeps an author's variable from hiding one of ours.
  const bound = `v_${variable.args}`;
  const lists =
    range.schemas && optionsOf(range.schemas).some(({ type }) => type === "array") ? range.schemas : [];
  const item = lists.length > 0 ? place(bound, stepInto(lists, EACH)) : { typed: bound, guarded: bound };
  const inside = { ...context, variables: new Map(context.variables).set(variable.args, item) };

  const parts = body.map((node, index) => {
    const part = translate(node, inside);
    if (name === "map" && index === body.length - 1) return part;
    return guard(name === "all" ? "" : "holds", guard("run.known", part));
  });
  const cost = Math.ceil(
    parts.reduce((length, part) => length + part.guarded.replaceAll("run.", "").length, 0) / 40,
  );
  const ranged = { typed: range.typed, guarded: `run.each(${range.guarded}, ${cost})` };
  const whole = compose(
    [ranged, ...parts],
    "",
    ([over, ...rest]) => `${over}.${name}(${bound}, ${rest.join(", ")})`,
  );
  return name === "filter" && lists.length > 0 ? { ...whole, schemas: lists } : whole;
}
