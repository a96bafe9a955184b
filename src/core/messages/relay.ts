import { headOf } from "../cache/points.ts";
import { PreambleError } from "../errors.ts";
import type { Tally } from "../exchange/attempt.ts";
import { exchange } from "../exchange/exchange.ts";
import { explainAttempts } from "../exchange/explain-attempts.ts";
import { findModel } from "../models/catalog.ts";
import type { Reply, SendOptions } from "../provider.ts";
import { outcomeOf, type RecordContext, type RunRecord } from "../result/run-record.ts";
import { textSpanOf } from "./blocks.ts";
import type { MessagesBody } from "./body.ts";
import { decodeString } from "./json-spans.ts";
import { outlineOf } from "./outline.ts";
import { type BodyRequest, type ReadOptions, readRequest } from "./read.ts";
import { writeBody, writeBodyToCount } from "./write.ts";

/** A Messages API call that is ready to go, and the way back to its caller. */
export interface Relayed extends Pick<RunRecord, "id" | "promptRef" | "variables" | "outputFields"> {
  body: MessagesBody;
  read: ReadOptions;
  fallbackModels: string[];
  keepText: boolean;
  /** Sends the bytes, passes the provider's response on to the caller, and resolves once that has ended. */
  send(pieces: Uint8Array[], options: SendOptions): Promise<Reply>;
  countTokens(pieces: Uint8Array[]): Promise<number>;
  hasAnswered(): boolean;
}

/** The pipeline for a caller's own body: read, exchange, record. The reply is the provider's, so nothing finishes it. */
export async function relay(call: Relayed, context: RecordContext): Promise<void> {
  const { catalog, now = Date.now } = context;
  const tally: Tally = { id: call.id, startedAt: now(), attempts: [] };
  const request = await readRequest(call.body, { ...call.read, catalog });

  const record = (errorCode: RunRecord["errorCode"], reply?: Reply): void => {
    const { id, promptRef, variables, outputFields } = call;
    const isPlanned = request.prefixes.length > 0;
    context.record?.({
      ...outcomeOf({ ...tally, model: request.model }, errorCode, context),
      id,
      promptRef,
      variables,
      outputFields,
      chat: request.chat,
      stopReason: reply?.stopReason ?? null,
      prefixSignature: headOf(request.prefixes).at(-1)?.hash ?? null,
      cache: isPlanned ? explainAttempts(tally.attempts, context, { promptRef, historyCut: false }) : null,
      trimmedTokens: 0,
      groundingRatio: null,
      text: { input: call.keepText ? newestText(request) : "", output: reply?.text ?? "" },
    });
  };

  const reply = await exchange(request, context, {
    tally,
    bodyOf: ({ body }) => outlineOf(body),
    countTokens: (sent) => call.countTokens(writeBodyToCount(sent)),
    send: (sent, markers, options) => call.send(writeBody(sent, markers), options),
    // The official SDKs retry by themselves.
    retries: false,
    fallbacks: call.fallbackModels.map((id) => findModel(id, catalog)),
    forModel: (model) => readRequest(call.body, { ...call.read, model }),
    hasAnswered: call.hasAnswered,
  }).catch((error) => {
    record(PreambleError.from(error).code);
    throw error;
  });
  record(reply.stopReason === "refusal" ? "output_refused" : null, reply);
}

/** The text that the caller has added since the last answer. */
export function newestText({ body, blocks, prefixes }: BodyRequest): string {
  return blocks
    .flatMap((block, index) => (prefixes[index]?.stability === "call" && textSpanOf(body, block)) || [])
    .map((span) => decodeString(body.bytes, span))
    .join("\n");
}
