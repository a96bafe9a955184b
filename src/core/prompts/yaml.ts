import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, type SchemaOptions } from "yaml";
import { messageOf } from "../errors.ts";
import { exactInteger, objectFrom } from "../lib/json-exact.ts";

export interface ParsedYaml {
  /** It lists its own errors. */
  document: Document;
  /** The line of a character, from 1. */
  lineAt(offset: number): number;
  /** As `lineOfPointer`. */
  lineOf(pointer: string): number | undefined;
}

export function parseYaml(text: string, options?: SchemaOptions): ParsedYaml {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    stringKeys: true,
    intAsBigInt: true,
    ...options,
  });
  return {
    document,
    lineAt: (offset) => lineCounter.linePos(offset).line,
    lineOf: (pointer) => lineOfPointer(document, lineCounter, pointer),
  };
}

/** As `parseJson` would give it: keys in the order written, and large integers exact. Throws for a bad alias. */
export function jsonOf(document: Document): unknown {
  return toJson(document.toJS({ mapAsMap: true }));
}

function toJson(value: unknown): unknown {
  if (typeof value === "bigint") return exactInteger(value);
  if (value instanceof Map) return objectFrom([...value].map(([key, child]) => [key, toJson(child)]));
  return Array.isArray(value) ? value.map(toJson) : value;
}

/** What the YAML library found wrong. It reports too deep a document as the stack overflow that it ran into. */
export function yamlProblem(error: unknown): string {
  const message = messageOf(error);
  return message.includes("call stack") ? "It is nested too deeply, or an alias holds itself" : message;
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
