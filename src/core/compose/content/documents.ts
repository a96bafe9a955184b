import { PAGE_END, type Quotable, type ReadDocument, type VisualFile } from "../../documents/document.ts";
import type { Model } from "../../models/catalog.ts";
import { type Block, messageBlock } from "../../request/block.ts";
import { digestOf, measure, measureContent } from "../../request/measure.ts";
import type { Draft } from "../draft.ts";
import { earlierCopy } from "../history/earlier-documents.ts";
import { tagsFor } from "../trust/wrap.ts";
import { type Fittable, PRIORITY, untrimmed } from "./content.ts";

/**
 * Each document is wrapped and sent in blocks of its own. One that got no room is left out, and one that the history
 * holds, from `firstTurn` on, is replaced by a note. `oldestTurn` is the earliest turn that such a note points to.
 */
export async function documentContent(
  { documents, model, loop, call }: Draft,
  firstTurn: number,
): Promise<Fittable & { oldestTurn: number }> {
  const history = loop ?? call.conversation?.history ?? [];
  const copies = documents.map((document) => earlierCopy(document, history, firstTurn));
  const contents = await Promise.all(
    documents.map((document, index) => {
      const copy = copies[index];
      if (copy) return asNote(document, copy.note, model);
      return document.file ? asFile(document, document.file, model) : asText(document);
    }),
  );
  return {
    sections: contents.flatMap(({ sections }) => sections),
    toBlocks: async (partOf) => (await Promise.all(contents.map((each) => each.toBlocks(partOf)))).flat(),
    oldestTurn: Math.min(...copies.map((copy) => copy?.turn ?? Infinity)),
  };
}

async function asNote(document: ReadDocument, text: string, model: Model): Promise<Fittable> {
  const name = `document:${document.id}`;
  const block = messageBlock("document", { type: "text", text }, { name, ...(await measure(text, model)) });
  const source = document.file ? undefined : { ...sourceOf(document, document.text), repeated: true };
  return untrimmed(name, [{ ...block, source }]);
}

function asText(document: ReadDocument): Fittable {
  const { id, title, text: whole, priority = PRIORITY.document, trimmable, minTokens } = document;
  const section = {
    name: `document:${id}`,
    text: whole,
    priority,
    trimmable,
    minTokens,
    untrusted: { id, title },
  };
  return {
    sections: [section],
    async toBlocks(partOf) {
      const { name, text, kept, tokens } = partOf(section);
      if (!text) return [];
      const block = messageBlock(
        "document",
        { type: "text", text },
        { name, tokens, digest: await digestOf(text) },
      );
      // A text cut within its first page keeps one page end, so that a quote from it still gets a page number.
      const lostPages = whole.includes(PAGE_END) && !kept.includes(PAGE_END);
      return [{ ...block, source: sourceOf(document, lostPages ? kept + PAGE_END : kept) }];
    },
  };
}

/** A PDF or an image cannot be trimmed. It stands between the two tags. */
async function asFile(
  document: ReadDocument,
  { content, digest, tokens }: VisualFile,
  model: Model,
): Promise<Fittable> {
  const name = `document:${document.id}`;
  const tag = async (text: string): Promise<Block> =>
    messageBlock("document", { type: "text", text }, { name, ...(await measure(text, model)) });
  const [opening, closing] = tagsFor(document.id, document.title);
  const facts = { name, digest, tokens: tokens ?? (await measureContent(content, model)).tokens };
  const source = { ...sourceOf(document, document.text), visual: true };
  return untrimmed(name, [
    await tag(opening),
    { ...messageBlock("document", content, facts), source },
    await tag(closing),
  ]);
}

function sourceOf({ id, title, url }: ReadDocument, text: string): Quotable {
  return { id, title, url, text };
}
