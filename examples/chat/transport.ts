import { DefaultChatTransport, type UIMessage } from "ai";

/** Sends only the newest message, since the session has the rest, and remembers which session that is. */
export function sessionTransport(send: typeof fetch = fetch): DefaultChatTransport<UIMessage> {
  let sessionId: string | undefined;
  let sending: string | undefined;
  let accepted: string | undefined;
  return new DefaultChatTransport({
    api: "/api/chat",
    prepareSendMessagesRequest({ messages, trigger, messageId }) {
      sending = messages.findLast(({ role }) => role === "user")?.id;
      // `regenerate()` also retries a message that never arrived, which must not replace the answer before it.
      const regenerate =
        trigger === "regenerate-message" && (messageId !== undefined || sending === accepted);
      return {
        body: {
          sessionId,
          message: messages.at(-1),
          regenerate,
          messageId: regenerate ? messageId : undefined,
        },
      };
    },
    async fetch(input, init) {
      const response = await send(input, init);
      sessionId ??= response.headers.get("X-Session-Id") ?? undefined;
      if (response.ok) accepted = sending;
      return response;
    },
  });
}
