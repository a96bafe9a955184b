import type { MessageBatchIndividualResponse } from "@anthropic-ai/sdk/resources/messages/batches";
import { PreambleError } from "../core/errors.ts";
import { splitLines } from "../core/lib/lines.ts";
import type { Reply } from "../core/provider.ts";
import type { ProviderOptions } from "./anthropic.ts";
import { faultOfBody, translateFault } from "./faults.ts";
import { type Forwarded, forward, refusalIn } from "./forward.ts";
import { toReply } from "./reply.ts";

export const BATCHES_PATH = "/v1/messages/batches";

/** Throws the provider's refusal, which holds its response. */
export async function forwardToBatches(provider: ProviderOptions, request: Forwarded): Promise<Response> {
  const response = await forward(provider, { ...request, path: BATCHES_PATH + request.path });
  if (!response.ok) throw await refusalIn(response, provider);
  return response;
}

export interface ItemResult {
  customId: string;
  /** A request that failed was not billed, unless its result is unreadable. */
  outcome: Reply | PreambleError;
}

/** Reads a batch's results one line at a time. */
export async function* readResults(
  { body }: Response,
  apiKey: string,
  parse: (json: string) => MessageBatchIndividualResponse = JSON.parse,
): AsyncGenerator<ItemResult> {
  for await (const { text } of splitLines(body?.pipeThrough(new TextDecoderStream()) ?? [])) {
    const { custom_id: customId, result } = parse(text);
    yield { customId, outcome: outcomeOf(result, apiKey) };
  }
}

/** A result that cannot be read fails alone: throwing would hide every result after it, each time. */
function outcomeOf(result: MessageBatchIndividualResponse["result"], apiKey: string): ItemResult["outcome"] {
  try {
    if (result.type === "succeeded") return toReply(result.message);
    return result.type === "errored"
      ? translateFault(faultOfBody(result.error), apiKey)
      : notRun(result.type);
  } catch (cause) {
    const message = "The provider's result for this request cannot be read. It may have been billed.";
    return new PreambleError("provider_stream_failed", message, {
      cause,
      details: { batchResult: "unreadable" },
    });
  }
}

export function notRun(state: "canceled" | "expired" | "missing"): PreambleError {
  const message = `The request is ${state} in its batch, and was not billed. Send it again.`;
  const code = state === "expired" ? "provider_timeout" : "provider_error";
  return new PreambleError(code, message, { details: { batchResult: state } });
}

export function isGone(error: unknown): boolean {
  return error instanceof PreambleError && error.details?.providerStatus === 404;
}
