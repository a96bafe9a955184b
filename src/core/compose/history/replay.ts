import type { Model } from "../../models/catalog.ts";
import type { Content, Reply } from "../../provider.ts";
import type { Block, BlockFacts, HistoryTurn } from "../../request/block.ts";
import { measureContent } from "../../request/measure.ts";
import type { RunResult } from "../../result/result.ts";
import { answersToolCall, historyTurn } from "./turns.ts";

/** Stands for a blank answer, which the provider would refuse. */
const NO_ANSWER = "(no answer)";

export interface PastTurn {
  blocks: (Omit<BlockFacts, "stability"> & { place: "user" | "assistant"; content: Content })[];
  refused: boolean;
  /** The one that counted its tokens. */
  tokenizer: Model["tokenizer"];
}

function isThinking({ type }: Content): boolean {
  return type === "thinking" || type === "redacted_thinking";
}

/** An answer as later requests can send it. Its thinking is kept only if a tool loop may need it. */
export function answerBlocks(reply: Reply, result: RunResult, model: Model): Promise<HistoryTurn> {
  // An object is replayed as the caller got it, without the values that grounding dropped.
  const written: Content[] = result.toolCalls ? reply.content : [{ type: "text", text: result.text }];
  const content = written.flatMap((block): Content[] => {
    if (block.type !== "text") return [block];
    return /\S/.test(block.text) ? [{ type: "text", text: block.text.toWellFormed() }] : [];
  });
  if (content.length === 0) content.push({ type: "text", text: NO_ANSWER });
  return historyTurn([{ role: "assistant", content }], model);
}

/**
 * The turns as a request sends them, one for one. `loop` is for a request that returns the last turn's
 * tool results, and is absent when the loop's start has been cut away.
 */
export async function replay(
  past: PastTurn[],
  model: Model,
): Promise<{ history: HistoryTurn[]; loop?: HistoryTurn[] }> {
  const turns: HistoryTurn[] = [];
  for (const { blocks: stored, refused, tokenizer } of past) {
    const blocks = stored.map((block): Block => ({ ...block, stability: "conversation" }));
    // A refused request that stays in the context tends to be refused again.
    const isLeftOut = refused || (answersToolCall(blocks) && !turns.at(-1)?.length);
    turns.push(isLeftOut ? [] : tokenizer === model.tokenizer ? blocks : await recount(blocks, model));
  }

  const history: HistoryTurn[] = [];
  for (const [index, turn] of turns.entries()) {
    history.push(callsTool(turn) ? await settle(turn, answersToolCall(turns[index + 1] ?? []), model) : turn);
  }
  if (!callsTool(turns.at(-1) ?? [])) return { history };
  const loopStart = turns.findLastIndex((turn) => !answersToolCall(turn));
  return { history, loop: [...history.slice(0, loopStart), ...turns.slice(loopStart)] };
}

function callsTool(turn: HistoryTurn): boolean {
  return turn.some((block) => block.place === "assistant" && block.content.type === "tool_use");
}

/** A turn whose loop is over. The provider refuses a call with no `tool_result`, so such a call becomes a note. */
async function settle(turn: HistoryTurn, answered: boolean, model: Model): Promise<HistoryTurn> {
  const settled: Block[] = [];
  for (const block of turn) {
    if (block.place !== "assistant") settled.push(block);
    else if (block.content.type === "tool_use" && !answered) {
      const { id, name, input } = block.content;
      const text = `(Called the tool ${name}, as call ${id}, with ${JSON.stringify(input)}.)`;
      settled.push(...(await historyTurn([{ role: "assistant", content: [{ type: "text", text }] }], model)));
    } else if (!isThinking(block.content)) settled.push(block);
  }
  return settled;
}

function recount(turn: HistoryTurn, model: Model): Promise<HistoryTurn> {
  return Promise.all(
    turn.map(async (block) => {
      if (block.place === "tools") return block;
      return { ...block, tokens: (await measureContent(block.content, model)).tokens };
    }),
  );
}
