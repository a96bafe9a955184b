import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";

type BuildRequest = BaseAnthropic["buildRequest"];

const MESSAGES = "/v1/messages";
const encoder = new TextEncoder();

/** The SDK's transport alone, which leaves its other resources out of the Worker's bundle. */
export class Transport extends BaseAnthropic {
  #messages: Awaited<ReturnType<BuildRequest>> | undefined;

  stream(body: MessageCreateParamsStreaming, signal: AbortSignal | undefined): Promise<Response> {
    return this.post(MESSAGES, { body, stream: true, signal }).asResponse();
  }

  /** Every message has the same address and headers, and building them is most of the SDK's time in a call. */
  override async buildRequest(...[options, retry]: Parameters<BuildRequest>): ReturnType<BuildRequest> {
    if (options.path !== MESSAGES) return super.buildRequest(options, retry);
    this.#messages ??= await super.buildRequest({ method: "post", path: MESSAGES, body: {} });
    const req = { ...this.#messages.req, signal: options.signal, body: toBytes(options.body) };
    return { ...this.#messages, req };
  }
}

/**
 * V8 writes JSON five times as fast when no string in it is a slice or a join of others, which is so in
 * a clone. And workerd's `fetch` encodes a string three times as slowly as `TextEncoder` does.
 */
function toBytes(body: unknown): Uint8Array {
  return encoder.encode(JSON.stringify(structuredClone(body)));
}
