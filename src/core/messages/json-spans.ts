import { PreambleError } from "../errors.ts";

/** Where a JSON value lies in a body. Nothing is decoded, so the bytes can be passed on as they came. */
export interface Span {
  start: number;
  end: number;
  members?: Member[];
  items?: Span[];
}

export interface Member {
  key: string;
  /** Where its key begins. */
  start: number;
  value: Span;
}

/** A span takes about 150 bytes of memory, however short its value is. */
export const MAX_SPANS = 200_000;
const MAX_DEPTH = 32;
const LONGEST_PLAIN_KEY = 64;

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];

const decoder = new TextDecoder();

function notJson(position: number): PreambleError {
  return new PreambleError("invalid_request", `The body is not valid JSON at position ${position}.`);
}

export function sourceOf(bytes: Uint8Array, { start, end }: Span): string {
  return decoder.decode(bytes.subarray(start, end));
}

export function decode(
  bytes: Uint8Array,
  span: Span,
  parse: (json: string) => unknown = JSON.parse,
): unknown {
  try {
    return parse(sourceOf(bytes, span));
  } catch {
    throw notJson(span.start);
  }
}

export function isString(bytes: Uint8Array, span: Span): boolean {
  return bytes[span.start] === QUOTE;
}

/** The text of a string. Most that are asked for are short ASCII names, which need no decoder. */
export function decodeString(bytes: Uint8Array, span: Span): string {
  let text = "";
  for (let at = span.start + 1; at < span.end - 1; at++) {
    const byte = bytes[at] ?? 0;
    if (byte === BACKSLASH || byte > 0x7f || text.length > LONGEST_PLAIN_KEY)
      return String(decode(bytes, span));
    text += String.fromCharCode(byte);
  }
  return text;
}

/**
 * Finds the structure of a JSON text in one pass. The values of `opaqueKeys` are stepped over. What is inside
 * a string or a number is not checked, since the provider reads those.
 */
export function scanJson(bytes: Uint8Array, opaqueKeys: ReadonlySet<string>): Span {
  let at = 0;
  let spans = 0;

  function peek(): number | undefined {
    while ((bytes[at] ?? 0xff) <= SPACE) at++;
    return bytes[at];
  }

  function take(mark: number): boolean {
    const isNext = peek() === mark;
    if (isNext) at++;
    return isNext;
  }

  function skipString(): void {
    for (let quote = bytes.indexOf(QUOTE, at + 1); quote !== -1; quote = bytes.indexOf(QUOTE, quote + 1)) {
      let backslashes = 0;
      while (bytes[quote - 1 - backslashes] === BACKSLASH) backslashes++;
      at = quote + 1;
      if (backslashes % 2 === 0) return;
    }
    throw notJson(bytes.length);
  }

  function skipValue(): void {
    const start = at;
    for (let depth = 0; at < bytes.length; ) {
      const byte = bytes[at] ?? 0;
      const closes = byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
      if (depth === 0 && (closes || byte === COMMA || byte <= SPACE)) break;
      if (byte === QUOTE) skipString();
      else at++;
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (closes) depth--;
    }
    if (at === start) throw notJson(at);
  }

  function readList<Entry>(close: number, readEntry: () => Entry): Entry[] {
    const entries: Entry[] = [];
    if (take(close)) return entries;
    do entries.push(readEntry());
    while (take(COMMA));
    if (!take(close)) throw notJson(at);
    return entries;
  }

  function readMember(depth: number): Member {
    if (peek() !== QUOTE) throw notJson(at);
    const start = at;
    skipString();
    const key = decodeString(bytes, { start, end: at });
    if (!take(COLON)) throw notJson(at);
    return { key, start, value: readValue(opaqueKeys.has(key) ? MAX_DEPTH : depth) };
  }

  function readValue(depth: number): Span {
    if (++spans > MAX_SPANS) {
      const message = `The body is over the limit of ${MAX_SPANS} JSON values. Send less in one request.`;
      throw new PreambleError("invalid_request", message, { status: 413 });
    }
    peek();
    const span: Span = { start: at, end: at, members: undefined, items: undefined };
    if (depth < MAX_DEPTH && take(OPEN_OBJECT))
      span.members = readList(CLOSE_OBJECT, () => readMember(depth + 1));
    else if (depth < MAX_DEPTH && take(OPEN_ARRAY))
      span.items = readList(CLOSE_ARRAY, () => readValue(depth + 1));
    else skipValue();
    span.end = at;
    return span;
  }

  const root = readValue(0);
  if (peek() !== undefined) throw notJson(at);
  return root;
}
