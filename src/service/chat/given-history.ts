import type { PastMessage } from "../../contract/chat.ts";
import type { ChatResult } from "../../contract/sessions.ts";
import type { SentMessage, StoredTurn } from "../../contract/sessions-stored.ts";
import { historyTurn } from "../../core/compose/history/turns.ts";
import { invalidField } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import type { Model } from "../../core/models/catalog.ts";
import { NO_USAGE } from "../../core/models/cost.ts";
import { reportOf } from "../../core/result/budget-report.ts";
import { type Body, toBody } from "../../store/sessions/bodies.ts";
import type { Attribution } from "../resolve-call.ts";
import { answerMetadata, historyBlocks } from "./stored-turn.ts";

/** More than any window holds. It is all saved in one batch. */
const MAX_LENGTH = 4_000_000;

/** The user's messages and their answer, from before the session. A greeting answers no message. */
export interface Exchange {
  messages: SentMessage[];
  answer: { id: string; text: string };
}

export function readGivenHistory(history: PastMessage[]): Exchange[] {
  const exchanges: Exchange[] = [];
  const ids = new Set<string>();
  let messages: SentMessage[] = [];
  let length = 0;
  for (const [index, { id = newId("msg"), role, ...message }] of history.entries()) {
    const given = message.text ?? message.content ?? message.parts ?? [];
    const text =
      typeof given === "string"
        ? given
        : given.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
    if (!/\S/.test(text)) throw invalidField(`/history/${index}`, "The message is blank. Leave it out.");
    if (ids.has(id))
      throw invalidField(`/history/${index}/id`, `Two messages have the id "${id}". Give each its own.`);
    ids.add(id);
    length += text.length;
    if (role === "user") messages.push({ id, parts: [{ type: "text", text }] });
    else {
      exchanges.push({ messages, answer: { id, text } });
      messages = [];
    }
  }
  if (messages.length > 0)
    throw invalidField(
      `/history/${history.length - 1}`,
      "History ends with an answer. Send a message that has none yet in messages.",
    );
  if (length > MAX_LENGTH)
    throw invalidField(
      "/history",
      `It has ${length} characters, and the limit is ${MAX_LENGTH}. Leave out the oldest messages.`,
    );
  return exchanges;
}

/** As turns that cost nothing and were no run, so that they are trimmed, listed and exported like any other. */
export function toGivenTurns(
  exchanges: Exchange[],
  model: Model,
  { entry, tenantId, sessionId }: { entry: Attribution; tenantId: string; sessionId: string },
): Promise<(Body & { value: StoredTurn })[]> {
  return Promise.all(
    exchanges.map(async ({ messages, answer }) => {
      const asked = messages.flatMap(({ parts }) => parts.filter((part) => part.type === "text"));
      const blocks = await historyTurn(
        [
          { role: "user", content: asked },
          { role: "assistant", content: [{ type: "text", text: answer.text }] },
        ],
        model,
      );
      const result: ChatResult = {
        id: newId("turn"),
        text: answer.text,
        stopReason: "end_turn",
        model: "",
        simulated: false,
        promptRef: null,
        prefixSignature: "",
        budget: reportOf(0, []),
        warnings: [],
        costUsd: 0,
        usage: NO_USAGE,
        cache: {
          markers: [],
          outcome: "miss",
          cause: null,
          reason: "Given as history.",
          lostTokens: 0,
          lostUsd: 0,
        },
        sessionId,
        messageId: answer.id,
        turnsLeftOut: 0,
        replayed: false,
      };
      const value: StoredTurn = {
        messages,
        toolResults: [],
        blocks: historyBlocks(blocks),
        tokenizer: model.tokenizer,
        answer: answerMetadata(result, entry, tenantId, Date.now()),
      };
      return { ...(await toBody(result.id, value)), value };
    }),
  );
}
