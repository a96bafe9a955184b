import { PreambleError } from "../core/errors.ts";
import type { JsonObject } from "../core/lib/json.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { hasTooManyValues, MAX_JSON_VALUES } from "../core/lib/json-size.ts";
import type { Line } from "../core/lib/lines.ts";

/** An export's first line names its format, and its last line counts the records between. */
export const EXPORT_FORMAT = 2;
/** Format 2 only added fields. */
const READABLE_FORMATS: unknown[] = [1, 2];
export const JSON_LINES = "application/x-ndjson";

/** What one import request works through. One record may be larger. */
export const PART_RECORDS = 500;
export const PART_LENGTH = 3_000_000;

/** The body of an import request. It holds the largest record, which is a turn of 25 MB. */
export const MAX_PART_BYTES = 32 * 2 ** 20;

/** A stored turn or version can be a few times larger than one request's body. */
const MAX_LINE_VALUES = 5 * MAX_JSON_VALUES;

export function lineFault(line: number, problem: string): PreambleError {
  return new PreambleError("validation_failed", `Line ${line}: ${problem}`, { details: { line } });
}

export function parseLine({ number, text }: Line): JsonObject {
  if (hasTooManyValues(text, MAX_LINE_VALUES)) {
    throw lineFault(number, `It has over ${MAX_LINE_VALUES} JSON values, more than any record of an export.`);
  }
  try {
    const value = parseJson(text);
    // Not `isObject`, whose module would bring Zod into the client.
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch {
    // The parser's own message would quote the line, which may be anyone's text.
  }
  throw lineFault(number, "This is not a JSON object. An export has one a line: it was cut, or reformatted.");
}

/** The lines in groups, each of which one request can import. */
export async function* partsOf(lines: AsyncIterable<Line>): AsyncGenerator<Line[], undefined> {
  let part: Line[] = [];
  let length = 0;
  for await (const line of lines) {
    if (part.length === PART_RECORDS || (length > 0 && length + line.text.length > PART_LENGTH)) {
      yield part;
      [part, length] = [[], 0];
    }
    part.push(line);
    length += line.text.length;
  }
  yield part;
}

export function assertFormat(line: number, { type, format }: JsonObject): void {
  if (type !== "preamble")
    throw lineFault(line, "This is not the start of an export. Make one with preamble export.");
  if (READABLE_FORMATS.includes(format)) return;
  throw lineFault(
    line,
    `This Preamble reads exports of format ${READABLE_FORMATS.join(" and ")}, and this is another. Upgrade it.`,
  );
}

/** Reads a file to its end, and refuses one that is not a whole export. */
export async function assertWhole(lines: AsyncIterable<Line>): Promise<void> {
  let [records, last, ended] = [-1, 1, false];
  for await (const line of lines) {
    if (ended) throw lineFault(line.number, "The export goes on after its end. Import one export at a time.");
    const value = parseLine(line);
    if (records < 0) assertFormat(line.number, value);
    if (value.type === "next")
      throw lineFault(line.number, "This is one page of an export. Use preamble export.");
    ended = value.type === "end";
    if (ended && value.records !== records) {
      throw lineFault(
        line.number,
        `The export has ${records} records, and its last line counts others. Export again.`,
      );
    }
    [records, last] = [records + 1, line.number];
  }
  if (!ended)
    throw lineFault(last, "The file stops here, before the end of an export. Export or copy it again.");
}
