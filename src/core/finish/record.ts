import { explainCache } from "../cache/explain.ts";
import type { CacheReport } from "../cache/report.ts";
import { NO_REUSE } from "../cache/reuse.ts";
import type { Composer } from "../compose/compose.ts";
import type { Draft } from "../compose/draft.ts";
import type { PreambleError } from "../errors.ts";
import { type Attempt, totalSpend } from "../exchange/attempt.ts";
import type { ExchangeContext } from "../exchange/exchange.ts";
import { newId } from "../lib/ids.ts";
import type { Reply } from "../provider.ts";
import type { Block } from "../request/block.ts";
import { shortfallOf } from "../result/incomplete.ts";
import type { RunResult } from "../result/result.ts";
import type { RunRecord } from "../result/run-record.ts";

export interface RecordContext extends ExchangeContext {
  id?: string;
  /** Called once for every call that rendered, however it ends. */
  record?: (run: RunRecord) => void;
}

/** How far a run has come. Its record is made from this, whether it succeeds or fails. */
export interface RunState {
  id: string;
  draft: Draft;
  composer: Composer;
  context: RecordContext;
  startedAt: number;
  attempts: Attempt[];
  /** The latest whole reply. */
  reply?: Reply;
}

export function startRun(draft: Draft, composer: Composer, context: RecordContext): RunState {
  const { id = newId("turn"), now = Date.now } = context;
  return { id, draft, composer, context, startedAt: now(), attempts: [] };
}

/** What the cache did for the first attempt. Null before the provider has reported any usage. */
export function cacheReportOf({ attempts: [first], draft, composer, context }: RunState): CacheReport | null {
  if (!first) return null;
  return explainCache(first, context.reuse ?? NO_REUSE, draft.model, {
    promptRef: draft.call.prompt?.ref ?? null,
    historyCut: composer.latest.turnsCut > 0,
    override: draft.call.cache,
  });
}

export function record(
  state: RunState,
  { result, error }: { result?: RunResult; error?: PreambleError },
): void {
  const { id, draft, composer, context, startedAt, attempts, reply } = state;
  const { now = Date.now } = context;
  const request = composer.hasComposed ? composer.latest : undefined;
  const sections = request?.report.sections ?? [];
  const errorCode = (result ? shortfallOf(result) : error)?.code ?? null;
  const failure = errorCode === "request_aborted" ? "cancelled" : "failed";
  const firstTokenAt = attempts.find((attempt) => attempt.firstTokenAt !== undefined)?.firstTokenAt;
  context.record?.({
    id,
    status: errorCode ? failure : "succeeded",
    errorCode,
    stopReason: reply?.stopReason ?? null,
    model: draft.model.id,
    simulated: context.provider.simulated,
    promptRef: draft.call.prompt?.ref ?? null,
    prefixSignature: request?.start.prefixSignature ?? null,
    attempts,
    ...totalSpend(attempts, draft.model),
    usageComplete: attempts.every(({ usageComplete }) => usageComplete),
    unreportedCostNano: attempts.at(-1)?.unreportedCostNano,
    cache: result?.cache ?? cacheReportOf(state),
    trimmedTokens: sections.reduce((sum, section) => sum + section.originalTokens - section.tokens, 0),
    groundingRatio: result?.grounding?.ratio ?? null,
    variables: Object.keys(draft.call.variables ?? {}),
    outputFields: result ? (draft.output?.fields ?? []) : [],
    startedAt,
    firstTokenMs: firstTokenAt === undefined ? null : firstTokenAt - startedAt,
    durationMs: now() - startedAt,
    text: { input: inputText(request?.sent ?? []), output: result?.text ?? reply?.text ?? "" },
  });
}

function inputText(sent: Block[]): string {
  let text = "";
  for (const block of sent) {
    if (block.place !== "user" || block.content.type !== "text") continue;
    text += block.kind === "document" ? `${block.content.text}\n` : block.content.text;
  }
  return text;
}
