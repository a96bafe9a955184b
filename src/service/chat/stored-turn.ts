import type { AnswerMetadata, ChatResult } from "../../contract/sessions.ts";
import type { HistoryBlock, SentMessage, SentPart, StoredTurn } from "../../contract/sessions-stored.ts";
import type { FinishedTurn } from "../../core/call.ts";
import { answerBlocks } from "../../core/compose/history/answer.ts";
import { isLargeImage } from "../../core/compose/history/limits.ts";
import type { PastTurn } from "../../core/compose/history/replay.ts";
import type { Quotable } from "../../core/documents/document.ts";
import { newId } from "../../core/lib/ids.ts";
import type { Model } from "../../core/models/catalog.ts";
import type { Content } from "../../core/provider.ts";
import type { Block } from "../../core/request/block.ts";
import { toTimestamp } from "../../store/page.ts";
import { unwrapped } from "../../store/sessions/messages.ts";
import type { Attribution } from "../resolve-call.ts";
import type { TurnInput } from "./input.ts";

/** A finished turn as a session keeps it: rendered text only, and nothing that points back to a prompt. */
export async function toStoredTurn(
  finished: FinishedTurn,
  input: TurnInput,
  answer: AnswerMetadata,
  model: Model,
): Promise<StoredTurn> {
  const { sent } = finished;
  const blocks = historyBlocks([...sent, ...(await answerBlocks(finished, model))]);
  const { toolResults } = input;
  return { messages: sentMessages(sent, input), toolResults, blocks, tokenizer: model.tokenizer, answer };
}

export function historyBlocks(blocks: Block[]): HistoryBlock[] {
  return blocks.flatMap((block): HistoryBlock[] => {
    if (block.place === "tools" || block.place === "system") return [];
    const { place, content, tokens, digest } = block;
    return [{ kind: "history", name: "history", place, content, tokens, digest }];
  });
}

/** The caller's messages. Documents and a prompt's rendered text join the last of them, or make one. */
function sentMessages(sent: Block[], input: TurnInput): SentMessage[] {
  const firstImage = sent.findIndex((block) => block.place === "user" && block.content.type === "image");
  const messages = input.messages.map((message) => ({
    ...message,
    parts: message.parts.map((part) =>
      part.type === "image" ? { ...part, block: firstImage + part.block } : part,
    ),
  }));

  const added: SentPart[] = [];
  let rendered = "";
  for (const [index, block] of sent.entries()) {
    if (block.place !== "user" || block.kind === "attachment") continue;
    if (block.source) added.push(documentPart(block.source, block.content, index));
    else if (block.kind !== "document" && block.content.type === "text") rendered += block.content.text;
  }
  if (rendered && input.text === undefined) added.push({ type: "text", text: rendered });
  const last = messages.pop() ?? { id: newId("msg"), parts: [] };
  // A message that was only a file has no parts of its own.
  return [...messages, { ...last, parts: [...last.parts, ...added] }].filter(({ parts }) => parts.length > 0);
}

function documentPart(source: Quotable, content: Content, block: number): SentPart {
  const { id, title, url, repeated } = source;
  const text = source.text === unwrapped(source, content) ? undefined : source.text;
  const large = content.type === "image" ? isLargeImage(content) : undefined;
  return { type: "document", block, id, title, url, text, repeated, large };
}

/** A stored turn's blocks, each with the document that it holds. */
export function blocksWithSources({
  messages,
  blocks,
}: Pick<StoredTurn, "messages" | "blocks">): PastTurn["blocks"] {
  const all: PastTurn["blocks"] = [...blocks];
  for (const { id: messageId, parts } of messages) {
    for (const part of parts) {
      if (part.type !== "document" || part.repeated) continue;
      const block = blocks[part.block];
      if (!block) continue;
      const { id, title, url, text = unwrapped(part, block.content) } = part;
      const visual = block.content.type !== "text";
      all[part.block] = { ...block, source: { id, title, url, text, visual, messageId } };
    }
  }
  return all;
}

export function answerMetadata(
  result: ChatResult,
  { agentId, userId, metadata }: Attribution,
  tenantId: string,
  startedAt: number,
): AnswerMetadata {
  const completedAt = Date.now();
  const durationMs = Math.max(0, completedAt - startedAt);
  const { outputTokens, ...input } = result.usage;
  const inputTokens = Object.values(input).reduce((sum, tokens) => sum + tokens, 0);
  const tokens = { inputTokens, outputTokens, reasoningTokens: null };
  return {
    result,
    blazingAgents: {
      usage: {
        tenantId,
        agentId,
        sessionId: result.sessionId,
        turnId: result.id,
        userId,
        metadata,
        commitId: result.id,
        modelId: result.model,
        status: "succeeded",
        errorMessage: null,
        startedAt: toTimestamp(startedAt),
        completedAt: toTimestamp(completedAt),
        measurementComplete: true,
        durationMs,
        modelDurationMs: durationMs,
        ...tokens,
        stepUsages: [{ stepNumber: 0, ...tokens }],
      },
    },
  };
}
