import { textsOf } from "../documents/document.ts";
import { PreambleError } from "../errors.ts";
import { totalSpend, unreportedNano } from "../exchange/attempt.ts";
import { toUsd } from "../models/cost.ts";
import type { CompiledOutput } from "../output/compile.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Reply } from "../provider.ts";
import type { Block } from "../request/block.ts";
import { warnIfIncomplete } from "../result/incomplete.ts";
import { type RunResult, toolCallsOf } from "../result/result.ts";
import type { Warning } from "../result/warning.ts";
import { cacheReportOf, type RunState, record } from "./record.ts";

type Ask = (repairs: FollowUp[]) => Promise<Reply>;

type Answer = Pick<
  RunResult,
  "text" | "warnings" | "toolCalls" | "object" | "attempts" | "firstTry" | "history" | "grounding"
>;

/** Validates the first reply, repairs it through `ask`, verifies it, saves a session's turn, and records the run. */
export async function finish(state: RunState, first: Reply, ask: Ask): Promise<RunResult> {
  const { call, output, model, setup } = state.draft;
  // In a session the object can wait for a tool's result. Elsewhere none can come back, so the call is repaired.
  const awaitsTool = call.conversation && first.stopReason === "tool_use";
  const answer =
    output && !awaitsTool
      ? await answerAsObject(state, output, first, ask)
      : answerAsText(first, call.maxTokens !== undefined);

  const { reply = first } = state;
  const { start, blocks, sent, turnsCut } = state.composer.latest;
  const { usage, costNano } = totalSpend(state.attempts, model);
  const cache = cacheReportOf(state);
  if (!cache) throw new Error("A reply came with no attempt.");
  const documents = textsOf(state.draft.documents.filter(({ returnText }) => returnText));
  const result: RunResult = {
    id: state.id,
    ...answer,
    stopReason: reply.stopReason,
    ...start,
    warnings: [...fallbackWarning(model.id, start.model), ...start.warnings, ...answer.warnings],
    costUsd: toUsd(costNano),
    usage,
    cache,
    ...(state.draft.cites && { citations: await citationsOf(reply, blocks) }),
    ...(documents && { documents }),
  };
  await call.conversation?.commit?.({ setup, request: blocks, sent, reply, turnsCut, result });
  record(state, { result });
  return result;
}

/** Records a run that failed, and returns its error, which says what was spent. */
export function finishFailed(state: RunState, thrown: unknown): PreambleError {
  const error = PreambleError.from(thrown);
  record(state, { error });
  const { id, attempts, draft } = state;
  const unreported = unreportedNano(state);
  if (attempts.length === 0 && !unreported) return error;
  const { usage, costNano } = totalSpend(attempts, draft.model);
  const spent = {
    id,
    usage,
    costUsd: toUsd(costNano),
    unreportedCostUsd: unreported && toUsd(unreported),
    attempts: attempts.length,
  };
  const { code, message, param, status, cause } = error;
  return new PreambleError(code, message, { param, status, cause, details: { ...spent, ...error.details } });
}

async function citationsOf({ citations = [] }: Reply, request: Block[]): Promise<RunResult["citations"]> {
  const { checkCitations } = await import("../grounding/answer-citations.ts");
  return checkCitations(citations, request);
}

function fallbackWarning(asked: string, answered: string): Warning[] {
  if (asked === answered) return [];
  return [{ code: "fallback_model", message: `${asked} was not available, so ${answered} answered.` }];
}

function answerAsText(reply: Reply, callSetMaxTokens: boolean): Answer {
  return {
    text: reply.text,
    toolCalls: toolCallsOf(reply),
    warnings: warnIfIncomplete(reply, callSetMaxTokens),
  };
}

async function answerAsObject(
  state: RunState,
  output: CompiledOutput,
  first: Reply,
  ask: Ask,
): Promise<Answer> {
  const { answerWithRepair } = await import("../output/repair.ts");
  const { verifyAnswer } = await import("../output/verify.ts");
  const answer = await answerWithRepair(output, ask, first);
  const { value, grounding, warnings } = await verifyAnswer(output, answer, state.composer.latest.quotable);
  const { attempts, firstTry, history } = answer;
  return { text: JSON.stringify(value), object: value, attempts, firstTry, history, grounding, warnings };
}
