const MAX_DISCARDED_BYTES = 64 * 2 ** 20;
const MAX_LINGER_MS = 500;

/**
 * Reads and drops the body of a refused request, for a moment. The runtime resets a connection that it closes with
 * bytes unread, and a caller who is still sending then sees the reset and not the refusal.
 */
export async function linger({ body, bodyUsed, headers }: Request): Promise<void> {
  if (!body || bodyUsed || Number(headers.get("Content-Length")) > MAX_DISCARDED_BYTES) return;
  // An abort signal would not do: a pipe looks at it only between chunks, and a stalled caller sends none.
  await Promise.race([body.pipeTo(new WritableStream()).catch(() => {}), scheduler.wait(MAX_LINGER_MS)]);
}
