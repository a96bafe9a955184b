import { tagsFor } from "../compose/trust/wrap.ts";
import type { Quotable } from "../documents/document.ts";
import type { ReplyCitation } from "../provider.ts";
import { type Block, sourcesIn } from "../request/block.ts";
import { citable } from "../request/citable.ts";
import { originalRange } from "./markup.ts";
import { pageAt } from "./pages.ts";
import type { AnswerCitation } from "./report.ts";
import { Sources } from "./sources.ts";

type Range = { start: number; end: number };

/** Looks for each of the provider's citations in the document that it names. */
export function checkCitations(citations: ReplyCitation[], request: Block[]): AnswerCitation[] {
  const repeated = sourcesIn(request).filter((source) => source.repeated);
  const documents = request.filter(citable).map(({ source }) => {
    // One that this turn brought again has the name that this turn gave it.
    const document = repeated.find(({ text }) => text === source?.text) ?? source;
    return document && { document, sources: new Sources([document]) };
  });

  return citations.map((citation) => {
    const { answerStart, answerEnd } = citation;
    const nowhere = { documentId: null, start: null, end: null, answerStart, answerEnd };
    const cited = documents[citation.documentIndex];
    if (!cited) return { status: "citation_not_found", quote: citation.quote, ...nowhere };

    const { id, text, title, url, visual, messageId } = cited.document;
    // The provider cuts the text into sentences with its tags on.
    const quote = citation.quote.replace(/<\/?untrusted_document\b[^<>]*>/g, "").trim();
    const named = { quote, ...nowhere, documentId: id, title, url, messageId };
    const range = exactRange(cited.document, quote, citation) ?? foldedRange(cited.sources, quote, citation);
    if (range) return { status: "grounded", ...named, ...range, page: pageAt(text, range.start) };
    return visual
      ? { status: "unverifiable", ...named, page: citation.page }
      : { status: "citation_not_found", ...named };
  });
}

/** The provider's offset only says which copy is meant. It counts the opening tag, and its unit is not documented. */
function exactRange(
  { id, title, text }: Quotable,
  quote: string,
  { start: given }: ReplyCitation,
): Range | undefined {
  if (given === undefined || quote === "") return undefined;
  const after = text.indexOf(quote, given - tagsFor(id, title)[0].length);
  const start = after < 0 ? text.lastIndexOf(quote) : after;
  return start < 0 ? undefined : { start, end: start + quote.length };
}

/** The provider reads a PDF with an extractor of its own, whose spacing differs. */
function foldedRange(sources: Sources, quote: string, { page }: ReplyCitation): Range | undefined {
  const places = sources.passages(quote).map(({ source, span }) => {
    const range = originalRange(source.edits, span.start, span.end);
    return { range, page: pageAt(source.document.text, range.start) };
  });
  return (places.find((place) => place.page === page) ?? places[0])?.range;
}
