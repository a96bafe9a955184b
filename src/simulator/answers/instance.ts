import { isObject, type JsonObject } from "../../core/json.ts";
import { listOf, resolveRef } from "../request/schema-rules.ts";

export function instanceOf(node: unknown, root: JsonObject, depth = 0): unknown {
  if (!isObject(node) || depth > 20) return null;
  if ("const" in node) return node.const;
  if ("enum" in node) return listOf(node.enum)[0];
  const inner = resolveRef(root, node.$ref) ?? listOf(node.anyOf ?? node.oneOf ?? node.allOf)[0];
  if (inner) return instanceOf(inner, root, depth + 1);
  const types = listOf(node.type);
  if (types.includes("null")) return null;
  if (types[0] === "object") {
    const entries = Object.entries(node.properties ?? {});
    return Object.fromEntries(entries.map(([key, child]) => [key, instanceOf(child, root, depth + 1)]));
  }
  if (types[0] === "array") return node.minItems ? [instanceOf(node.items, root, depth + 1)] : [];
  if (types[0] === "string") return node.format === "date" ? "2025-01-01" : "simulated";
  return types[0] === "boolean" ? false : 0;
}
