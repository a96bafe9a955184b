import type { FinishedTurn, Setup } from "../../call.ts";
import type { Block, HistoryTurn } from "../../request/block.ts";
import { digestOf } from "../../request/measure.ts";
import { signedDigest } from "../../request/signature.ts";
import type { Draft } from "../draft.ts";

// The provider takes a thinking block back only if all that came before it is unchanged: tools, system text,
// messages, and which thinking was among them. So a request either extends the last one, or sends no thinking.

/** What a turn's request held, as far as its answer's thinking depends on it. */
export interface ThinkingContext {
  /** A digest of the model, the tools, the system text and the prompt's own turns. A model may be unable to read another's thinking. */
  prefix: string;
  /** How many of the turns just before this one were sent with their thinking. */
  turns: number;
}

export function isThinking({ content }: { content: object }): boolean {
  return "type" in content && (content.type === "thinking" || content.type === "redacted_thinking");
}

export function withoutThinking(turn: HistoryTurn): HistoryTurn {
  return turn.filter((block) => !isThinking(block));
}

/** `offered` is how many turns had their thinking before the request was fitted, which keeps all of it or none. */
export async function thinkingContextOf(
  { request, setup }: FinishedTurn,
  offered: number,
): Promise<ThinkingContext> {
  return { prefix: await prefixDigest(setup, request), turns: request.some(isThinking) ? offered : 0 };
}

function prefixDigest({ model }: Setup, request: Block[]): Promise<string> {
  const prefix = request.filter(
    ({ place, kind }) =>
      place === "tools" || place === "system" || kind === "message" || kind === "message_variable",
  );
  return digestOf(model + prefix.map(signedDigest).join());
}

/** Whether the history's thinking was made under another model, tools or system text. False if unknown: the provider then refuses it. */
export async function hasStaleThinking({ call, setup }: Draft, system: Block[]): Promise<boolean> {
  const known = call.conversation?.thinkingPrefix;
  return known !== undefined && known !== (await prefixDigest(setup, system));
}

/** The draft with no thinking in its history. An open tool loop needs its own, so its calls and results become text. */
export function dropThinking(draft: Draft): Draft {
  const { conversation } = draft.call;
  if (!conversation) return draft;
  const history = conversation.history.map(withoutThinking);
  const call = { ...draft.call, conversation: { ...conversation, history, thinkingPrefix: undefined } };
  return { ...draft, call, loop: undefined };
}
