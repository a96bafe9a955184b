import { isObject, type JsonObject } from "../lib/json.ts";
import { fieldsAt, type PathSegment, parsePath } from "./path.ts";

/** Whether the schema offers `value` at `path` as an `enum` or `const`: a label, which no document spells. */
export function isEnumMember(root: JsonObject, path: readonly PathSegment[], value: unknown): boolean {
  let schemas = branches(root, [root]);
  for (const step of path) {
    const children = schemas.map((schema) => childOf(schema, step));
    schemas = branches(root, children);
  }
  return schemas.some((schema) => schema.const === value || listOf(schema.enum).includes(value));
}

/** The schemas, and all that they refer to or combine. */
function branches(root: JsonObject, schemas: unknown[]): JsonObject[] {
  // A set visits what is added while it is walked, and each schema once, so cycles end.
  const found = new Set(schemas.filter(isObject));
  for (const { $ref, allOf, anyOf, oneOf } of found) {
    const target = typeof $ref === "string" ? resolve(root, $ref) : undefined;
    for (const branch of [target, ...[allOf, anyOf, oneOf].flatMap(listOf)]) {
      if (isObject(branch)) found.add(branch);
    }
  }
  return [...found];
}

function resolve(root: JsonObject, reference: string): unknown {
  if (reference === "#") return root;
  const pointer = reference.replace(/(?:%[0-7][\da-f])+/gi, decodeURIComponent);
  return fieldsAt(root, parsePath(pointer))[0]?.value;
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
