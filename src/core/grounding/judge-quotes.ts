import { DEFAULT_MIN_LENGTH } from "../output/spec.ts";
import { SPACE } from "./characters.ts";
import type { FieldGrounding, GroundingStatus } from "./report.ts";
import { isRedaction } from "./search.ts";
import { sentenceAround } from "./sentence.ts";
import { type Passage, type Sources, unwrapped } from "./sources.ts";
import { type Match, mismatchHint, supportFor } from "./support.ts";

export type Verdict = Omit<FieldGrounding, "path" | "value">;

export interface Claim {
  value: unknown;
  match: Match;
  minLength: number | undefined;
  quotes: readonly string[];
}

const CLIPPED =
  "The document has these characters, but the quote cuts a word or number, or leaves a negation outside.";

const GAP = new RegExp(String.raw`(?:${SPACE.source}|\p{Pd})+`, "gu");

/** Scripts in which one character says about as much as a syllable or a short word. */
const DENSE = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}]/gu;

/** The first quote that proves the value or, if none does, the one that came nearest. */
export function judge({ value, match, minLength, quotes }: Claim, sources: Sources): Verdict {
  const supports = supportFor(value, match);
  let mismatch: [string, Passage] | undefined;
  let absent: string | undefined;
  for (const quote of quotes) {
    const length = lengthOf(quote);
    const isShort = length < Math.max(1, minLength ?? DEFAULT_MIN_LENGTH);
    // The default minimum length rejects quotes that any document has. A whole date, "May 1, 2012", is exempt.
    if (isShort && (match !== "date" || minLength !== undefined)) continue;
    const passages = sources.passages(quote);
    const proof = passages.find(supports);
    if (proof) return verdict("grounded", quote, proof);
    if (isShort) continue;
    if (passages[0]) mismatch ??= [quote, passages[0]];
    absent ??= quote;
  }
  if (mismatch)
    return { ...verdict("value_mismatch", ...mismatch), hint: mismatchHint(value, match, mismatch[1]) };
  if (absent)
    return { ...verdict("citation_not_found", absent), ...(sources.isClipped(absent) && { hint: CLIPPED }) };
  return quotes[0] ? verdict("citation_too_short", quotes[0]) : verdict("no_citation");
}

export function verdict(status: GroundingStatus, quote?: string, passage?: Passage): Verdict {
  const nowhere = { status, quote: quote ?? null, documentId: null, start: null, end: null, sentence: null };
  if (!passage) return nowhere;
  const { id, text } = passage.source.document;
  const { start, end } = passage.span;
  return { ...nowhere, documentId: id, start, end, sentence: sentenceAround(text, start, end) };
}

/** In characters, without the padding that matching would ignore. */
function lengthOf(quote: string): number {
  const visible = unwrapped(quote)
    .normalize("NFC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(GAP, " ")
    .trim();
  if (visible === "") return isRedaction(quote) ? 1 : 0;
  return visible.replace(DENSE, "__").replace(/[\u{10000}-\u{10ffff}]/gu, "_").length;
}
