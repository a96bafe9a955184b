import type { Preamble } from "preamble-edge";

/** Your server's `POST /api/chat`. The key stays here, and `userId` comes from your own sign-in. */
export async function chatRoute(preamble: Preamble, userId: string, request: Request): Promise<Response> {
  // Only these four fields come from the browser, so it cannot pick a prompt or a budget.
  const { sessionId: given, message, regenerate, messageId } = await request.json();
  try {
    const { sessionId, response } = await preamble.forUser(userId).chat.relay({
      sessionId: given,
      message,
      ...(regenerate && { trigger: "regenerate-message", messageId }),
      // Inside a session the message's id makes a retry safe. The first message needs a key for that.
      idempotencyKey: given ? undefined : message?.id,
      signal: request.signal,
    });
    response.headers.set("X-Session-Id", sessionId);
    return response;
  } catch (error) {
    const { code, status } = error as { code?: string; status?: number };
    return new Response(code, { status: status || 502 });
  }
}
