import type { JsonObject } from "../../core/lib/json.ts";
import { invalid } from "../failure.ts";
import type { Block, CountRequest } from "../request/wire.ts";
import type { Answer, Cited } from "../script.ts";

type DocumentBlock = Extract<Block, { type: "document" }>;

/** A full stop inside a word, as in the file name in a tag, ends no sentence. */
const NEXT_SENTENCE = /(?=\S)(?<=[.!?]\s+)/;
const TAG = /<\/?untrusted_document\b[^<>]*>/g;

function documentsIn({ messages }: CountRequest): DocumentBlock[] {
  return messages.flatMap(({ content }) => content.filter((block) => block.type === "document"));
}

export function checkCitable(request: CountRequest): void {
  const documents = documentsIn(request);
  const { length } = documents.filter(({ citations }) => citations?.enabled);
  if (length > 0 && length < documents.length)
    throw invalid("Citations must be enabled on all documents or on none.");
}

/** Cites the sentence that shares the most words with the question, if one shares any. PDFs are not decoded. */
export function citingAnswer(request: CountRequest, question: string): Answer | undefined {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]{4,}/gu) ?? [];
  const asked = new Set(wordsOf(question));
  let best: { shared: number; claim?: string; cited?: Cited } = { shared: 0 };
  for (const [document, { source, citations }] of documentsIn(request).entries()) {
    if (!citations?.enabled || source.type !== "text") continue;
    for (const quote of source.data.split(NEXT_SENTENCE)) {
      const claim = quote.replace(TAG, "").trim();
      const shared = new Set(wordsOf(claim).filter((word) => asked.has(word))).size;
      if (shared > best.shared) best = { shared, claim, cited: { claim, document, quote } };
    }
  }
  return best.cited && { text: `This is a simulated answer. ${best.claim}`, citations: [best.cited] };
}

/** An answer as the provider cuts it up: a block for each claim that cites, and one for each stretch between. */
export function citedBlocks(
  request: CountRequest,
  text: string,
  citations: Cited[] = [],
): { type: "text"; text: string; citations: JsonObject[] | null }[] {
  const documents = documentsIn(request);
  const blocks: ReturnType<typeof citedBlocks> = [];
  let from = 0;
  for (const { claim, document, quote, page = 1 } of citations) {
    const at = text.indexOf(claim, from);
    if (at < 0) continue;
    const { source, title = null } = documents[document] ?? {};
    const start = source?.type === "text" ? Math.max(0, source.data.indexOf(quote)) : undefined;
    const place =
      start === undefined
        ? { type: "page_location", start_page_number: page, end_page_number: page + 1 }
        : { type: "char_location", start_char_index: start, end_char_index: start + quote.length };
    const citation = {
      ...place,
      cited_text: quote,
      document_index: document,
      document_title: title,
      file_id: null,
    };
    blocks.push(
      { type: "text", text: text.slice(from, at), citations: null },
      { type: "text", text: claim, citations: [citation] },
    );
    from = at + claim.length;
  }
  blocks.push({ type: "text", text: text.slice(from), citations: null });
  return blocks.filter((block) => block.text);
}
