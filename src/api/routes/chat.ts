import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { AgentParams } from "../../contract/agents.ts";
import { ChatBody } from "../../contract/chat.ts";
import { IdempotencyHeaders } from "../../contract/generation.ts";
import { HEADERS } from "../../contract/headers.ts";
import { type AnswerMetadata, ChatResult, SessionParams } from "../../contract/sessions.ts";
import { openTurn } from "../../service/chat/open-turn.ts";
import { needsWithBody, signInToCall } from "../middleware/auth.ts";
import { acceptedType, runAndReply } from "../reply/run-reply.ts";
import { uiMessages } from "../reply/stream-formats.ts";
import { type ApiContext, jsonBody, resource, serviceContext } from "../route.ts";

export const chat = resource("Chat");
const request = { headers: IdempotencyHeaders, body: jsonBody(ChatBody) };
const answer = {
  description: "By `Accept`: the AI SDK's UI message stream, or the result alone.",
  content: { "text/event-stream": { schema: z.string() }, "application/json": { schema: ChatResult } },
};

chat.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/sessions",
    summary: "Start a session with its first turn",
    ...needsWithBody("run"),
    request: { ...request, params: AgentParams },
    responses: { 201: answer },
  }),
  (c) => outliveCaller(c, respond(c, c.req.valid("param"), c.req.valid("header"), c.req.valid("json"))),
);

chat.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/sessions/{sessionId}",
    summary: "Add a turn to a session, or regenerate one",
    ...needsWithBody("run"),
    request: { ...request, params: SessionParams },
    responses: { 200: answer },
  }),
  (c) => outliveCaller(c, respond(c, c.req.valid("param"), c.req.valid("header"), c.req.valid("json"))),
);

/** A caller who leaves must not stop the handler between taking the lease and giving it back. */
function outliveCaller(c: ApiContext, response: Promise<Response>): Promise<Response> {
  c.executionCtx.waitUntil(Promise.allSettled([response]));
  return response;
}

async function respond(
  c: ApiContext,
  { agentId, sessionId }: { agentId: string; sessionId?: string },
  { "idempotency-key": idempotencyKey }: z.infer<typeof IdempotencyHeaders>,
  body: ChatBody,
): Promise<Response> {
  const found = await signInToCall(c, "run", agentId, body);
  const turn = await openTurn(serviceContext(c), found, { sessionId, body, idempotencyKey });
  const isNew = sessionId === undefined;
  let metadata: AnswerMetadata | undefined;
  const format =
    acceptedType(c, ["text/event-stream", "application/json"]) === "text/event-stream"
      ? uiMessages(turn.continues ?? turn.messageId, {
          isNextStep: turn.continues !== undefined,
          metadata: () => ({ ...metadata }),
        })
      : undefined;
  let announced = false;
  const announceSession = (): void => {
    announced = true;
    turn.keepSession();
    if (isNew) c.header("Location", `/v1/agents/${found.agent.id}/sessions/${turn.sessionId}`);
  };

  c.header(HEADERS.runId, turn.turnId);
  return runAndReply(c, format, isNew ? 201 : 200, async (listener) => {
    metadata = await turn.answer({
      ...listener,
      onStart: (start) => {
        if (format) announceSession();
        listener.onStart(start);
      },
    });
    if (!announced) announceSession();
    return metadata.result;
  });
}
