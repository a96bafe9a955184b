import { MAX_JSON_DEPTH } from "../lib/json.ts";
import { EACH, formatPath, type PathSegment } from "./path.ts";

/** The model's quotes, by the field that they were given for. */
export interface CitationIndex {
  /** Quotes for this field, or for something inside it. */
  own(path: readonly PathSegment[]): string[];
  /** Quotes for this field of an array's items that do not say which item. */
  shared(path: readonly PathSegment[]): string[];
}

export function indexCitations(citations: { path: PathSegment[]; quote: string }[]): CitationIndex {
  const own = new Map<string, string[]>();
  const shared = new Map<string, string[]>();
  for (const { path, quote } of citations) {
    if (quote.trim() === "" || path.length > MAX_JSON_DEPTH) continue;
    for (let length = 0; length <= path.length; length++) add(own, formatPath(path.slice(0, length)), quote);
    if (!path.some((step) => typeof step === "number")) add(shared, withoutIndexes(path), quote);
  }
  return {
    // A model writes index 2 and the key "2" the same way, so they are looked up as one.
    own: (path) => own.get(formatPath(path)) ?? own.get(formatPath(path.map(asIndex))) ?? [],
    shared: (path) => shared.get(withoutIndexes(path)) ?? [],
  };
}

function add(quotes: Map<string, string[]>, key: string, quote: string): void {
  if (!quotes.get(key)?.push(quote)) quotes.set(key, [quote]);
}

function withoutIndexes(path: readonly PathSegment[]): string {
  return formatPath(path.filter((step) => step !== EACH && typeof step !== "number"));
}

function asIndex(step: PathSegment): PathSegment {
  return typeof step === "string" && /^\d+$/.test(step) ? Number(step) : step;
}
