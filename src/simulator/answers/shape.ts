import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { listOf, resolveRef } from "../request/schema-rules.ts";

const MAX_HOPS = 16;

/** A schema with its references followed and one branch of each union chosen. */
export interface Shape {
  schema: JsonObject;
  type: unknown;
  nullable: boolean;
  /** The values of `enum` or `const`, null aside. */
  choices?: unknown[];
}

export function shapeOf(node: unknown, root: JsonObject): Shape {
  const { schema: stated, nullable } = flatten(node, root, MAX_HOPS);
  const schema = { ...stated, ...notedKeywords(stated.description) };
  const literals = "const" in schema ? [schema.const] : schema.enum && listOf(schema.enum);
  const types = listOf(schema.type);
  const implied = ("properties" in schema && "object") || ("items" in schema && "array") || "string";
  const type = types.find((name) => name !== "null") ?? types[0] ?? implied;
  if (!Array.isArray(literals)) return { schema, type, nullable: nullable || types.includes("null") };
  const choices = literals.filter((value) => value !== null);
  return { schema, type, nullable: nullable || choices.length < literals.length, choices };
}

/** A strict schema cannot hold bounds, so they come as a description's last line: `(minimum: 1; maximum: 5)`. */
function notedKeywords(description: unknown): JsonObject {
  const notes = String(description).match(/(?:^|\n)\((\w+: .*)\)$/)?.[1] ?? "";
  const keywords = notes.split(/; (?=\w+: )/).flatMap((note) => {
    const [, keyword = "", value = ""] = note.match(/^(\w+): (.*)/) ?? [];
    if (keyword === "pattern") return [[keyword, value]];
    return /^(min|max|exclusiveM|multipleOf)/.test(keyword) ? [[keyword, Number(value)]] : [];
  });
  return Object.fromEntries(keywords);
}

function flatten(node: unknown, root: JsonObject, hops: number): { schema: JsonObject; nullable: boolean } {
  if (!isObject(node) || hops === 0) return { schema: {}, nullable: false };
  const { $ref, allOf, anyOf, oneOf, ...own } = node;
  const branches = listOf(anyOf ?? oneOf);
  const isNull = (branch: unknown): boolean =>
    isObject(branch) && (branch.type === "null" || branch.const === null);
  const chosen = branches.find((branch) => !isNull(branch)) ?? branches[0];
  const parts = [resolveRef(root, $ref), ...listOf(allOf), chosen]
    .filter(isObject)
    .map((part) => flatten(part, root, hops - 1));
  return {
    schema: [...parts.map((part) => part.schema), own].reduce(merge),
    nullable: branches.some(isNull) || (parts.length > 0 && parts.every((part) => part.nullable)),
  };
}

function merge(first: JsonObject, second: JsonObject): JsonObject {
  const merged = { ...first, ...second };
  if (isObject(first.properties) && isObject(second.properties)) {
    merged.properties = { ...first.properties, ...second.properties };
  }
  merged.required = [...listOf(first.required), ...listOf(second.required)];
  return merged;
}
