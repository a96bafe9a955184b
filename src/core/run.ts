import type { Call } from "./call.ts";
import { type PrepareContext, prepare } from "./compose/compose.ts";
import { type Draft, draftCall } from "./compose/draft.ts";
import { PreambleError } from "./errors.ts";
import { Meter, type MeterContext } from "./exchange/exchange.ts";
import { newId } from "./lib/ids.ts";
import { toUsd } from "./models/cost.ts";
import type { CompiledOutput } from "./output/compile.ts";
import type { Reply } from "./provider.ts";
import { warnIfIncomplete } from "./result/incomplete.ts";
import type { Preview, RunResult } from "./result/result.ts";
import { type RunRecord, recordOf } from "./result/run-record.ts";

export interface RunContext extends MeterContext {
  id?: string;
  /** Called once for every call that rendered, however it ends. */
  record?: (run: RunRecord) => void;
}

type Answer = Pick<
  RunResult,
  "text" | "warnings" | "toolCalls" | "object" | "attempts" | "firstTry" | "history" | "grounding"
>;

/**
 * The one pipeline: render, fit and wrap, lay out, plan markers, call, validate and repair, verify, record.
 * Completion, structured output, chat, the command line, evals and benchmarks all come through here.
 */
export async function run(call: Call, context: RunContext): Promise<RunResult> {
  const { id = newId("turn"), record } = context;
  const draft = await draftCall(call, context.catalog);
  const meter = new Meter(call, draft, context);
  try {
    const reply = await meter.ask();
    // In a session the object can wait for a tool's result. Elsewhere none can come back, so the call is repaired.
    const awaitsTool = call.conversation && reply.stopReason === "tool_use";
    const answer =
      draft.output && !awaitsTool
        ? await answerAsObject(meter, draft.output, reply)
        : answerAsText(reply, call);
    const result = await finish(id, call, draft, meter, answer);
    record?.(recordOf({ id, call, draft, meter, context, result }));
    return result;
  } catch (thrown) {
    const error = withSpend(thrown, id, meter);
    record?.(recordOf({ id, call, draft, meter, context, error }));
    throw error;
  }
}

/** The same steps as far as the provider's door. It calls no model. */
export async function preview(call: Call, context: PrepareContext): Promise<Preview> {
  const { start, request, blocks, markers } = await prepare(
    call,
    await draftCall(call, context.catalog),
    context,
  );
  return {
    ...start,
    request,
    blocks: blocks.map(({ kind, name, tokens }) => ({ kind, name, tokens })),
    cache: { markers },
  };
}

function answerAsText(reply: Reply, call: Call): Answer {
  const toolCalls = reply.content
    .filter((content) => content.type === "tool_use")
    .map(({ id, name, input }) => ({ id, name, input }));
  return {
    text: reply.text,
    toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
    warnings: warnIfIncomplete(reply, call.maxTokens !== undefined),
  };
}

async function answerAsObject(meter: Meter, output: CompiledOutput, first: Reply): Promise<Answer> {
  const { answerWithRepair } = await import("./output/repair.ts");
  const { verifyAnswer } = await import("./output/verify.ts");
  const answer = await answerWithRepair(output, (followUp) => meter.ask(followUp), first);
  const { value, grounding, warnings } = await verifyAnswer(output, answer, meter.answered().prepared.seen);
  const { attempts, firstTry, history } = answer;
  return { text: JSON.stringify(value), object: value, attempts, firstTry, history, grounding, warnings };
}

async function finish(
  id: string,
  call: Call,
  draft: Draft,
  meter: Meter,
  answer: Answer,
): Promise<RunResult> {
  const { prepared, reply, cache } = meter.answered();
  const { usage, costNano } = meter.spend();
  const result: RunResult = {
    id,
    ...answer,
    stopReason: reply.stopReason,
    ...prepared.start,
    warnings: [...prepared.start.warnings, ...answer.warnings],
    costUsd: toUsd(costNano),
    usage,
    cache,
  };
  const { sent, turnsCut } = prepared;
  await call.conversation?.commit?.({ setup: draft.setup, sent, reply, turnsCut, result });
  return result;
}

/** A failure after any spend says what was spent. */
function withSpend(thrown: unknown, id: string, meter: Meter): PreambleError {
  const error = PreambleError.from(thrown);
  const { attempts, usage, costNano } = meter.spend();
  if (attempts.length === 0) return error;
  const spent = { id, usage, costUsd: toUsd(costNano), attempts: attempts.length };
  const { code, message, param, status, cause } = error;
  return new PreambleError(code, message, { param, status, cause, details: { ...spent, ...error.details } });
}
