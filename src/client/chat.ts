import type { ChatBody, NewMessage } from "../contract/chat.ts";
import { HEADERS } from "../contract/headers.ts";
import type { ChatResult } from "../contract/sessions.ts";
import { newId } from "../core/lib/ids.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { type Http, keyHeader, path, type RequestOptions } from "./http.ts";

export interface ChatRequest extends Omit<ChatBody, "message" | "functions">, RequestOptions {
  /** Defaults to the account's default agent. */
  agentId?: string;
  /** Leave it out to start a session. */
  sessionId?: string;
  message?: string | NewMessage;
  /** A retry with the same key gets the first answer, and is not charged. */
  idempotencyKey?: string;
}

export interface ChatAnswer extends Answer {
  sessionId: string;
  result: Promise<ChatResult>;
}

export interface Chat {
  /** One turn. Resolves once the model has begun. */
  (request: ChatRequest): Promise<ChatAnswer>;
  /** One turn, as a response that your own route can return to `useChat`. */
  relay(request: ChatRequest): Promise<{ sessionId: string; response: Response }>;
}

const RELAYED_HEADERS = ["Content-Type", "Cache-Control", "x-vercel-ai-ui-message-stream", HEADERS.runId];

export function chat(http: Http): Chat {
  async function send(request: ChatRequest): Promise<{ sessionId: string; response: Response }> {
    const { agentId = "default", sessionId, message, idempotencyKey, signal, ...rest } = request;
    const route =
      sessionId === undefined
        ? path`/v1/agents/${agentId}/sessions`
        : path`/v1/agents/${agentId}/sessions/${sessionId}`;
    // A string gets a new id, so the session could not tell that it repeats the last message.
    if (typeof message === "string" && rest.trigger === "regenerate-message") rest.messageId ??= "last";
    const response = await http.send("POST", route, {
      signal,
      body: { ...rest, message: typeof message === "string" ? textMessage(message) : message },
      headers: { Accept: "text/event-stream", ...keyHeader(idempotencyKey) },
    });
    return { sessionId: sessionId ?? response.headers.get("Location")?.split("/").at(-1) ?? "", response };
  }

  async function turn(request: ChatRequest): Promise<ChatAnswer> {
    const { sessionId, response } = await send(request);
    const answer = readAnswer(response, request.signal);
    return { ...answer, sessionId, result: answer.result as Promise<ChatResult> };
  }

  async function relay(request: ChatRequest): Promise<{ sessionId: string; response: Response }> {
    const { sessionId, response } = await send(request);
    const headers = new Headers();
    for (const name of RELAYED_HEADERS) {
      const value = response.headers.get(name);
      if (value) headers.set(name, value);
    }
    return { sessionId, response: new Response(response.body, { headers }) };
  }

  return Object.assign(turn, { relay });
}

function textMessage(text: string): NewMessage {
  return { id: newId("msg"), role: "user", parts: [{ type: "text", text }] };
}
