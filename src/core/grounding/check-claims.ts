import { groundedHint, mismatchHint } from "./hints.ts";
import { originalRange } from "./markup.ts";
import { pageAt } from "./pages.ts";
import { QuotePool } from "./quote-pool.ts";
import type { FieldGrounding, GroundingStatus } from "./report.ts";
import { sentenceAround } from "./sentence.ts";
import type { Passage, Sources } from "./sources.ts";
import { isSpecific } from "./specificity.ts";
import { type Check, type Support, supportFor } from "./support.ts";

export type Verdict = Omit<FieldGrounding, "path" | "value">;

export interface Claim {
  value: unknown;
  check: Check;
  minLength: number | undefined;
  /** Lists of quotes, the most likely first. Many claims may share one list. */
  quotes: (readonly string[])[];
}

const CLIPPED =
  "The document has these characters, but the quote cuts a word or number, or leaves a negation outside.";
const VAGUE = "The quote could stand anywhere. It needs the label or the words around the value.";

/** A longer list of quotes is indexed. */
const FEW_QUOTES = 8;

/** Gives a claim the first quote that proves its value or, if none does, the one that came nearest. */
export function claimChecker(sources: Sources): (claim: Claim) => Verdict {
  const pools = new Map<readonly string[], Map<number | undefined, QuotePool>>();

  function* candidates({ quotes, minLength }: Claim, support: Support): Generator<string> {
    for (const list of quotes) {
      if (list.length <= FEW_QUOTES) {
        yield* list;
        continue;
      }
      const byLength = pools.get(list) ?? new Map<number | undefined, QuotePool>();
      const pool = byLength.get(minLength) ?? new QuotePool(list, minLength, sources);
      pools.set(list, byLength.set(minLength, pool));
      yield* pool.candidates(support);
    }
  }

  return (claim) => {
    const { value, check, minLength } = claim;
    const support = supportFor(value, check);
    let mismatch: [string, Passage] | undefined;
    let absent: string | undefined;
    let short: string | undefined;
    for (const quote of candidates(claim, support)) {
      if (!isSpecific(quote, minLength, sources)) {
        short ??= quote;
        continue;
      }
      const passages = sources.passages(quote);
      const proof = passages.find(support.isIn);
      if (proof) return withHint(verdict("grounded", quote, proof), groundedHint(value, check, proof));
      if (passages[0]) mismatch ??= [quote, passages[0]];
      absent ??= quote;
    }
    if (mismatch)
      return withHint(verdict("value_mismatch", ...mismatch), mismatchHint(value, check, mismatch[1]));
    if (absent && sources.hasPictures && !sources.isClipped(absent)) return verdict("unverifiable", absent);
    if (absent) return withHint(verdict("citation_not_found", absent), sources.isClipped(absent) && CLIPPED);
    if (short) return withHint(verdict("citation_too_short", short), minLength === undefined && VAGUE);
    return verdict("no_citation");
  };
}

export function verdict(status: GroundingStatus, quote?: string, passage?: Passage): Verdict {
  const nowhere = { status, quote: quote ?? null, documentId: null, start: null, end: null, sentence: null };
  if (!passage) return nowhere;
  const { source, span } = passage;
  const { id, text, messageId } = source.document;
  const { start, end } = originalRange(source.edits, span.start, span.end);
  const page = pageAt(text, start);
  const place = { documentId: id, start, end, ...(page && { page }), ...(messageId && { messageId }) };
  return { ...nowhere, ...place, sentence: sentenceAround(text, start, end) };
}

function withHint(result: Verdict, hint: string | false | undefined): Verdict {
  return hint ? { ...result, hint } : result;
}
