import { PreambleError } from "../../core/errors.ts";
import { BATCH_PRICE_FACTOR } from "../../core/messages/batch.ts";
import { costNano, NO_USAGE, type Usage } from "../../core/models/cost.ts";
import { preview } from "../../core/run.ts";
import { readDocuments } from "../call/build-call.ts";
import type { DocumentFile } from "./documents.ts";
import { markedTokens, type Plan } from "./plan.ts";

const SAMPLED_DOCUMENTS = 40;

/**
 * From a sample of the documents, if every cached prefix is read and nothing is repaired. `outputNano` is for 100 tokens
 * in every answer. Both are null for a model without prices.
 */
export async function estimateCost(
  plan: Plan,
  documents: DocumentFile[],
): Promise<Record<"inputNano" | "outputNano", number | null>> {
  const { model, groups } = plan;
  if (!model.prices) return { inputNano: null, outputNano: null };
  const price = (usage: Partial<Usage>): number =>
    (costNano({ ...NO_USAGE, ...usage }, model) ?? 0) * BATCH_PRICE_FACTOR;

  async function inputOf({ path }: DocumentFile): Promise<number> {
    const read = await readDocuments([path]);
    let nano = 0;
    for (const { questions, prefixTokens } of groups) {
      const previewed = await preview({ ...questions[0]?.call, documents: read }, plan.context);
      const marked = markedTokens(previewed);
      const inputTokens = previewed.blocks.reduce((sum, { tokens }) => sum + tokens, 0) - marked;
      nano += price({
        inputTokens,
        cacheReadTokens: prefixTokens,
        cacheWrite1hTokens: marked - prefixTokens,
      });
      nano += price({ inputTokens, cacheReadTokens: marked }) * (questions.length - 1);
    }
    return nano;
  }

  // Keys are hashes, so their order is random. Taking every nth file could pick only, say, each contract's cover letter.
  const sample = documents.toSorted((a, b) => (a.key < b.key ? -1 : 1)).slice(0, SAMPLED_DOCUMENTS);
  let sampled = 0;
  for (const document of sample)
    sampled += await inputOf(document).catch((error) =>
      error instanceof PreambleError ? 0 : Promise.reject(error),
    );
  const firstWrites = groups.map(
    ({ prefixTokens }) =>
      price({ cacheWrite1hTokens: prefixTokens }) - price({ cacheReadTokens: prefixTokens }),
  );
  const calls = documents.length * groups.flatMap(({ questions }) => questions).length;
  return {
    inputNano: firstWrites.reduce((sum, nano) => sum + nano, (sampled / sample.length) * documents.length),
    outputNano: price({ outputTokens: 100 }) * calls,
  };
}
