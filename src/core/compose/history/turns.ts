import type { Model } from "../../models/catalog.ts";
import type { ProviderMessage } from "../../provider.ts";
import type { Block } from "../../request/block.ts";
import { measureContent } from "../../request/measure.ts";

/** A user message and its answer. */
export type HistoryTurn = Block[];

/**
 * A cut changes the start of the messages, which loses their cache entry. Cutting down to half the
 * room pays for that once, and the next many turns only extend the prefix.
 */
const SHARE_KEPT = 0.5;

export async function historyTurn(messages: ProviderMessage[], model: Model): Promise<HistoryTurn> {
  const blocks = messages.flatMap(({ role, content: contents }) =>
    contents.map(async (content): Promise<Block> => {
      return {
        kind: "history",
        name: "history",
        place: role,
        content,
        ...(await measureContent(content, model)),
      };
    }),
  );
  return Promise.all(blocks);
}

export function tokensOf(blocks: readonly { tokens: number }[]): number {
  return blocks.reduce((sum, block) => sum + block.tokens, 0);
}

/** A tool result cannot be sent without the turn that called the tool. */
export function answersToolCall([first]: Block[]): boolean {
  return first?.place === "user" && first.content.type === "tool_result";
}

/** How many of the oldest turns to leave out of a history that is over its room. */
export function turnsToCut(history: HistoryTurn[], room: number): number {
  let cut = history.length;
  let tokens = 0;
  for (const [index, turn] of [...history.entries()].reverse()) {
    tokens += tokensOf(turn);
    // The newest exchange may take all the room: without it the question has no context.
    if (tokens > (cut === history.length ? room : room * SHARE_KEPT)) break;
    if (!answersToolCall(turn)) cut = index;
  }
  return cut;
}
