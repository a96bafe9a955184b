import { DefaultChatTransport, type UIMessage } from "ai";

/** Sends only the newest message, since the session has the rest, and remembers which session that is. */
export function sessionTransport(send: typeof fetch = fetch): DefaultChatTransport<UIMessage> {
  let sessionId: string | undefined;
  return new DefaultChatTransport({
    api: "/api/chat",
    prepareSendMessagesRequest({ messages, trigger, messageId }) {
      // Until the first message has started a session, there is nothing to regenerate.
      const regenerate = trigger === "regenerate-message" && sessionId !== undefined;
      return { body: { sessionId, message: messages.at(-1), regenerate, messageId } };
    },
    async fetch(input, init) {
      const response = await send(input, init);
      sessionId ??= response.headers.get("X-Session-Id") ?? undefined;
      return response;
    },
  });
}
