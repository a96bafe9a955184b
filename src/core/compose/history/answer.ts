import type { FinishedTurn } from "../../call.ts";
import type { Model } from "../../models/catalog.ts";
import type { Content } from "../../provider.ts";
import { type HistoryTurn, tokensOf } from "../../request/block.ts";
import { isThinking, withoutThinking } from "./thinking.ts";
import { historyTurn } from "./turns.ts";

/** Stands for a blank answer, which the provider would refuse. */
const NO_ANSWER = "(no answer)";

/** An answer as later requests can send it. `model` is the session's own. */
export async function answerBlocks(finished: FinishedTurn, model: Model): Promise<HistoryTurn> {
  const { reply, result } = finished;
  const measure = (content: Content[]): Promise<HistoryTurn> =>
    historyTurn([{ role: "assistant", content: content.flatMap(sendable) }], model);
  const written = await measure(reply.content);
  const said = withoutThinking(written);

  // The text of thinking is hidden, but all of it is billed again as input. It is the rest of the reply's output.
  const hidden = Math.max(1, reply.usage.outputTokens - tokensOf(said));
  const tokens = Math.ceil(hidden / (written.length - said.length));
  const kept = mayKeepThinking(finished, model) ? written : said;
  // A message cannot end in thinking, as a reply that was cut short may.
  const blocks = kept
    .slice(0, kept.findLastIndex((block) => !isThinking(block)) + 1)
    .map((block) => (isThinking(block) ? { ...block, tokens } : block));
  if (result.object === undefined && blocks.length > 0) return blocks;

  // An object is replayed as the caller got it, without the values that grounding dropped.
  const text = await measure([{ type: "text", text: /\S/.test(result.text) ? result.text : NO_ANSWER }]);
  const firstSaid = blocks.findIndex((block) => !isThinking(block));
  return [...blocks.slice(0, firstSaid), ...text];
}

function sendable(content: Content): Content[] {
  if (content.type !== "text") return [content];
  return /\S/.test(content.text) ? [{ type: "text", text: content.text.toWellFormed() }] : [];
}

function mayKeepThinking({ request, result }: FinishedTurn, model: Model): boolean {
  if (result.toolCalls) return true;
  // Repairs are not kept, and the session's model may be unable to read a fallback's thinking.
  return result.model === model.id && !request.some(({ kind }) => kind === "repair");
}
