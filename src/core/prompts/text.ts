import { type PreambleError, validationFailed } from "../errors.ts";
import type { JsonObject } from "../lib/json.ts";

/** Over twice what the largest window holds, and well within a Worker's memory. */
export const MAX_RENDERED_LENGTH = 10_000_000;

/** One of a prompt's texts, ready to be compiled in either syntax. */
export interface Source {
  /** Its place in the definition. */
  field: "system" | "template" | `messages/${number}/text`;
  text: string;
  untrusted: ReadonlySet<string>;
}

/** An untrusted value stays a piece of its own, so that it can be trimmed and wrapped. */
export type Piece = string | { untrusted: string; text: string };

/** What a template does with a value: uses it as text, tests its truth, looks inside it, or anything else. */
export type ValueUse = "text" | "truth" | "contents" | "value";

export interface Variable {
  name: string;
  /** Where in the source it is first used. */
  offset: number;
  required: boolean;
  /** Only in Jinja. It decides how a value that was typed as text is read. */
  needs?: ValueUse[];
}

export interface CompiledText {
  /** In order of first use. */
  variables: Variable[];
  /** The fixed lines before the line of the first variable, or the whole text if it has none. */
  head: string;
  /** The literal text that follows the head, for counting what a variable keeps out of the cache. */
  fixedRest: string;
  /** All that follows the head. The values have been checked against `variables`. */
  renderRest(values: JsonObject): Piece[];
}

export interface Position {
  line: number;
  column: number;
}

/** Both are 1-based. */
export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** The whole lines of the fixed text that comes before a variable. The provider refuses a blank block. */
export function headOf(fixed: string): string {
  const lines = fixed.slice(0, fixed.lastIndexOf("\n") + 1);
  return lines.trim() ? lines : "";
}

/** A `validation_failed` error about one place in the text, with the place also in `details`. */
export function faultAt(source: Source, offset: number, problem: string): PreambleError {
  const position = positionAt(source.text, offset);
  const message = `Line ${position.line}, column ${position.column}: ${problem}`;
  const error = validationFailed([{ code: "custom", location: "body", path: `/${source.field}`, message }]);
  Object.assign(error.details ?? {}, position);
  return error;
}

/** A part of the source, short and on one line, for a message. */
export function excerpt(text: string): string {
  const line = text.slice(0, 200).replace(/\s+/g, " ");
  return (line.length > 60 ? `${line.slice(0, 57)}...` : line).toWellFormed();
}

/** The name closest to text that was meant as a variable: `user_name` for `$user-name`. */
export function asVariableName(text: string): string {
  const words = text.normalize("NFKD").replace(/\p{M}/gu, "").match(/\w+/g) ?? [];
  return words.length === 0 || words.length > 5 ? "name" : words.join("_").replace(/^\d/, "_$&");
}
