import { invalid } from "../failure.ts";
import type { SimulatedModel } from "../models.ts";
import type { Dialect } from "./http.ts";
import type { Block, CountRequest, Message } from "./wire.ts";

/** Consecutive messages of one role, which the provider reads as one. */
export interface Turn {
  role: Message["role"];
  path: string;
  blocks: { block: Block; path: string }[];
}

const ALLOWED_BLOCKS: Record<Message["role"], Block["type"][]> = {
  user: ["text", "image", "document", "tool_result"],
  assistant: [
    "text",
    "thinking",
    "redacted_thinking",
    "tool_use",
    "server_tool_use",
    "web_search_tool_result",
  ],
  system: ["text"],
};

export function readTurns(request: CountRequest, model: SimulatedModel, dialect: Dialect): Turn[] {
  const turns: Turn[] = [];
  for (const [index, { role, content }] of request.messages.entries()) {
    const path = `messages.${index}`;
    if (content.length === 0) throw invalid(`${path}: all messages must have non-empty content`);
    let turn = turns.at(-1);
    if (turn?.role !== role) {
      turn = { role, path, blocks: [] };
      turns.push(turn);
    }
    for (const [position, block] of content.entries()) {
      turn.blocks.push({ block, path: `${path}.content.${position}` });
    }
  }
  for (const turn of turns) checkBlocks(turn, dialect);
  checkSystemTurns(turns, model);
  checkToolPairs(turns);
  checkPrefill(turns, request, model);
  checkCitations(turns, request);
  return turns;
}

function checkBlocks({ role, blocks }: Turn, { currentVersion }: Dialect): void {
  for (const { block, path } of blocks) {
    const tolerated = !currentVersion && role === "assistant" && block.type === "document";
    if (!ALLOWED_BLOCKS[role].includes(block.type) && !tolerated) {
      throw invalid(`${path}: \`${block.type}\` blocks are not permitted in ${role} messages`);
    }
    if (currentVersion && role === "user" && block.type === "text" && block.citations?.length) {
      throw invalid(`${path}.citations: citations are not permitted on user text`);
    }
    if (block.type === "tool_result" && block.is_error && block.content.length === 0) {
      throw invalid(`${path}: content cannot be empty if \`is_error\` is true`);
    }
  }
}

function checkSystemTurns(turns: Turn[], model: SimulatedModel): void {
  for (const [index, { role, path }] of turns.entries()) {
    if (role !== "system") continue;
    if (!model.systemMessages) throw invalid(`${path}: role "system" is not supported on this model`);
    if (turns[index - 1]?.role !== "user" || turns[index + 1]?.role === "user") {
      throw invalid(
        `${path}: a system message must follow a user turn, and be last or precede an assistant turn`,
      );
    }
  }
}

function checkToolPairs(turns: Turn[]): void {
  const seen = new Set<string>();
  const unanswered = new Set<string>();
  for (const turn of turns) {
    // Results count only at the head of the turn.
    const firstOther = turn.blocks.findIndex(({ block }) => block.type !== "tool_result");
    const head = firstOther < 0 ? turn.blocks.length : firstOther;
    for (const [index, { block, path }] of turn.blocks.entries()) {
      if (index === head) checkAnswered(unanswered, turn);
      if (block.type === "tool_result" && !unanswered.delete(block.tool_use_id)) {
        throw invalid(
          `${path}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}. Each needs one \`tool_use\` block in the previous message.`,
        );
      }
      if (block.type !== "tool_use") continue;
      if (seen.has(block.id)) throw invalid(`${path}: \`tool_use\` ids must be unique`);
      seen.add(block.id);
      unanswered.add(block.id);
    }
    if (firstOther < 0 || turn === turns.at(-1)) checkAnswered(unanswered, turn);
  }
}

function checkAnswered(unanswered: Set<string>, { path }: Turn): void {
  if (unanswered.size === 0) return;
  throw invalid(
    `${path}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...unanswered].join(", ")}`,
  );
}

function checkPrefill(turns: Turn[], request: CountRequest, model: SimulatedModel): void {
  const last = turns.at(-1);
  if (last?.role !== "assistant") return;
  if (model.generation >= 46 || request.output_config.format) {
    throw invalid(
      "Assistant message prefill is not supported here. The conversation must end with a user message.",
    );
  }
  const block = last.blocks.at(-1)?.block;
  if (block?.type === "text" && block.text !== block.text.trimEnd()) {
    throw invalid("messages: final assistant content cannot end with trailing whitespace");
  }
}

function checkCitations(turns: Turn[], request: CountRequest): void {
  const enabled = turns.flatMap(({ blocks }) =>
    blocks.flatMap(({ block }) => (block.type === "document" ? [block.citations?.enabled === true] : [])),
  );
  if (!enabled.includes(true)) return;
  if (enabled.includes(false)) throw invalid("Citations must be enabled on all documents or on none.");
  if (request.output_config.format)
    throw invalid("Citations cannot be enabled together with an output format.");
}

/** The turns since the user last spoke without returning a tool result. */
export function openToolLoop(turns: Turn[]): Turn[] {
  const start = turns.findLastIndex(
    ({ role, blocks }) => role === "user" && blocks[0]?.block.type !== "tool_result",
  );
  return turns.slice(start + 1);
}
