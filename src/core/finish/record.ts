import type { CacheReport } from "../cache/report.ts";
import type { Call } from "../call.ts";
import type { Composer } from "../compose/compose.ts";
import type { Draft } from "../compose/draft.ts";
import type { PreambleError } from "../errors.ts";
import type { SpendSoFar } from "../exchange/attempt.ts";
import { explainAttempts } from "../exchange/explain-attempts.ts";
import { newId } from "../lib/ids.ts";
import type { Reply } from "../provider.ts";
import type { Block } from "../request/block.ts";
import { shortfallOf } from "../result/incomplete.ts";
import { RunResult, toolCallsOf } from "../result/result.ts";
import type { RunContent } from "../result/run-content.ts";
import { outcomeOf, type RecordContext } from "../result/run-record.ts";
import { explainAnswer, explainFailure, type Failure } from "./explain.ts";

const Evidence = RunResult.pick({ history: true, grounding: true });

/** How far a run has come. Its record is made from this, whether it succeeds or fails. */
export interface RunState extends SpendSoFar {
  draft: Draft;
  composer: Composer;
  context: RecordContext;
  /** The latest whole reply. */
  reply?: Reply;
}

export function startRun(draft: Draft, composer: Composer, context: RecordContext): RunState {
  const { id = newId("turn"), now = Date.now } = context;
  context.trace?.startRun();
  return { id, draft, composer, context, startedAt: now(), attempts: [] };
}

export function cacheReportOf({ attempts, draft, composer, context }: RunState): CacheReport | null {
  return explainAttempts(attempts, context, {
    promptRef: draft.call.prompt?.ref ?? null,
    historyCut: composer.hasComposed && composer.latest.turnsCut > 0,
    override: draft.call.cache,
  });
}

export function record(
  state: RunState,
  { result, error }: { result?: RunResult; error?: PreambleError },
): void {
  const { id, draft, composer, context, reply } = state;
  const request = composer.hasComposed ? composer.latest : undefined;
  const sections = request?.report.sections ?? [];
  const failure = result ? shortfallOf(result) : error;
  const answer = answerOf(result, error, reply);
  context.record?.({
    id,
    ...outcomeOf({ ...state, model: draft.model }, failure?.code ?? null, context),
    ...explainFailure(failure, state.providerRequestId),
    ...explainAnswer(draft.output, answer.history, answer.grounding),
    stopReason: reply?.stopReason ?? null,
    chat: draft.call.conversation !== undefined,
    promptRef: draft.call.prompt?.ref ?? null,
    prefixSignature: request?.start.prefixSignature ?? null,
    cache: result?.cache ?? cacheReportOf(state),
    trimmedTokens: sections.reduce((sum, section) => sum + section.originalTokens - section.tokens, 0),
    groundingRatio: result?.grounding?.ratio ?? null,
    variables: Object.keys(draft.call.variables ?? {}),
    outputFields: result ? (draft.output?.fields ?? []) : [],
    text: { input: inputText(request?.sent ?? []), output: answer.text },
    content: context.keepText ? contentOf(draft.call, answer, failure) : undefined,
  });
}

/** A run that failed has no result, so its rejected attempts and its quotes are taken from its error. */
function answerOf(result?: RunResult, error?: PreambleError, reply?: Reply): RunContent["answer"] {
  if (result) {
    const { text, object, toolCalls, history, grounding } = result;
    return { text, object, toolCalls, history, grounding };
  }
  const evidence = Evidence.safeParse(error?.details).data;
  return { text: reply?.text ?? "", toolCalls: reply && toolCallsOf(reply), ...evidence };
}

function contentOf(call: Call, answer: RunContent["answer"], failure?: Failure): RunContent {
  const { variables, question, documents, output, maxTokens, budget, cache, conversation } = call;
  return {
    call: { variables, question, documents, output, maxTokens, budget, cache },
    turn: conversation && {
      earlierTurns: conversation.history.length,
      toolResults: (conversation.toolOutcomes ?? []).map((outcome) => ({ ...outcome })),
      images: (conversation.attachments ?? []).map((image) => ({ ...image })),
    },
    answer,
    error: failure?.message ?? null,
  };
}

function inputText(sent: Block[]): string {
  let text = "";
  for (const block of sent) {
    if (block.place !== "user" || block.content.type !== "text") continue;
    text += block.kind === "document" ? `${block.content.text}\n` : block.content.text;
  }
  return text;
}
