import type { Hono } from "hono";
import type { ApiEnv } from "../route.ts";

const MAX_DISCARDED_BYTES = 64 * 2 ** 20;
const MAX_DRAIN_MS = 500;

/**
 * Wraps the app so that a refused request's body is read and dropped. The runtime resets a connection that it
 * closes with bytes unread, and a caller who is still sending then sees the reset and not the refusal.
 */
export function drainRequestBody(app: Hono<ApiEnv>): Hono<ApiEnv>["fetch"] {
  return async (request, env, context) => {
    const response = await app.fetch(request, env, context);
    if (!response.ok) await drain(request);
    return response;
  };
}

async function drain({ body, bodyUsed, headers }: Request): Promise<void> {
  if (!body || bodyUsed || Number(headers.get("Content-Length")) > MAX_DISCARDED_BYTES) return;
  // An abort signal would not do: a pipe looks at it only between chunks, and a stalled caller sends none.
  await Promise.race([body.pipeTo(new WritableStream()).catch(() => {}), scheduler.wait(MAX_DRAIN_MS)]);
}
