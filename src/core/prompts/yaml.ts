import { type Document, isMap, isNode, isScalar, type LineCounter } from "yaml";
import { exactInteger, objectFrom } from "../lib/json-exact.ts";

/** As `parseJson` would give it: keys in the order written and, if parsed with `intAsBigInt`, large integers exact. */
export function jsonOf(document: Document): unknown {
  return toJson(document.toJS({ mapAsMap: true }));
}

function toJson(value: unknown): unknown {
  if (typeof value === "bigint") return exactInteger(value);
  if (value instanceof Map) return objectFrom([...value].map(([key, child]) => [key, toJson(child)]));
  return Array.isArray(value) ? value.map(toJson) : value;
}

/** The line that holds the field at this JSON Pointer, or its nearest parent. */
export function lineOfPointer(document: Document, lines: LineCounter, pointer: string): number | undefined {
  const path = pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  for (let key = path.pop(); key !== undefined; key = path.pop()) {
    const parent = document.getIn(path, true);
    const node = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === key)?.key
      : document.getIn([...path, key], true);
    if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
  }
  return undefined;
}
