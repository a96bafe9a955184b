import { NON_ASCII, PAIRS_AT, SPELLINGS_AT, SYMBOLS } from "../../src/core/models/tokens/scan.ts";

/**
 * A table entry is the sum of factors, some its own and some shared with entries like it, so that a rare
 * entry borrows from common ones. The spread is the factor's size, in tokens, before any evidence.
 */
export type Factor = [name: string, spread: number];

const GROUPS = [
  /[aeiou]/,
  /[tnsrlhdcm]/,
  /[a-z]/,
  /0/,
  / /,
  /\s/,
  /[.,;:]/,
  /[([{<]/,
  /[)\]}>]/,
  /["']/,
  /./,
];

function groupOf(symbol: number): number {
  return symbol < SYMBOLS.length ? GROUPS.findIndex((group) => group.test(SYMBOLS.charAt(symbol))) : symbol;
}

function shapeFactors(shape: number): Factor[] {
  const classes = shape.toString(8).padStart(4, "0");
  const anyLowerCase = classes.replaceAll("1", "0");
  // Bytes outside ASCII share nothing here, so that what is learned of one script says nothing of another.
  if (classes.endsWith("77")) return [];
  return [
    [`shape ${classes}`, 0.05],
    [`class ${classes.slice(3)}`, 0.2],
    [`run ${anyLowerCase}`, 0.1],
    [`run ${anyLowerCase.slice(1)}`, 0.1],
  ];
}

/** For a pair that starts a character outside ASCII, the length of that character in bytes. */
export function widthOf(entry: number): number | undefined {
  const lead = 0x80 + ((entry - PAIRS_AT) >> 7);
  if (entry >= SPELLINGS_AT || lead < 0xc0) return undefined;
  return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

function pairFactors(entry: number): Factor[] {
  const [row, column] = [(entry - PAIRS_AT) >> 7, entry & 0x7f];
  const width = widthOf(entry);
  const isHan = row >= 0x64 && row <= 0x69;
  if (width) {
    return [
      [`width ${width}`, 1],
      [`lead ${row}`, 0.4],
      [`pair ${entry}`, width === 2 || isHan ? 0.2 : 0.5],
    ];
  }
  if (column > NON_ASCII) return [];
  return [
    [`groups ${groupOf(row)} ${groupOf(column)}`, 0.1],
    [`symbol ${column}`, 0.1],
    [`pair ${entry}`, 0.05],
  ];
}

/**
 * For a spelling that `sources` texts of one family use. A tokenizer's vocabulary holds what is common,
 * so this stands in for the vocabulary, which is not public.
 */
export function familiarityFactor(family: string, sources: number): Factor {
  return [`${family} ${Math.floor(Math.log2(1 + sources))}`, 0.05];
}

export function factorsOf(entry: number): Factor[] {
  if (entry < PAIRS_AT) return shapeFactors(entry);
  return entry < SPELLINGS_AT ? pairFactors(entry) : [[`spelling ${entry}`, 0.08]];
}
