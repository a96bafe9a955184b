import { DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";
import { LOOK_BACK, scan, UNITS_PER_TOKEN } from "./tokens-scan.ts";
import { TABLES } from "./tokens-table.ts";

/** Text is encoded a chunk at a time into one buffer, so that counting allocates nothing that grows. */
const CHUNK = 8192;
const buffer = new Uint8Array(LOOK_BACK + CHUNK);
const chunk = buffer.subarray(LOOK_BACK);
const encoder = new TextEncoder();
const NEWLINE = 0x0a;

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

/** Entries can be negative, so a pattern unlike any in the fit is held to one unit a byte. */
function unitsOf(bytes: number, table: Int8Array): number {
  return Math.max(bytes, scan(buffer, LOOK_BACK, LOOK_BACK + bytes, table));
}

/** How many UTF-16 units of the next chunk cost at most `room`, given that all of it costs more. */
function lengthInChunk(rest: string, room: number, table: Int8Array): number {
  const fits = (length: number): boolean =>
    unitsOf(encoder.encodeInto(rest.slice(0, length), chunk).written, table) <= room;
  let [low, high] = [0, rest.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

function measure(text: string, maxUnits: number, table: Int8Array): { units: number; length: number } {
  let units = 0;
  let length = 0;
  buffer.fill(NEWLINE, 0, LOOK_BACK);
  while (length < text.length) {
    // The slice is one longer than can fit, so a surrogate pair at its end is never half read.
    const { read, written } = encoder.encodeInto(text.slice(length, length + CHUNK + 1), chunk);
    const cost = unitsOf(written, table);
    if (units + cost > maxUnits) return { units, length };
    buffer.copyWithin(0, written, written + LOOK_BACK);
    units += cost;
    length += read;
  }
  return { units, length };
}

/** About how many tokens the model reads in `text`, without a message's overhead. */
export function estimateTokens(text: string, model?: string | Model): number {
  return Math.ceil(measure(text, Infinity, tableFor(model)).units / UNITS_PER_TOKEN);
}

/** The length at which `text` reaches `maxTokens`. It may fall inside a character. */
export function lengthWithin(text: string, maxTokens: number, model?: string | Model): number {
  const table = tableFor(model);
  const maxUnits = Math.floor(maxTokens) * UNITS_PER_TOKEN;
  const { units, length } = measure(text, maxUnits, table);
  return length + lengthInChunk(text.slice(length, length + CHUNK), maxUnits - units, table);
}
