import { type Conventions, conventionsOf } from "./conventions.ts";
import { type Folded, fold } from "./fold.ts";
import { type Reading, statedValues } from "./passage.ts";
import { findQuote, hasCharacters, type Span } from "./search.ts";

export interface SourceDocument {
  id: string;
  text: string;
}

interface Source extends Folded {
  id: string;
  conventions: Conventions;
}

/** One place where a quote stands, with what has been read from it so far. */
export interface Passage {
  source: Source;
  span: Span;
  stated: Partial<Record<Reading, Set<string | number>>>;
}

/** Copies of a quote differ only in their surroundings, so reading a few in each document is enough. */
const MAX_PASSAGES = 20;

const WRAPPING = /^(?:["'“‘«\s]|\.{3}|…){1,8}|(?:["'”’»\s]|\.{3}|…){1,8}$/g;

/** The documents of one answer. Each is folded at most once, and each quote searched for at most once. */
export class Sources {
  readonly #documents: readonly SourceDocument[];
  readonly #folded: Source[] = [];
  readonly #found = new Map<string, Passage[]>();

  constructor(documents: readonly SourceDocument[]) {
    this.#documents = documents;
  }

  /** Where the quote stands, in document order; failing that, the quote without marks or dots around it. */
  passages(quote: string): Passage[] {
    let found = this.#found.get(quote);
    if (!found) {
      const bare = unwrapped(quote);
      found = this.#search(quote);
      if (found.length === 0 && bare !== quote) found = this.#search(bare);
      this.#found.set(quote, found);
    }
    return found;
  }

  /** For a quote that has no passage: whether only its edges are at fault. */
  isClipped(quote: string): boolean {
    const needle = fold(quote).key;
    return this.#folded.some((source) => hasCharacters(source, needle));
  }

  #search(quote: string): Passage[] {
    const needle = fold(quote).key;
    return this.#documents.flatMap(({ id, text }, index) => {
      this.#folded[index] ??= { id, conventions: conventionsOf(text), ...fold(text) };
      const source = this.#folded[index];
      const passages: Passage[] = [];
      for (const span of findQuote(source, needle)) {
        if (passages.push({ source, span, stated: {} }) === MAX_PASSAGES) break;
      }
      return passages;
    });
  }
}

export function unwrapped(quote: string): string {
  return quote.replace(WRAPPING, "");
}

export function valuesIn(passage: Passage, reading: Reading): Set<string | number> {
  passage.stated[reading] ??= new Set(statedValues(passage.source, passage.span, reading));
  return passage.stated[reading];
}
