import { isObject, type JsonObject } from "../lib/json.ts";
import { branchesOf } from "../output/schema/branches.ts";
import type { PathSegment } from "./path.ts";

/** Whether the schema offers `value` at `path` as an `enum` or `const`: a label, which no document spells. */
export function isEnumMember(root: JsonObject, path: readonly PathSegment[], value: unknown): boolean {
  return schemasAt(root, path).some(
    (schema) => schema.const === value || listOf(schema.enum).includes(value),
  );
}

export function descriptionAt(root: JsonObject, path: readonly PathSegment[]): string | undefined {
  return schemasAt(root, path)
    .map(({ description }) => description)
    .find((description) => typeof description === "string");
}

function schemasAt(root: JsonObject, path: readonly PathSegment[]): JsonObject[] {
  let schemas = branchesOf([root], root);
  for (const step of path) {
    const children = schemas.map((schema) => childOf(schema, step));
    schemas = branchesOf(children, root);
  }
  return schemas;
}

function childOf(schema: JsonObject, step: PathSegment): unknown {
  if (typeof step === "number") {
    return listOf(schema.prefixItems ?? schema.items)[step] ?? schema.items;
  }
  const { properties, additionalProperties } = schema;
  const key = String(step);
  return isObject(properties) && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
