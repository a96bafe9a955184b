import { headOf } from "../cache/points.ts";
import { PreambleError } from "../errors.ts";
import type { SpendSoFar } from "../exchange/attempt.ts";
import { exchange } from "../exchange/exchange.ts";
import { explainAttempts } from "../exchange/explain-attempts.ts";
import { explainFailure, type Failure } from "../finish/explain.ts";
import { findModel } from "../models/catalog.ts";
import type { Reply, SendOptions } from "../provider.ts";
import { warnIfIncomplete } from "../result/incomplete.ts";
import { toolCallsOf } from "../result/result.ts";
import type { RunContent } from "../result/run-content.ts";
import { outcomeOf, type RecordContext, type RunRecord } from "../result/run-record.ts";
import { textSpanOf } from "./blocks.ts";
import type { MessagesBody } from "./body.ts";
import { decodeString } from "./json-spans.ts";
import { outlineOf } from "./outline.ts";
import { type BodyRequest, type ReadOptions, readRequest } from "./read.ts";
import { writeBody, writeBodyToCount } from "./write.ts";

/** A larger body would not fit one value in KV, or the memory that it takes to write it there. */
const MAX_KEPT_BYTES = 15 * 2 ** 20;

/** A Messages API call that is ready to go, and the way back to its caller. */
export interface Relayed extends Pick<RunRecord, "id" | "promptRef" | "variables" | "outputFields"> {
  body: MessagesBody;
  read: ReadOptions;
  fallbackModels: string[];
  /** The body as the caller sent it, without the stored prompt, if the account keeps text. */
  original: Uint8Array | undefined;
  followsTemplate: boolean;
  /** Sends the bytes, passes the provider's response on to the caller, and resolves once that has ended. */
  send(pieces: Uint8Array[], options: SendOptions): Promise<Reply>;
  countTokens(pieces: Uint8Array[]): Promise<number>;
  hasAnswered(): boolean;
}

/** The pipeline for a caller's own body: read, exchange, record. The reply is the provider's, so nothing finishes it. */
export async function relay(call: Relayed, context: RecordContext): Promise<void> {
  const { catalog, now = Date.now } = context;
  const spend: SpendSoFar = { id: call.id, startedAt: now(), attempts: [] };
  const request = await readRequest(call.body, { ...call.read, catalog });
  context.trace?.startRun();

  const record = (failure: Failure | undefined, reply?: Reply): void => {
    const { id, promptRef, variables, outputFields } = call;
    const facts = { promptRef, historyCut: false, keptMarkers: request.keptMarkers !== undefined };
    const isPlanned = request.prefixes.length > 0;
    context.record?.({
      ...outcomeOf({ ...spend, model: request.model }, failure?.code ?? null, context),
      ...explainFailure(failure, spend.providerRequestId),
      id,
      promptRef,
      variables,
      outputFields,
      chat: request.chat,
      stopReason: reply?.stopReason ?? null,
      prefixSignature: headOf(request.prefixes).at(-1)?.hash ?? null,
      cache: isPlanned ? explainAttempts(spend.attempts, context, facts) : null,
      trimmedTokens: 0,
      groundingRatio: null,
      text: { input: context.keepText ? newestText(request) : "", output: reply?.text ?? "" },
      content: context.keepText ? contentOf(call, reply, failure) : undefined,
    });
  };

  const reply = await exchange(request, context, {
    spend,
    bodyOf: ({ body }) => outlineOf(body),
    countTokens: (sent) => call.countTokens(writeBodyToCount(sent)),
    send: (sent, markers, options) => call.send(writeBody(sent, markers), options),
    // The official SDKs retry by themselves.
    retries: false,
    fallbacks: call.fallbackModels.map((id) => findModel(id, catalog)),
    forModel: (model) => readRequest(call.body, { ...call.read, model }),
    hasAnswered: call.hasAnswered,
  }).catch((error) => {
    record(PreambleError.from(error));
    throw error;
  });
  record(reply.stopReason === "refusal" ? warnIfIncomplete(reply, true)[0] : undefined, reply);
}

function contentOf({ original, followsTemplate }: Relayed, reply?: Reply, failure?: Failure): RunContent {
  return {
    call: {},
    messagesBody: original && original.length <= MAX_KEPT_BYTES ? new TextDecoder().decode(original) : null,
    followsTemplate: followsTemplate || undefined,
    answer: { text: reply?.text ?? "", toolCalls: reply && toolCallsOf(reply) },
    error: failure?.message ?? null,
  };
}

/** The text that the caller has added since the last answer. */
export function newestText({ body, blocks, prefixes }: BodyRequest): string {
  return blocks
    .flatMap((block, index) => (prefixes[index]?.stability === "call" && textSpanOf(body, block)) || [])
    .map((span) => decodeString(body.bytes, span))
    .join("\n");
}
