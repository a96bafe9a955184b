import { z } from "zod";
import { isNumeric, type LargeInteger, objectFrom } from "../../lib/json-exact.ts";
import type { StepBudget } from "../step-budget.ts";

export const TypeName = z.enum(["string", "number", "integer", "boolean", "object", "array", "null"], {
  error: 'A type is "string", "number", "integer", "boolean", "object", "array" or "null".',
});
export type TypeName = z.infer<typeof TypeName>;

const text = z.string("Expected a string.");
const number = z.custom<number | LargeInteger>(isNumeric, { error: "Expected a number.", abort: true });
const count = z.int("Expected a whole number.").min(0, "Expected a number of 0 or more.");
const names = z.array(text, 'Expected a list of property names, as in "required": ["name"], on the object.');

/** The keywords whose value is not a schema, as draft 2020-12 has them. */
export const Constraints = z
  .object({
    type: z.union([TypeName, z.array(TypeName).min(1)], {
      error:
        'A type is "string", "number", "integer", "boolean", "object", "array" or "null", or a list of them.',
    }),
    title: text,
    description: text,
    enum: z.array(z.unknown(), "Expected a list of values.").min(1, "An enum needs at least one value."),
    default: z.unknown(),
    examples: z.unknown(),
    format: text,
    pattern: text,
    minLength: count,
    maxLength: count,
    minimum: number,
    maximum: number,
    exclusiveMinimum: number,
    exclusiveMaximum: number,
    multipleOf: number.refine((value) => value.valueOf() > 0, "Expected a number above 0."),
    minItems: count,
    maxItems: count,
    uniqueItems: z.boolean("Expected true or false."),
    minContains: count,
    maxContains: count,
    required: names,
    minProperties: count,
    maxProperties: count,
    dependentRequired: z.custom<Record<string, string[]>>(
      (value) => z.record(text, names).safeParse(value).success,
      "Expected a map from a property's name to the names that it requires.",
    ),
  })
  .partial();

export const ONE_SCHEMA = [
  "items",
  "contains",
  "unevaluatedItems",
  "propertyNames",
  "additionalProperties",
  "unevaluatedProperties",
  "not",
  "if",
  "then",
  "else",
] as const;
export const LIST_OF_SCHEMAS = ["prefixItems", "allOf", "anyOf", "oneOf"] as const;
export const MAP_OF_SCHEMAS = ["properties", "patternProperties", "dependentSchemas"] as const;

/** Where the caller wrote a node, as a JSON Pointer. Symbols stay out of the JSON that the model is shown. */
export const SOURCE = Symbol("source");
/** What a node's `$ref` points to. */
export const REFERENCED = Symbol("target");
/** The steps left for expanding `allOf` and unions into options. One schema's nodes share it, to bound memory. */
export const EXPANSION_BUDGET = Symbol("allowance");

type Children<Child> = { [Key in (typeof ONE_SCHEMA)[number]]?: Child } & {
  [Key in (typeof LIST_OF_SCHEMAS)[number]]?: Child[];
} & { [Key in (typeof MAP_OF_SCHEMAS)[number]]?: Record<string, Child> };

/** A schema in normal form: checked, in draft 2020-12's spelling, with `const` and `nullable` written out. */
export interface Node extends z.infer<typeof Constraints>, Children<Schema> {
  $ref?: string;
  [REFERENCED]?: Schema;
  [SOURCE]?: string;
  [EXPANSION_BUDGET]?: StepBudget;
}
export type Schema = Node | boolean;

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return objectFrom(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
