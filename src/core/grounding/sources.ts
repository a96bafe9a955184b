import type { Quotable } from "../documents/document.ts";
import { type Conventions, conventionsOf } from "./conventions.ts";
import { type Folded, fold, withoutStops } from "./fold.ts";
import { ALL_MARKUP, type Rendered, render } from "./markup.ts";
import { withoutFooters } from "./pages.ts";
import { type Reading, statedValues } from "./passage.ts";
import { hasPdfDamage, mended } from "./pdf-damage.ts";
import { findQuote, findRedaction, hasCharacters, isRedaction, type Span } from "./search.ts";

export type SourceDocument = Quotable;

interface Source extends Folded, Rendered {
  document: SourceDocument;
  conventions: Conventions;
}

/** One place where a quote stands, with what has been read from it so far. */
export interface Passage {
  source: Source;
  span: Span;
  stated: Partial<Record<Reading, Set<string | number>>>;
  words?: Folded;
}

/** Copies of a quote differ only in their surroundings, so reading a few in each document is enough. */
const MAX_PASSAGES = 20;

const WRAPPING = /^(?:["'“‘«\s]|\.{3}|…){1,8}|(?:["'”’»\s]|\.{3}|…){1,8}$/g;

/** The documents of one answer. Each is folded once, and again if it needs mending or has tags, and each quote looked up once. */
export class Sources {
  readonly #documents: readonly SourceDocument[];
  #folded: Source[] | undefined;
  #untagged: Source[] | undefined;
  #unbroken: Source[] | undefined;
  #mended: Source[] | undefined;
  readonly #found = new Map<string, Passage[]>();

  constructor(documents: readonly SourceDocument[]) {
    this.#documents = documents;
  }

  /** Whether the model saw more than these texts. */
  get hasPictures(): boolean {
    return this.#documents.some(({ visual }) => visual);
  }

  /** Where the quote stands, in document order. */
  passages(quote: string): Passage[] {
    let found = this.#found.get(quote);
    if (!found) {
      found = this.#search(quote);
      this.#found.set(quote, found);
    }
    return found;
  }

  /** For a quote that was not found: true if it is in a document but cuts a word or number in two. */
  isClipped(quote: string): boolean {
    const needle = fold(render(quote).text).key;
    return (this.#folded ?? []).some((source) => hasCharacters(source, needle));
  }

  /** Tries the quote as written, without surrounding quote marks or dots, without tags, across page breaks, and with PDF damage mended. */
  #search(written: string): Passage[] {
    this.#folded ??= this.#documents.map((document) => sourceOf(document, render(document.text)));
    const quote = render(written).text;
    const bare = unwrapped(quote);
    for (const form of new Set([quote, bare])) {
      const found = passagesIn(this.#folded, form);
      if (found.length > 0) return found;
    }
    this.#untagged ??= this.#folded.flatMap(({ document, edits }) => {
      const untagged = render(document.text, ALL_MARKUP);
      return untagged.edits.length > edits.length ? sourceOf(document, untagged) : [];
    });
    const found = passagesIn(this.#untagged, unwrapped(render(written, ALL_MARKUP).text));
    if (found.length > 0) return found;
    this.#unbroken ??= this.#folded.flatMap(({ document, text, edits }) => {
      const unbroken = withoutFooters(text);
      return unbroken === text ? [] : sourceOf(document, { text: unbroken, edits });
    });
    const across = passagesIn(this.#unbroken, bare);
    if (across.length > 0) return across;
    this.#mended ??= this.#folded
      .filter(({ text }) => hasPdfDamage(text))
      .map(({ document, text, edits }) => sourceOf(document, { text: mended(text), edits }));
    return passagesIn(this.#mended, mended(bare));
  }
}

function sourceOf(document: SourceDocument, { text, edits }: Rendered): Source {
  return { document, edits, conventions: conventionsOf(text), ...fold(text) };
}

function passagesIn(sources: Source[], quote: string): Passage[] {
  const needle = fold(quote).key;
  return sources.flatMap((source) => {
    const passages: Passage[] = [];
    for (const span of isRedaction(quote) ? findRedaction(source, quote) : findQuote(source, needle)) {
      if (passages.push({ source, span, stated: {} }) === MAX_PASSAGES) break;
    }
    return passages;
  });
}

export function unwrapped(quote: string): string {
  return quote.replace(WRAPPING, "");
}

export function valuesIn(passage: Passage, reading: Reading): Set<string | number> {
  passage.stated[reading] ??= new Set(statedValues(passage.source, passage.span, reading));
  return passage.stated[reading];
}

export function wordsIn(passage: Passage): Folded {
  passage.words ??= withoutStops(passage.source, passage.span.from, passage.span.to);
  return passage.words;
}
