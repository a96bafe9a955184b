import type { Model } from "../../models/catalog.ts";
import type { Content, ProviderMessage } from "../../provider.ts";
import { type Block, type HistoryTurn, messageBlock, tokensOf } from "../../request/block.ts";
import { measureContent } from "../../request/measure.ts";

/**
 * A cut changes the start of the messages, which loses their cache entry. Cutting down to half the
 * room pays for that once, and the next many turns only extend the prefix.
 */
const SHARE_KEPT = 0.5;

export async function historyTurn(messages: ProviderMessage<Content>[], model: Model): Promise<HistoryTurn> {
  const blocks = messages.flatMap(({ role, content: contents }) =>
    contents.map(async (content) => {
      const measured = await measureContent(content, model);
      return messageBlock("history", content, { ...measured, place: role, stability: "conversation" });
    }),
  );
  return Promise.all(blocks);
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
