import { isObject, type JsonObject } from "../../lib/json.ts";
import { objectFrom } from "../../lib/json-exact.ts";
import { StepBudget, withinBudget } from "../step-budget.ts";
import { own, type Schema } from "./node.ts";
import { allowsNull, type Option, shapeOf } from "./shape.ts";

const MAX_STEPS = 400_000;

type Nulls = "forbidden" | "all";

/**
 * Undoes what the provider does to a value: it writes null for an optional field that it would have left
 * out, and older models change the case of an enum member. With `nulls: "all"`, an optional field loses its
 * null even where the field allows one. Undefined if that would take too long.
 */
export function restore(value: unknown, schema: Schema, nulls: Nulls): unknown {
  return withinBudget(() => undo(value, schema, nulls, new StepBudget(MAX_STEPS)));
}

function undo(value: unknown, schema: Schema, nulls: Nulls, budget: StepBudget): unknown {
  const { options } = shapeOf(schema);
  budget.spend(options.length / 10);
  if (typeof value === "string") return inEnumCase(value, options, budget);
  if (Array.isArray(value)) {
    const arrays = options.filter(({ type }) => type === "array");
    const { prefixItems = [], items = true } = arrays[0] ?? {};
    const item = arrays.length > 1 ? { anyOf: arrays.map((option) => option.items ?? true) } : items;
    return value.map((entry, index) => undo(entry, prefixItems[index] ?? item, nulls, budget));
  }
  if (!isObject(value)) return value;

  const option = likeliest(value, options, budget);
  if (!option) return value;
  const entries: [string, unknown][] = [];
  for (const [name, entry] of Object.entries(value)) {
    const declared = own(option.properties, name);
    const standsForAbsent =
      entry === null &&
      declared !== undefined &&
      (nulls === "all" || !allowsNull(declared)) &&
      !option.required?.includes(name);
    if (!standsForAbsent)
      entries.push([name, undo(entry, declared ?? option.additionalProperties ?? true, nulls, budget)]);
  }
  return objectFrom(entries);
}

/** The one member that differs only in case. Anything that is allowed as written, or ambiguous, stays. */
function inEnumCase(text: string, options: Option[], budget: StepBudget): unknown {
  const strings = options.filter(({ type }) => type === "string" || type === undefined);
  const size = strings.reduce((sum, option) => sum + (option.enum?.length ?? 0), options.length);
  budget.spend(size / 200);
  if (strings.some((option) => !option.enum || option.enum.includes(text))) return text;
  budget.spend(size / 10);
  const lower = text.toLowerCase();
  const members = strings.flatMap((option) => option.enum);
  const matches = new Set(members.filter((member) => String(member).toLowerCase() === lower));
  return matches.size === 1 ? [...matches][0] : text;
}

/** Of a union's objects, the one that the value's keys and tags contradict least. */
function likeliest(value: JsonObject, options: Option[], budget: StepBudget): Option | undefined {
  const objects = options.filter(({ type }) => type === "object");
  if (objects.length < 2) return objects[0];
  const misses = objects.map((option) => countMisses(value, option, budget));
  return objects[misses.indexOf(Math.min(...misses))];
}

function countMisses(value: JsonObject, { properties, required = [] }: Option, budget: StepBudget): number {
  const entries = Object.entries(value);
  budget.spend(0.5 + (entries.length + required.length) / 3);
  const missing = required.filter((name) => !Object.hasOwn(value, name));
  const wrong = entries.filter(([name, entry]) => {
    const declared = own(properties, name);
    if (declared === undefined) return true;
    if (entry === null) return required.includes(name) && !allowsNull(declared);
    const { options } = shapeOf(declared);
    const tag = typeof entry === "string" ? inEnumCase(entry, options, budget) : entry;
    return !options.some((option) => option.type !== "null" && (!option.enum || option.enum.includes(tag)));
  });
  return missing.length + wrong.length;
}
