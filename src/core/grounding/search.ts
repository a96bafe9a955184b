import { hasQuotableEdges, hasValueEdges } from "./edges.ts";
import { BETWEEN, type Folded } from "./fold.ts";

/** A stretch of a document: `start` and `end` in its text, `from` and `to` in its key. */
export interface Span {
  start: number;
  end: number;
  from: number;
  to: number;
}

const ANCHOR_LENGTH = 32;

/** Each place where the document has a folded quote. */
export function findQuote(document: Folded, needle: string): Generator<Span> {
  return findSpans(document, needle, hasQuotableEdges);
}

/** Stars or underscores alone, which fold to nothing. */
export function isRedaction(quote: string): boolean {
  return /^[*_][*_ ]*$/.test(quote.trim());
}

/** The first place where the document has such a quote, as it is written. */
export function findRedaction({ text }: Folded, quote: string): Span[] {
  const marks = quote.trim();
  const [start] = occurrences(text, marks);
  return start === undefined ? [] : [{ start, end: start + marks.length, from: 0, to: 0 }];
}

/** Whether the document has the quote's characters at all, whatever its edges cut. */
export function hasCharacters(document: Folded, needle: string): boolean {
  return !occurrences(document.key, needle).next().done;
}

/** Whether a passage has a folded value as whole words. */
export function hasWords(passage: Folded, needle: string, isMinus: boolean): boolean {
  return !findSpans(passage, needle, (...span) => hasValueEdges(...span, isMinus)).next().done;
}

function* findSpans(document: Folded, needle: string, accepts: typeof hasQuotableEdges): Generator<Span> {
  const { text, key, origins } = document;
  for (const from of occurrences(key, needle)) {
    const to = from + needle.length;
    const start = origins[from] ?? BETWEEN;
    const last = origins[to - 1] ?? BETWEEN;
    if (start === BETWEEN || last === BETWEEN) continue;
    // One character may fold to several units, and a quote takes all of them or none.
    if ((from > 0 && origins[from - 1] === start) || (to < key.length && origins[to] === last)) continue;
    const end = last + ((text.codePointAt(last) ?? 0) > 0xffff ? 2 : 1);
    if (accepts(text, start, end)) yield { start, end, from, to };
  }
}

/**
 * Knuth-Morris-Pratt, with `indexOf` to leap to the next likely place.
 * `indexOf` alone takes length times length on repetitive text.
 */
function* occurrences(haystack: string, needle: string): Generator<number> {
  const anchor = needle.slice(0, ANCHOR_LENGTH);
  let at = needle ? haystack.indexOf(anchor) : -1;
  if (at === -1) return;
  const borders = bordersOf(needle);
  for (let matched = 0; at !== -1 && at < haystack.length; ) {
    matched = advance(needle, borders, matched, haystack.charCodeAt(at++));
    if (matched === needle.length) {
      yield at - matched;
      matched = borders[matched - 1] ?? 0;
    }
    if (matched === 0) at = haystack.indexOf(anchor, at);
  }
}

/** For each prefix of the needle, the length of the longest shorter prefix that it ends with. */
function bordersOf(needle: string): Int32Array {
  const borders = new Int32Array(needle.length);
  for (let at = 1; at < needle.length; at++) {
    borders[at] = advance(needle, borders, borders[at - 1] ?? 0, needle.charCodeAt(at));
  }
  return borders;
}

function advance(needle: string, borders: Int32Array, matched: number, unit: number): number {
  let length = matched;
  while (length > 0 && needle.charCodeAt(length) !== unit) length = borders[length - 1] ?? 0;
  return needle.charCodeAt(length) === unit ? length + 1 : 0;
}
