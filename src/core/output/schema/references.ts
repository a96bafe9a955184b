import { dereference } from "@cfworker/json-schema";
import { invalidField } from "../../errors.ts";
import { type JsonObject, jsonPointer } from "../../lib/json.ts";
import { REFERENCED, type Schema, SOURCE } from "./node.ts";

export const SCHEMA_POINTER = "/output/schema";

const MAX_CHAIN = 50;
const MAX_FAN_OUT = 10_000;

/** Each keyword that refers, with the property in which `dereference` leaves its absolute form. */
const REFERRING = [
  ["$ref", "__absolute_ref__"],
  ["$dynamicRef", "__absolute_dynamic_ref__"],
  ["$recursiveRef", "__absolute_recursive_ref__"],
] as const;

export type Resolve = (node: JsonObject, pointer: string) => { raw: unknown; pointer: string } | undefined;

/** Finds what a node refers to, by pointer, anchor or `$id`. It indexes the document only if a node refers. */
export function resolverFor(root: JsonObject): Resolve {
  let index: ReturnType<typeof indexOf> | undefined;
  return (node, pointer) => {
    const referring = REFERRING.find(([keyword]) => node[keyword] !== undefined);
    if (!referring) return undefined;
    const [keyword, absolute] = referring;
    const at = `${pointer}/${keyword}`;
    if (typeof node[keyword] !== "string")
      throw invalidField(at, 'Expected a reference such as "#/$defs/name".');

    index ??= indexOf(root);
    if (keyword !== "$ref" && index.dynamicAnchors > 1) {
      throw invalidField(at, `${keyword} is supported only with a single anchor. Use $ref.`);
    }
    const raw = index.lookup[String(node[absolute])];
    if (raw !== undefined) return { raw, pointer: index.pointers.get(raw) ?? at };
    throw invalidField(
      at,
      `"${node[keyword]}" points to nothing in this schema. Define it under $defs; other files are never fetched.`,
    );
  };
}

function indexOf(root: JsonObject): {
  lookup: Record<string, unknown>;
  pointers: Map<unknown, string>;
  dynamicAnchors: number;
} {
  const pointers = new Map<unknown, string>();
  let dynamicAnchors = 0;
  const visit = (value: unknown, pointer: string): void => {
    if (typeof value !== "object" || value === null) return;
    pointers.set(value, pointer);
    if ("$dynamicAnchor" in value || "$recursiveAnchor" in value) dynamicAnchors++;
    for (const [key, child] of Object.entries(value)) visit(child, pointer + jsonPointer([key]));
  };
  visit(root, SCHEMA_POINTER);
  try {
    return { lookup: dereference(root), pointers, dynamicAnchors };
  } catch {
    throw invalidField(SCHEMA_POINTER, "An $id or $ref is not a URI, or two subschemas have the same $id.");
  }
}

/** Refuses references that loop, or multiply, without ever moving into a property or an item. */
export function assertFinite(schemas: Iterable<Schema>): void {
  const measured = new Map<Schema, { size: number; depth: number }>();
  const measure = (schema: Schema, above: number): { size: number; depth: number } => {
    if (typeof schema === "boolean") return { size: 1, depth: 0 };
    const at = schema[SOURCE] ?? SCHEMA_POINTER;
    const known = measured.get(schema);
    if (above + (known?.depth ?? 0) > MAX_CHAIN) {
      throw invalidField(
        at,
        `References here go round in a circle, or over ${MAX_CHAIN} deep. A type may contain itself only inside a property or an item.`,
      );
    }
    if (known) return known;

    const { allOf = [], anyOf = [], oneOf = [], dependentSchemas = {} } = schema;
    const single = [schema[REFERENCED], schema.not, schema.if, schema.then, schema.else];
    const total = { size: 1, depth: 0 };
    for (const part of [...single, ...allOf, ...anyOf, ...oneOf, ...Object.values(dependentSchemas)]) {
      if (part === undefined) continue;
      const { size, depth } = measure(part, above + 1);
      total.size += size;
      total.depth = Math.max(total.depth, depth + 1);
    }
    if (total.size > MAX_FAN_OUT) {
      throw invalidField(
        at,
        `References here expand to over ${MAX_FAN_OUT} subschemas for one value. Flatten them.`,
      );
    }
    measured.set(schema, total);
    return total;
  };
  for (const schema of schemas) measure(schema, 0);
}
