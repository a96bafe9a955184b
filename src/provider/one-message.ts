import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { APIConnectionTimeoutError, APIError } from "@anthropic-ai/sdk/core/error";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import type { ProviderRequest, Reply, SendOptions } from "../core/provider.ts";
import { isLostByGateway } from "./faults.ts";
import { toReply } from "./reply.ts";
import { reportRequestId } from "./stream.ts";
import { jsonBytes, postToMessages } from "./transport.ts";

/** The SDK's limit: what a model writes in ten minutes, at 128,000 tokens an hour. */
export const MAX_UNSTREAMED_TOKENS = 21_333;

/**
 * Asks for an answer as one message. It has no headers until it is whole, so after a timeout or a lost connection
 * it may have been written and billed. Those fail with a `PreambleError`, which is never retried.
 */
export async function askForMessage(
  client: BaseAnthropic,
  request: ProviderRequest,
  timeoutMs: number,
  listener: SendOptions,
): Promise<Reply> {
  // The SDK's own timeout ends with the headers, and this one covers the body too.
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), timeoutMs);
  const signal = listener.signal ? AbortSignal.any([listener.signal, overdue.signal]) : overdue.signal;
  try {
    const response = await postToMessages(client, jsonBytes(request), { signal, timeout: timeoutMs });
    reportRequestId(response, listener);
    const message = parseJson(await response.text());
    if (typeof message.stop_reason !== "string")
      throw new Error("The provider's message has no stop reason.");
    return toReply(message);
  } catch (error) {
    if (error instanceof APIError && error.status && !isLostByGateway(error)) throw error;
    const notResent = "The call may have been billed, so it was not sent again.";
    if (overdue.signal.aborted || error instanceof APIConnectionTimeoutError)
      throw new PreambleError("provider_timeout", `The provider did not answer in time. ${notResent}`);
    const message = `The provider could not be reached, or its answer broke off. ${notResent}`;
    throw new PreambleError("provider_stream_failed", message, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}
