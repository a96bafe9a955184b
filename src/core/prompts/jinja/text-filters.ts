import { slice } from "./operators.ts";
import type { Run } from "./run.ts";
import { occurrences } from "./search.ts";
import { asCharacters, asInteger, asString, print } from "./values.ts";

export function textOf(run: Run, value: unknown): string {
  return asString(run, print(run, value));
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

/** Spends a step on each part, so that a huge split is refused early. A negative `most` sets no limit. */
export function split(run: Run, text: string, separator: string, most = -1): string[] {
  if (separator === "") run.fail("The text to look for is empty. Give at least one character.");
  const parts: string[] = [];
  let from = 0;
  for (const at of occurrences(text, separator)) {
    if (parts.length === most) break;
    run.spend(1);
    parts.push(text.slice(from, at));
    from = at + separator.length;
  }
  return [...parts, text.slice(from)];
}

/** Python's `split`: with no separator it gives the words, whatever white space is around them. */
export function splitText(
  run: Run,
  value: unknown,
  separator: unknown = null,
  maxsplit: unknown = -1,
): string[] {
  const [text, most] = [asString(run, value), asInteger(run, maxsplit)];
  if (separator !== null) return split(run, text, asString(run, separator), most);
  const words: string[] = [];
  for (const { 0: word, index } of text.matchAll(/\P{White_Space}+/gu)) {
    if (words.length === most) return [...words, text.slice(index)];
    run.spend(1);
    words.push(word);
  }
  return words;
}

export function join(run: Run, parts: string[], separator: string): string {
  run.spendOnText(parts.length * separator.length);
  return parts.join(separator);
}

export function truncate(
  run: Run,
  value: unknown,
  length: unknown = 255,
  killwords?: unknown,
  end: unknown = "...",
  leeway: unknown = 5,
): string {
  const text = asString(run, value);
  const room = asInteger(run, length) - asCharacters(run, end).length;
  if (room < 0) run.fail("The length is less than that of the ending. Raise it.");
  if (asCharacters(run, text).length <= asInteger(run, length) + asInteger(run, leeway)) return text;
  const kept = asString(run, slice(run, text, 0, room));
  const space = killwords ? -1 : kept.lastIndexOf(" ");
  return (space < 0 ? kept : kept.slice(0, space)) + asString(run, end);
}

export function indent(
  run: Run,
  value: unknown,
  width: unknown = 4,
  first?: unknown,
  blank?: unknown,
): string {
  const lines = split(run, asString(run, value), "\n");
  const size = typeof width === "string" ? width.length : Math.max(asInteger(run, width), 0);
  run.spendOnText(size * lines.length);
  const margin = typeof width === "string" ? width : " ".repeat(size);
  const isIndented = (line: string, index: number): unknown =>
    index === 0 ? first : blank || !/^\r?$/.test(line);
  return lines.map((line, index) => (isIndented(line, index) ? margin + line : line)).join("\n");
}
