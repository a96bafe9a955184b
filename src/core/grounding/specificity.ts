import { SPACE } from "./characters.ts";
import { isRedaction } from "./search.ts";
import { type Sources, unwrapped } from "./sources.ts";

const GAP = new RegExp(String.raw`(?:${SPACE.source}|\p{Pd})+`, "gu");

/** Scripts in which one character says about as much as a syllable or a short word. */
const DENSE = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}]/gu;
const TERM = new RegExp(
  String.raw`${DENSE.source}|[[\p{L}\p{M}]--${DENSE.source}]+|\p{N}+(?:[.,:\/]\p{N}+)*|[\p{Sc}%+°]`,
  "gv",
);
const FUNCTION_WORD = /^(?:an?|the|of|in|on|at|to|by|for|and|or|is|are|was|be|as|it|this|that|with|shall)$/;
const YEAR = /^(?:19|20)\d\d$/;

/** A quote with this much in it is about one thing: a label and a number, or two words. */
const SPECIFIC = 2;
/** A quote with this much will do if the documents have it only once. */
const SPECIFIC_IF_UNIQUE = 1;

/** Whether a quote says enough to be evidence. A field's own `minLength` asks for that many characters instead. */
export function isSpecific(quote: string, minLength: number | undefined, sources: Sources): boolean {
  if (minLength !== undefined) return lengthOf(quote) >= Math.max(1, minLength);
  const terms = visible(quote).match(TERM) ?? [];
  if (terms.every((term) => FUNCTION_WORD.test(term.toLowerCase()) && term !== "A")) return false;
  const weight = terms.reduce((sum, term) => sum + weightOf(term), 0);
  return (
    weight >= SPECIFIC ||
    (weight >= SPECIFIC_IF_UNIQUE && !isCommon(terms) && sources.passages(quote).length === 1)
  );
}

function weightOf(term: string): number {
  if (term !== "A" && FUNCTION_WORD.test(term.toLowerCase())) return 0.4;
  if (term.search(DENSE) === 0) return 0.4;
  // 23.47, 20240314 and "Massachusetts" are not met by chance.
  const isRare = /^\p{N}/u.test(term) ? term.length >= 4 && !YEAR.test(term) : term.length >= 10;
  return isRare ? 2 : 1;
}

/** A year or a small number stands in most documents, whatever they are about. */
function isCommon(terms: string[]): boolean {
  return terms.every(
    (term) => FUNCTION_WORD.test(term.toLowerCase()) || YEAR.test(term) || /^\d\d?$/.test(term),
  );
}

/** In characters, without the padding that matching would ignore. */
function lengthOf(quote: string): number {
  const text = visible(quote);
  if (text === "") return isRedaction(quote) ? 1 : 0;
  return text.replace(DENSE, "__").replace(/[\u{10000}-\u{10ffff}]/gu, "_").length;
}

function visible(quote: string): string {
  return unwrapped(quote)
    .normalize("NFC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(GAP, " ")
    .trim();
}
