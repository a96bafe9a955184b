import type { ToolResult } from "../../contract/chat.ts";
import type { StoredSetup } from "../../contract/sessions-stored.ts";
import type { Call, Conversation, ToolOutcome } from "../../core/call.ts";
import { type Replayed, replay } from "../../core/compose/history/replay.ts";
import { invalidField } from "../../core/errors.ts";
import { canonicalJson } from "../../core/lib/json.ts";
import type { Model } from "../../core/models/catalog.ts";
import type { ToolCall } from "../../core/result/result.ts";
import type { History } from "../../store/sessions/history.ts";
import type { ResolvedCall } from "../resolve-call.ts";
import type { TurnInput } from "./input.ts";
import { blocksWithSources } from "./stored-turn.ts";

export async function conversationOf(
  past: History,
  input: TurnInput,
  model: Model,
): Promise<Conversation & Replayed> {
  const toolOutcomes = outcomesOf(input.toolResults, past.openCalls);
  const turns = past.turns.map(({ value }) => {
    const { tokenizer, thinking, answer } = value;
    return {
      blocks: blocksWithSources(value),
      tokenizer,
      thinking,
      refused: answer.result.stopReason === "refusal",
    };
  });
  return {
    ...(await replay(turns, model, { wasCut: past.overLimits > 0, answersCalls: toolOutcomes.length > 0 })),
    thinkingPrefix: turns.at(-1)?.thinking?.prefix,
    toolOutcomes,
    attachments: input.images.map(({ content }) => content),
  };
}

/** Pairs results with the open tool calls. A request must answer all of the calls or none. */
function outcomesOf(results: ToolResult[], calls: ToolCall[]): ToolOutcome[] {
  if (results.length === 0) return [];
  const refuse = (problem: string): never => {
    const open = calls.map(({ id, name }) => `${id} (${name})`).join(", ");
    const advice = open ? `Send one result for each of ${open}.` : "The last answer called no tool.";
    throw invalidField("/toolResults", `${problem} ${advice}`);
  };
  const stray = results.find(({ toolCallId }) => !calls.some(({ id }) => id === toolCallId));
  if (stray) refuse(`"${stray.toolCallId}" is not an open tool call.`);
  if (results.length > calls.length) refuse("A tool call has two results.");
  return calls.map(({ id, name }) => {
    const { output, errorText } =
      results.find(({ toolCallId }) => toolCallId === id) ?? refuse(`The call ${id} has no result.`);
    const text = errorText ?? (typeof output === "string" ? output : JSON.stringify(output));
    return { toolCallId: id, name, text: text.toWellFormed(), failed: errorText !== undefined };
  });
}

/** A message's text is the question, which a prompt with a template has no place for. */
export function questionOf({ prompt, question }: Call, { text }: TurnInput): string | undefined {
  if (text === undefined || prompt?.definition.template === undefined) return text ?? question;
  throw invalidField(
    "/messages",
    "This prompt has a template, so send promptId with variables, or messages, and not both.",
  );
}

/** The first turn fixes the system text, turns and output. A later prompt with its own is refused, not run without them. */
export function assertKeepsPrefix({ call, entry }: ResolvedCall, { setup, origin }: StoredSetup): void {
  if (!call.prompt || entry.promptId === origin.promptId) return;
  const { definition, included, ref } = call.prompt;
  const hasSystem = definition.system !== undefined || included.length > 0;
  const hasOutput =
    !call.output &&
    definition.output &&
    canonicalJson(definition.output) !== canonicalJson(setup.output ?? { type: "text" });
  if (!hasSystem && !definition.messages && !hasOutput) return;
  throw invalidField(
    "/promptId",
    `"${ref}" has ${hasSystem ? "system text" : definition.messages ? "turns" : "an output of its own"}, and the session's prefix is fixed by its first turn. Send refresh: true to take this prompt's.`,
  );
}
