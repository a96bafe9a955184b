import type { Call } from "../call.ts";
import { invalidField } from "../errors.ts";
import { LONE_SURROGATE } from "../lib/text.ts";
import type { Catalog } from "../models/catalog.ts";
import { type Draft, renderDraft } from "./draft.ts";
import { assertImagesFit, imageLoad } from "./history/limits.ts";
import { hasForgedTag } from "./trust/neutralise.ts";

/** Throws for input that cannot be answered, which is the caller's mistake and leaves no run. */
export async function draftCall(call: Call, catalog: Catalog | undefined, tag?: string): Promise<Draft> {
  const draft = await renderDraft(call, catalog, tag);
  assertSendable(draft);
  assertFilesSendable(draft);
  assertQuotable(draft);
  return draft;
}

/** The provider refuses blank messages and halves of a character. Say so here, by field, before any spend. */
function assertSendable({ call, setup, documents, input, toolOutcomes }: Draft): void {
  const inputPath = input.name === "template" ? "/variables" : "/question";
  const inputTexts = input.rest.map((piece) => (typeof piece === "string" ? piece : piece.text));
  const assertWellFormed = (path: string, text: string): void => {
    if (!text.isWellFormed()) throw invalidField(path, LONE_SURROGATE);
  };
  assertWellFormed("/variables", setup.system.rest);
  for (const text of inputTexts) assertWellFormed(inputPath, text);
  for (const [index, { id, text, title = "", url = "" }] of documents.entries()) {
    assertWellFormed(`/documents/${index}/id`, id);
    assertWellFormed(`/documents/${index}/title`, title);
    assertWellFormed(`/documents/${index}/url`, url);
    assertWellFormed(`/documents/${index}/text`, text);
  }

  const hasInput = [input.head, ...input.rest].some((piece) => typeof piece !== "string" || /\S/.test(piece));
  if (hasInput || documents.length > 0 || toolOutcomes.length > 0 || call.conversation?.attachments?.length)
    return;
  if (input.name === "template")
    throw invalidField(inputPath, "The template rendered to blank text, which leaves nothing to answer.");
  const cause = call.prompt
    ? " All of this prompt is system text. In a file, the user's message follows a <!-- user --> line."
    : "";
  throw invalidField(inputPath, `There is nothing to answer. Send a question or documents.${cause}`);
}

function assertFilesSendable({ documents }: Draft): void {
  // A tag in a text is replaced by a notice, but a PDF goes as it is.
  const forged = documents.findIndex(({ file, text }) => file && hasForgedTag(text));
  if (forged >= 0) {
    throw invalidField(
      `/documents/${forged}/data`,
      "The PDF holds an untrusted_document tag, which could end its wrapping. Set visual to false to send only its text.",
    );
  }
  const images = documents.flatMap(({ file }) => (file?.content.type === "image" ? file.content : []));
  assertImagesFit(imageLoad(images), "/documents");
}

/** A quote is looked for in the untrusted texts alone, and the report names each by its id. */
function assertQuotable({ call, output, documents, input, toolOutcomes }: Draft): void {
  const variables = input.rest.flatMap((piece) => (typeof piece === "string" ? [] : piece.untrusted));
  const twin = documents.findIndex(({ id }) => variables.includes(id));
  if (twin >= 0) {
    throw invalidField(
      `/documents/${twin}/id`,
      `"${documents[twin]?.id}" is also the name of an untrusted variable. Give the document another id.`,
    );
  }
  const { cite = [], groundingDrop = true } = output?.spec ?? {};
  const sources = documents.length + variables.length + toolOutcomes.length;
  // A session may have earlier documents, and "hello" needs none.
  if (call.conversation || sources > 0 || Object.keys(cite).length === 0 || !groundingDrop) return;
  throw invalidField(
    "/documents",
    'There is nothing to quote from, so every cited field would be null. Send the text as a document, list its variable under "untrusted", or set "cite" to [].',
  );
}
