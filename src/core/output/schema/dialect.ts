import { canonicalJson, isObject, type JsonObject } from "../../lib/json.ts";

/** A copy of one node without the two older forms that draft 2020-12 forbids: boolean bounds and a list of `items`. */
export function withModernForms(raw: JsonObject): JsonObject {
  const node = { ...raw };
  for (const [exclusive, bound] of BOUNDS) {
    if (typeof node[exclusive] !== "boolean") continue;
    node[exclusive] = node[exclusive] ? node[bound] : undefined;
    if (node[exclusive] !== undefined) node[bound] = undefined;
  }
  if (Array.isArray(node.items)) {
    node.prefixItems = node.items.length > 0 ? node.items : undefined;
    node.items = node.additionalItems;
    node.additionalItems = undefined;
  }
  return node;
}

/** One node of draft-04 to 2019-09, or of OpenAPI, in the spelling of 2020-12. Subschemas are left alone. */
export function modernize(raw: JsonObject): JsonObject {
  const node = withModernForms(raw);
  if (isObject(node.dependencies)) {
    const entries = Object.entries(node.dependencies);
    const lists = entries.filter(([, needs]) => Array.isArray(needs));
    const schemas = entries.filter(([, needs]) => !Array.isArray(needs));
    if (lists.length > 0) node.dependentRequired ??= Object.fromEntries(lists);
    if (schemas.length > 0) node.dependentSchemas ??= Object.fromEntries(schemas);
  }
  if (node.const !== undefined) {
    const only = canonicalJson(node.const);
    node.enum = Array.isArray(node.enum)
      ? node.enum.filter((value) => canonicalJson(value) === only)
      : [node.const];
  }
  if (node.example !== undefined) node.examples ??= [node.example];
  return node;
}

const BOUNDS = [
  ["exclusiveMinimum", "minimum"],
  ["exclusiveMaximum", "maximum"],
] as const;

/** Keywords that `modernize` and the reference resolver read, and annotations that constrain nothing. */
export const OTHER_KEYWORDS = [
  ...["const", "nullable", "additionalItems", "dependencies", "example"],
  ...["$ref", "$defs", "definitions", "components", "$id", "id", "$anchor", "$schema", "$vocabulary"],
  ...["$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor"],
  ...["$comment", "deprecated", "readOnly", "writeOnly", "discriminator", "externalDocs", "xml"],
  ...["contentEncoding", "contentMediaType", "contentSchema"],
];
