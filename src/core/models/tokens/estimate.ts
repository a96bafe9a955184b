import { DEFAULT_MODEL, findModel, type Model } from "../catalog.ts";
import { scan, UNITS_PER_TOKEN } from "./scan.ts";
import { TABLES } from "./table.ts";

/** Text is encoded a chunk at a time into one buffer, however long it is. */
const CHUNK = 1024;
/** The bytes before the chunk are the end of the chunk before. */
const CHUNK_AT = 4;
const buffer = new Uint8Array(CHUNK_AT + CHUNK);
const chunk = buffer.subarray(CHUNK_AT);
const view = new DataView(buffer.buffer);
const encoder = new TextEncoder();

const tables: Partial<Record<Model["tokenizer"], Uint8Array>> = {};

function tableFor(model: string | Model = DEFAULT_MODEL): Uint8Array {
  const { tokenizer } = typeof model === "string" ? findModel(model) : model;
  tables[tokenizer] ??= encoder.encode(atob(TABLES[tokenizer]));
  return tables[tokenizer];
}

/** Where a count stands between two chunks. */
interface Mark {
  length: number;
  units: number;
  /** The four bytes before the mark, in one number. */
  context: number;
}

/** A text is counted as if it followed blank lines. */
const START: Mark = { length: 0, units: 0, context: 0x0a0a0a0a };

/** Counts `text` on from a mark, and returns the last mark. */
function count(text: string, from: Mark, table: Uint8Array, onMark?: (mark: Mark) => void): Mark {
  let mark = from;
  for (let at = 0; at < text.length; ) {
    view.setUint32(0, mark.context);
    // The slice is longer than can fit, so a surrogate pair at its end is never half read.
    const { read, written } = encoder.encodeInto(text.slice(at, at + CHUNK + 1), chunk);
    const units = mark.units + scan(buffer, CHUNK_AT, CHUNK_AT + written, table);
    mark = { length: mark.length + read, units, context: view.getUint32(written) };
    onMark?.(mark);
    at += read;
  }
  return mark;
}

/** Entries can be negative, so a pattern unlike any in the fit is held to one unit a character. */
function tokensAt({ length, units }: Mark): number {
  return Math.ceil(Math.max(length, units) / UNITS_PER_TOKEN);
}

/** About how many tokens the model reads in `text`, without a message's overhead. */
export function estimateTokens(text: string, model?: string | Model): number {
  return tokensAt(count(text, START, tableFor(model)));
}

/**
 * Reads a text once. The function that it returns estimates any prefix, set between `before` and `after`,
 * from one chunk. The three are never joined, which would copy the text.
 */
export function prefixEstimator(
  text: string,
  model?: string | Model,
  [before, after]: [string, string] = ["", ""],
): (length: number) => number {
  const table = tableFor(model);
  const first = count(before, START, table);
  const marks: Mark[] = [];
  count(text, first, table, (mark) => marks.push(mark));
  return (length) => {
    const mark = marks.findLast((one) => one.length <= before.length + length) ?? first;
    return tokensAt(count(text.slice(mark.length - before.length, length) + after, mark, table));
  };
}
