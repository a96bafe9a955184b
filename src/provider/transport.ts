import type { BaseAnthropic } from "@anthropic-ai/sdk/client";

const encoder = new TextEncoder();

/** Sends a Messages API body as it is, and leaves the response unread. A status of 400 or more throws. */
export function postToMessages(
  client: BaseAnthropic,
  body: Uint8Array,
  limits: { signal?: AbortSignal; timeout?: number },
): Promise<Response> {
  const headers = { "content-type": "application/json" };
  return client.post("/v1/messages", { body, headers, stream: true, ...limits }).asResponse();
}

/**
 * V8 writes JSON five times as fast when no string in it is a slice or a join of others, which is so in
 * a clone. And workerd's `fetch` encodes a string three times as slowly as `TextEncoder` does.
 */
export function jsonBytes(body: unknown): Uint8Array {
  return encoder.encode(JSON.stringify(cloneIfPlain(body)));
}

/** A large integer, or an object that keeps keys such as "2024" in place, cannot be cloned. */
function cloneIfPlain(body: unknown): unknown {
  try {
    return structuredClone(body);
  } catch {
    return body;
  }
}
