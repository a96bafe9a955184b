// YAML is a superset of JSON, and its parser keeps each value's place. It is loaded only to mark a mistake.
import { LineCounter, parseDocument } from "yaml";
import { lineOfPointer } from "../../core/prompts/yaml.ts";

/** The line of the value at `pointer` or, in text that is not JSON, of the first thing wrong with it. */
export function lineInJson(text: string, pointer: string, message: string): number | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema: "json", uniqueKeys: false });
  if (pointer) return lineOfPointer(document, lineCounter, pointer);
  // A browser's message gives the line for some faults, such as a trailing comma, which YAML allows.
  const line = Number(/\bline (\d+) column/.exec(message)?.[1]) || document.errors[0]?.linePos?.[0].line;
  return line && Math.min(line, text.trimEnd().split("\n").length);
}
