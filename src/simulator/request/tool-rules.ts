import { z } from "zod";
import type { JsonObject } from "../../core/lib/json.ts";
import { isNumeric } from "../../core/lib/json-exact.ts";
import { invalid } from "../failure.ts";

const PROPERTY_KEY = /^[a-zA-Z0-9_.-]{1,64}$/;

const isDistinct = (items: unknown[]): boolean => new Set(items).size === items.length;
const TypeName = z.enum(["string", "number", "integer", "boolean", "object", "array", "null"]);
const Names = z.array(z.string()).refine(isDistinct);
const Schema: z.ZodType = z.lazy(() => z.union([z.boolean(), Keywords]));

function each(keywords: string, type: z.ZodType): Record<string, z.ZodType> {
  return Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, type.optional()]));
}

/** The meta-schema of draft 2020-12. Like it, this lets unknown keywords through. */
const Keywords = z.looseObject({
  ...each("type", z.union([TypeName, z.array(TypeName).min(1).refine(isDistinct)])),
  ...each("$id", z.string().regex(/^[^#]*#?$/)),
  ...each("$anchor $dynamicAnchor", z.string().regex(/^[A-Za-z_][\w.-]*$/)),
  ...each(
    "$ref $schema $comment title description format pattern contentEncoding contentMediaType",
    z.string(),
  ),
  ...each("deprecated readOnly writeOnly uniqueItems", z.boolean()),
  ...each("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", z.custom(isNumeric)),
  ...each(
    "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
    z.int().min(0),
  ),
  ...each("enum examples", z.array(z.unknown())),
  ...each("required", Names),
  ...each("dependentRequired", z.record(z.string(), Names)),
  ...each("items contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties", Schema),
  ...each("not if then else contentSchema", Schema),
  ...each("allOf anyOf oneOf prefixItems", z.array(Schema).min(1)),
  ...each("properties patternProperties dependentSchemas $defs definitions", z.record(z.string(), Schema)),
  ...each("dependencies", z.record(z.string(), z.union([Names, Schema]))),
});

/** The rules for every tool's schema. A strict tool also has those of `schema-rules.ts`. */
export function checkToolSchema(schema: JsonObject, at: string): void {
  if (schema.oneOf || schema.allOf || schema.anyOf) {
    throw invalid(`${at}: does not support oneOf, allOf, or anyOf at the top level`);
  }
  if (!Keywords.safeParse(schema).success) {
    throw invalid(`${at}: JSON schema is invalid. It must match JSON Schema draft 2020-12`);
  }
  if (!Object.keys(schema.properties ?? {}).every((key) => PROPERTY_KEY.test(key))) {
    throw invalid(`${at}.properties: Property keys should match pattern '${PROPERTY_KEY.source}'`);
  }
}
