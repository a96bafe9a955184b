import { jsonIn } from "../../core/lib/json-exact.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { readBoolean } from "./cell.ts";
import { NumberReader } from "./numbers.ts";

/**
 * Text, byte for byte, unless the prompt needs something else of it: the text "false" would be true to a condition,
 * and "5" is not above 3.
 */
export function readVariable(
  { compiled }: Prompt,
  name: string,
  text: string,
  numbers = new NumberReader(),
): unknown {
  const uses = [compiled.system, ...(compiled.messages ?? []), compiled.template].flatMap(
    (part) => part?.variables ?? [],
  );
  const needs = new Set(uses.flatMap((use) => (use.name === name && use.needs) || []));
  if (needs.has("contents") || needs.has("value")) {
    const json = /^[[{]/.test(text) ? jsonIn(text) : undefined;
    // A leading zero marks a code, such as 007.
    const number = needs.has("value") && !/^0\d/.test(text) ? numbers.read(text) : undefined;
    if (json !== undefined || number !== undefined) return json ?? number;
  }
  if (!needs.has("truth") && !needs.has("value")) return text;
  if (text === "[]" || text === "{}") return jsonIn(text);
  // If the template does more than test the value, "no" or "0" may be meant as text.
  const mayBeBoolean = (needs.size === 1 && needs.has("truth")) || /^(true|false)$/i.test(text);
  return (mayBeBoolean ? readBoolean(text) : undefined) ?? text;
}

/** Gives one value for all the ways that `readVariable` may read a text, so that "5" and 5 compare equal. */
export function looseValue(value: unknown): unknown {
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "string") return value;
  const read = new NumberReader().read(value) ?? readBoolean(value) ?? jsonIn(value) ?? value;
  return typeof read === "boolean" ? Number(read) : read;
}
