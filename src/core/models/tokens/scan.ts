/*
 * Each UTF-8 byte costs the sum of three entries of one table:
 * - its shape: the classes (capital, digit, space…) of the last four bytes;
 * - its pair: this byte and the one before, which outside ASCII name a character or a block of 64;
 * - its spelling: a hash of the last four bytes' letters, with case folded. Common spellings are cheap.
 */
export const PAIRS_AT = 1 << 12;
export const SPELLINGS_AT = PAIRS_AT + (1 << 14);
export const TABLE_SIZE = SPELLINGS_AT + (1 << 16);
export const UNITS_PER_TOKEN = 32;
/** An entry is its units plus this. It stays within ASCII, so that the table loads with no loop. */
export const ZERO = 36;
/** How many earlier bytes a byte's cost depends on. */
const LOOK_BACK = 3;

/** The ASCII characters that pairs tell apart. Control characters come next, then all that is not ASCII. */
export const SYMBOLS = "abcdefghijklmnopqrstuvwxyz0 \n\t!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
export const NON_ASCII = SYMBOLS.length + 1;
const CLASSES = [/[aeiouy]/, /[a-z]/, /[A-Z]/, /\d/, / /, /[\n\r\t]/, /[\0-\x7f]/, /./];

function symbolOf(character: string): number {
  const found = SYMBOLS.indexOf(character.toLowerCase().replace(/\d/, "0"));
  return found < 0 ? SYMBOLS.length : found;
}

/** All that the scan needs of a byte, in one number: class, folded letter, pair row and pair column. */
function traitsOf(byte: number): number {
  const character = String.fromCharCode(byte);
  const kind = CLASSES.findIndex((pattern) => pattern.test(character));
  const symbol = byte < 0x80 ? symbolOf(character) : NON_ASCII;
  const letter = byte >= 0x80 ? byte : symbol < 26 ? byte | 0x20 : 0;
  // A lead byte has a row of its own, and a continuation byte a column.
  const row = byte >= 0xc0 ? byte - 0x80 : symbol;
  const column = byte >= 0x80 && byte < 0xc0 ? byte - 0x40 : symbol;
  return (kind << 24) | (letter << 16) | (row << 7) | column;
}

const TRAITS = Int32Array.from({ length: 256 }, (_, byte) => traitsOf(byte));

const nextShape = (shape: number, traits: number): number => ((shape << 3) | (traits >> 24)) & 0xfff;
const nextLetters = (letters: number, traits: number): number => (letters << 8) | ((traits >> 16) & 0xff);
const pairOf = (previous: number, traits: number): number => (previous & 0x3f80) | (traits & 0x7f);
const spellingOf = (letters: number): number => Math.imul(letters, 0x9e3779b1) >>> 16;

/** The cost, in units, of the bytes from `start` to `end`. Those before `start` are only context. */
export function scan(bytes: Uint8Array, start: number, end: number, table: Uint8Array): number {
  let shape = 0;
  let letters = 0;
  let previous = 0;
  let units = 0;
  for (let at = start - LOOK_BACK; at < start; at++) {
    previous = TRAITS[bytes[at] ?? 0] ?? 0;
    shape = nextShape(shape, previous);
    letters = nextLetters(letters, previous);
  }
  for (let at = start; at < end; at++) {
    const traits = TRAITS[bytes[at] ?? 0] ?? 0;
    shape = nextShape(shape, traits);
    letters = nextLetters(letters, traits);
    const pair = table[PAIRS_AT + pairOf(previous, traits)] ?? 0;
    units = (units + (table[shape] ?? 0) + pair + (table[SPELLINGS_AT + spellingOf(letters)] ?? 0)) | 0;
    previous = traits;
  }
  return units - 3 * ZERO * (end - start);
}

/** How many times `scan` reads each entry of the table, for fitting it. */
export function usageOf(text: string): Map<number, number> {
  const usage = new Map<number, number>();
  let shape = 0;
  let letters = 0;
  let previous = 0;
  for (const [at, byte] of new TextEncoder().encode("\n".repeat(LOOK_BACK) + text).entries()) {
    const traits = TRAITS[byte] ?? 0;
    shape = nextShape(shape, traits);
    letters = nextLetters(letters, traits);
    const entries = [shape, PAIRS_AT + pairOf(previous, traits), SPELLINGS_AT + spellingOf(letters)];
    if (at >= LOOK_BACK) for (const entry of entries) usage.set(entry, (usage.get(entry) ?? 0) + 1);
    previous = traits;
  }
  return usage;
}
