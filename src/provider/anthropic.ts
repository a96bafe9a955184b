import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { MessageCountTokensParams, MessageTokensCount } from "@anthropic-ai/sdk/resources/messages";
import { PreambleError } from "../core/errors.ts";
import type { Provider, Reply } from "../core/provider.ts";
import { translateFault } from "./faults.ts";
import { askForMessage, MAX_UNSTREAMED_TOKENS } from "./one-message.ts";
import { backoffMs, DEFAULT_RETRIES, pause, type Retries, withRetries } from "./retry.ts";
import { readReply, reportRequestId } from "./stream.ts";
import { jsonBytes, postToMessages } from "./transport.ts";

export interface ProviderOptions extends Partial<Retries> {
  apiKey: string;
  baseUrl?: string;
  /** Needed for a key that is not tied to one workspace. */
  workspaceId?: string;
  /** Sent with every request, as a gateway in front of the provider may ask. */
  headers?: Record<string, string>;
  fetch?: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  simulated?: boolean;
  /** How long the provider may stay silent. It pings at least every 30 seconds. */
  idleTimeoutMs?: number;
  /**
   * With this deadline, an answer that nobody reads as it is written is asked for as one message, which takes far less
   * CPU than a stream. The Worker sets it. Node's `fetch` waits only five minutes for such an answer.
   */
  replyTimeoutMs?: number;
}

export const DEFAULT_IDLE_TIMEOUT_MS = 90_000;

export function extraHeaders({ workspaceId, headers }: ProviderOptions): Record<string, string> {
  return { ...(workspaceId && { "anthropic-workspace-id": workspaceId }), ...headers };
}

/** The SDK's base client, which leaves the resources that we do not use out of the Worker's bundle. */
export function sdkClient(options: ProviderOptions): BaseAnthropic {
  return new BaseAnthropic({
    apiKey: options.apiKey,
    authToken: null,
    baseURL: options.baseUrl,
    defaultHeaders: extraHeaders(options),
    fetch: options.fetch,
    timeout: options.idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
    // The SDK obeys `retry-after` with no ceiling, so the retries are ours.
    maxRetries: 0,
    openTelemetry: false,
    logLevel: "off",
  });
}

export function anthropicProvider(options: ProviderOptions): Provider {
  const { apiKey, simulated = false, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS, replyTimeoutMs } = options;
  const { maxRetries = DEFAULT_RETRIES.maxRetries, maxWaitMs = DEFAULT_RETRIES.maxWaitMs } = options;
  const client = sdkClient(options);
  return {
    simulated,

    async send(request, listener = {}) {
      const { signal, retry = true, whole } = listener;
      const retries = { maxRetries: retry ? maxRetries : 0, maxWaitMs };
      try {
        if (whole && replyTimeoutMs && request.max_tokens <= MAX_UNSTREAMED_TOKENS) {
          const ask = (): Promise<Reply> => askForMessage(client, request, replyTimeoutMs, listener);
          return await withRetries(ask, retries, signal);
        }
        const post = (): Promise<Response> =>
          postToMessages(client, jsonBytes({ ...request, stream: true }), { signal });
        const response = await withRetries(post, retries, signal);
        reportRequestId(response, listener);
        return await readReply(response, idleTimeoutMs, listener);
      } catch (error) {
        throw translateFault(error, apiKey, signal);
      }
    },

    async waitToRetry(retries, signal) {
      if (retries >= maxRetries) return false;
      await pause(backoffMs(retries, { maxRetries, maxWaitMs }), signal);
      return true;
    },

    async countTokens({ max_tokens: _, ...request }, signal) {
      const body: MessageCountTokensParams = request;
      try {
        return (await client.post<MessageTokensCount>("/v1/messages/count_tokens", { body, signal }))
          .input_tokens;
      } catch (error) {
        throw translateFault(error, apiKey, signal);
      }
    },
  };
}

export function notConfigured(): PreambleError {
  const message = "This deployment has no provider key. Set it with: wrangler secret put ANTHROPIC_API_KEY";
  return new PreambleError("provider_not_configured", message);
}

const refuse = (): Promise<never> => Promise.reject(notConfigured());

/** What a deployment has until its key is set. It never falls back to the simulator. */
export const NO_PROVIDER: Provider = { simulated: false, send: refuse, countTokens: refuse };
