import { LRUCache } from "lru-cache";
import type { ReadDocument } from "../documents/document.ts";
import { invalidField, PreambleError } from "../errors.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Provider } from "../provider.ts";
import type { Warning } from "../result/warning.ts";
import type { Draft } from "./draft.ts";

/** The provider shows the model each page as a picture, besides its text. This estimate is used when it cannot count. */
const TOKENS_A_PAGE = 3000;

const counts = new LRUCache<string, number>({ max: 2000 });

/** The draft with the provider's count of each PDF that goes as pages, and what the caller should know of its files. */
export async function sizePdfs(
  draft: Draft,
  { provider, tag, signal }: { provider: Provider; tag?: string; signal?: AbortSignal },
): Promise<{ draft: Draft; warnings: Warning[] }> {
  const { model } = draft;
  assertPagesFit(draft);
  const warnings = draft.documents.flatMap(scanWarning);

  async function sized(document: ReadDocument): Promise<ReadDocument> {
    const { id, file, text, pages = 0 } = document;
    if (file?.content.type !== "document") return document;
    const key = [tag, provider.simulated, model.id, file.digest].join();
    let tokens = counts.get(key);
    try {
      const messages = [{ role: "user" as const, content: [file.content] }];
      tokens ??= await provider.countTokens({ model: model.id, max_tokens: 1, messages }, signal);
      counts.set(key, tokens);
    } catch (error) {
      if (!(error instanceof PreambleError) || error.code === "request_aborted") throw error;
      const message = `The size of "${id}" is an estimate: counting failed with ${error.code}.`;
      warnings.push({ code: "count_unavailable", message });
      tokens = estimateTokens(text, model) + pages * TOKENS_A_PAGE;
    }
    return { ...document, file: { ...file, tokens } };
  }

  const documents: ReadDocument[] = [];
  for (const document of draft.documents) documents.push(await sized(document));
  return { draft: { ...draft, documents }, warnings };
}

function assertPagesFit({ documents, model }: Draft): void {
  const pages = documents.reduce((sum, { file, pages = 0 }) => sum + (file ? pages : 0), 0);
  const limit = model.window < 1_000_000 ? 100 : 600;
  if (pages <= limit) return;
  throw invalidField(
    "/documents",
    `${model.id} looks at up to ${limit} pages of PDF in a call, and these have ${pages}. Split them, or set visual to false to send only their text.`,
  );
}

function scanWarning({ id, file, scannedPages = [] }: ReadDocument): Warning[] {
  if (scannedPages.length === 0) return [];
  const pages = scannedPages.slice(0, 10).join(", ") + (scannedPages.length > 10 ? " and more" : "");
  const effect = file
    ? "It went to the model as a PDF, and quotes from there cannot be checked."
    : "The model did not see what is there.";
  return [{ code: "scanned_pages", message: `"${id}" has no text layer on page ${pages}. ${effect}` }];
}
