import type { Quotable } from "../../documents/document.ts";
import type { Model } from "../../models/catalog.ts";
import type { Content } from "../../provider.ts";
import type { Block, BlockFacts, HistoryTurn } from "../../request/block.ts";
import { measureContent } from "../../request/measure.ts";
import { isThinking, type ThinkingContext, withoutThinking } from "./thinking.ts";
import { answersToolCall, historyTurn } from "./turns.ts";

export interface PastTurn {
  blocks: (Omit<BlockFacts, "stability"> & {
    place: "user" | "assistant";
    content: Content;
    source?: Quotable;
  })[];
  refused: boolean;
  /** The tokenizer that its blocks' tokens were counted with. */
  tokenizer: Model["tokenizer"];
  /** Absent from a turn of release 0.1.0, which sent thinking only inside a tool loop. */
  thinking?: ThinkingContext;
}

export interface Replayed {
  history: HistoryTurn[];
  /** The history with its tool loop open, for a request that returns tool results. Absent when the history's start has just been cut. */
  loop?: HistoryTurn[];
  /** How many of the newest turns have their thinking. */
  thinkingTurns: number;
}

/** Each past turn as a request sends it. `wasCut` means that old turns were left out since the last request. */
export async function replay(
  past: PastTurn[],
  model: Model,
  { wasCut, answersCalls }: { wasCut: boolean; answersCalls: boolean },
): Promise<Replayed> {
  const whole: HistoryTurn[] = [];
  for (const { blocks: stored, refused, tokenizer } of past) {
    const blocks = stored.map((block): Block => ({ ...block, stability: "conversation" }));
    // A refused request that stays in the context tends to be refused again.
    const isLeftOut = refused || (answersToolCall(blocks) && !whole.at(-1)?.length);
    whole.push(isLeftOut ? [] : tokenizer === model.tokenizer ? blocks : await recount(blocks, model));
  }

  const hasLoop = answersCalls && !wasCut && callsTool(whole.at(-1) ?? []);
  const loopTurns = hasLoop ? whole.length - whole.findLastIndex((turn) => !answersToolCall(turn)) : 0;
  const last = past.at(-1)?.thinking;
  const thinkingTurns = wasCut ? 0 : last ? last.turns + 1 : loopTurns;
  const turns = whole.map((turn, index) =>
    index < whole.length - thinkingTurns ? withoutThinking(turn) : turn,
  );

  const history: HistoryTurn[] = [];
  for (const [index, turn] of turns.entries()) {
    const isUnanswered = callsTool(turn) && !answersToolCall(turns[index + 1] ?? []);
    history.push(isUnanswered ? await asNotes(turn, model) : turn);
  }
  return {
    history,
    thinkingTurns,
    loop: hasLoop ? [...history.slice(0, -1), ...turns.slice(-1)] : undefined,
  };
}

function callsTool(turn: HistoryTurn): boolean {
  return turn.some((block) => block.place === "assistant" && block.content.type === "tool_use");
}

/** The provider refuses a call with no `tool_result`, so such a call becomes a note, without its thinking. */
async function asNotes(turn: HistoryTurn, model: Model): Promise<HistoryTurn> {
  const blocks: Block[] = [];
  for (const block of withoutThinking(turn)) {
    if (block.place === "assistant" && block.content.type === "tool_use") {
      const { id, name, input } = block.content;
      const text = `(Called the tool ${name}, as call ${id}, with ${JSON.stringify(input)}.)`;
      blocks.push(...(await historyTurn([{ role: "assistant", content: [{ type: "text", text }] }], model)));
    } else blocks.push(block);
  }
  return blocks;
}

function recount(turn: HistoryTurn, model: Model): Promise<HistoryTurn> {
  return Promise.all(
    turn.map(async (block) => {
      // Only the provider can count thinking or a PDF.
      if (block.place === "tools" || isThinking(block) || block.content.type === "document") return block;
      return { ...block, tokens: (await measureContent(block.content, model)).tokens };
    }),
  );
}
