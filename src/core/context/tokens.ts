import { DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";
import { scan, UNITS_PER_TOKEN } from "./tokens-scan.ts";
import { TABLES } from "./tokens-table.ts";

/** Text is encoded a chunk at a time into one buffer, however long it is. */
const CHUNK = 4096;
/** The bytes before the chunk are the end of the chunk before. */
const CHUNK_AT = 4;
const buffer = new Uint8Array(CHUNK_AT + CHUNK);
const chunk = buffer.subarray(CHUNK_AT);
const view = new DataView(buffer.buffer);
const encoder = new TextEncoder();

const tables: Partial<Record<Model["tokenizer"], Int8Array>> = {};

function decode(base64: string): Int8Array {
  const bytes = atob(base64);
  const table = new Int8Array(bytes.length);
  for (let at = 0; at < bytes.length; at++) table[at] = bytes.charCodeAt(at);
  return table;
}

function tableFor(model: string | Model = DEFAULT_MODEL): Int8Array {
  const { tokenizer } = typeof model === "string" ? findModel(model) : model;
  tables[tokenizer] ??= decode(TABLES[tokenizer]);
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
function count(text: string, from: Mark, table: Int8Array, onMark?: (mark: Mark) => void): Mark {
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

/** Reads a text once. The function that it returns estimates any prefix, plus an ending, from one chunk. */
export function prefixEstimator(
  text: string,
  model?: string | Model,
): (length: number, ending?: string) => number {
  const table = tableFor(model);
  const marks: Mark[] = [];
  count(text, START, table, (mark) => marks.push(mark));
  return (length, ending = "") => {
    const mark = marks.findLast((one) => one.length <= length) ?? START;
    return tokensAt(count(text.slice(mark.length, length) + ending, mark, table));
  };
}
