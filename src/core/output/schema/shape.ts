import { canonicalJson, isObject } from "../../lib/json.ts";
import { LargeInteger, objectFrom } from "../../lib/json-exact.ts";
import { StepBudget, withinBudget } from "../step-budget.ts";
import { EXPANSION_BUDGET, type Node, own, REFERENCED, type Schema, type TypeName } from "./node.ts";

/** One kind of value that a schema allows, with no reference or combination left. No `type` means any value. */
export interface Option extends Omit<Node, "type" | "$ref" | "allOf" | "anyOf" | "oneOf"> {
  type?: TypeName;
}

/**
 * A schema multiplied out into its options. It says what an answer looks like, and may allow more than the
 * schema does: only the validator decides what is valid.
 */
export interface Shape {
  description?: string;
  options: Option[];
}

/** Stands for a combination with too many options to list. */
export const OPAQUE: Shape = { options: [{}] };

const expansions = new WeakMap<Node, Shape>();
const shapes = new WeakMap<Node, Shape>();

export function newExpansionBudget(): StepBudget {
  return new StepBudget(100_000);
}

export function shapeOf(schema: Schema): Shape {
  if (typeof schema === "boolean") return { options: schema ? [{}] : [] };
  let shape = shapes.get(schema);
  if (!shape) {
    const expanded = withinBudget(() => expand(schema, schema[EXPANSION_BUDGET] ?? newExpansionBudget()));
    shape = expanded ? { ...expanded, options: expanded.options.map(withImpliedType) } : OPAQUE;
    shapes.set(schema, shape);
  }
  return shape;
}

export function allowsNull(schema: Schema): boolean {
  return shapeOf(schema).options.some(({ type }) => type === "null" || type === undefined);
}

export function typeOf(value: unknown): TypeName {
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "number";
  if (value instanceof LargeInteger) return "integer";
  if (Array.isArray(value)) return "array";
  return isObject(value) ? "object" : "null";
}

/** Whether an object's keys are data, as opposed to a list of fields that the author wrote out. */
export function isMap({ properties = {}, additionalProperties, patternProperties }: Option): boolean {
  if (patternProperties) return true;
  if (Object.keys(properties).length === 0) return additionalProperties !== false;
  return isObject(additionalProperties) && Object.keys(additionalProperties).length > 0;
}

function withImpliedType(option: Option): Option {
  if (option.type) return option;
  if (option.properties) return { ...option, type: "object" };
  return option.items || option.prefixItems ? { ...option, type: "array" } : option;
}

function expand(schema: Schema, budget: StepBudget): Shape {
  if (typeof schema === "boolean") return shapeOf(schema);
  const known = expansions.get(schema);
  if (known) return known;

  const { type, $ref, [REFERENCED]: target, allOf = [], anyOf, oneOf, description: _, ...rest } = schema;
  let { description } = schema;
  let options = byType(type, rest);
  for (const part of target === undefined ? allOf : [target, ...allOf]) {
    const shape = expand(part, budget);
    description ??= shape.description;
    options = combine(options, shape.options, budget);
  }
  for (const branches of [anyOf, oneOf]) {
    if (!branches) continue;
    const choices = branches.flatMap((branch) => {
      const shape = expand(branch, budget);
      budget.spend(shape.options.length);
      return shape.options.map((option) => ({
        ...option,
        description: option.description ?? shape.description,
      }));
    });
    options = combine(options, choices, budget);
  }
  const shape = { description, options };
  expansions.set(schema, shape);
  return shape;
}

function byType(type: Node["type"], rest: Option): Option[] {
  const values = rest.enum;
  if (!values) return type ? [type].flat().map((one) => ({ ...rest, type: one })) : [rest];
  const types = new Set(type ? [type].flat() : values.map(typeOf));
  if (types.has("number")) types.delete("integer");
  return [...types]
    .map((one) => ({
      ...rest,
      type: one,
      enum: values.filter((value) => commonType(one, typeOf(value)) === typeOf(value)),
    }))
    .filter((option) => option.enum.length > 0);
}

function commonType(a: TypeName, b: TypeName): TypeName | undefined {
  if (a === b) return a;
  return [a, b].every((type) => type === "integer" || type === "number") ? "integer" : undefined;
}

function combine(left: Option[], right: Option[], budget: StepBudget): Option[] {
  budget.spend(left.length * right.length * 5);
  return left.flatMap((a) => right.flatMap((b) => merge(a, b, budget) ?? []));
}

/** The option that meets both, or undefined if no value can. */
function merge(a: Option, b: Option, budget: StepBudget): Option | undefined {
  const type = a.type && b.type ? commonType(a.type, b.type) : (a.type ?? b.type);
  if (a.type && b.type && !type) return undefined;
  const merged: Option = { ...b, ...a, type, description: a.description ?? b.description };
  if (a.enum && b.enum) {
    budget.spend(a.enum.length + b.enum.length);
    const allowed = new Set(b.enum.map(canonicalJson));
    merged.enum = a.enum.filter((value) => allowed.has(canonicalJson(value)));
    if (merged.enum.length === 0) return undefined;
  }
  if (a.required && b.required) {
    budget.spend(a.required.length + b.required.length);
    merged.required = [...new Set([...a.required, ...b.required])];
  }
  if (a.items !== undefined && b.items !== undefined) merged.items = both(a.items, b.items, budget);
  if (a.properties || b.properties) {
    const names = new Set([...Object.keys(a.properties ?? {}), ...Object.keys(b.properties ?? {})]);
    budget.spend(names.size);
    merged.properties = objectFrom(
      [...names].map((name) => [name, both(slot(a, name), slot(b, name), budget)]),
    );
  }
  return merged;
}

function slot(option: Option, name: string): Schema {
  return (
    own(option.properties, name) ?? (option.patternProperties ? true : (option.additionalProperties ?? true))
  );
}

function both(a: Schema, b: Schema, budget: StepBudget): Schema {
  if (a === true || a === b) return b;
  return b === true ? a : { allOf: [a, b], [EXPANSION_BUDGET]: budget };
}
