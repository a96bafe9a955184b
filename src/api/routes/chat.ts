import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { AgentParams } from "../../contract/agents.ts";
import { ChatBody, ChatHeaders } from "../../contract/chat.ts";
import { HEADERS } from "../../contract/headers.ts";
import { type AnswerMetadata, ChatResult, SessionParams } from "../../contract/sessions.ts";
import { openTurn, type TurnRequest } from "../../service/chat/open-turn.ts";
import { needsWithBody } from "../middleware/auth.ts";
import { acceptedType, reply } from "../reply/run-reply.ts";
import { uiMessages } from "../reply/stream-formats.ts";
import { type ApiContext, jsonBody, router } from "../route.ts";

export const chat = router();
const tags = ["Chat"];
const request = { headers: ChatHeaders, body: jsonBody(ChatBody) };
const answer = {
  description: "By `Accept`: the AI SDK's UI message stream, or the result alone.",
  content: { "text/event-stream": { schema: z.string() }, "application/json": { schema: ChatResult } },
};

chat.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/sessions",
    tags,
    summary: "Start a session with its first turn",
    ...needsWithBody("run"),
    request: { ...request, params: AgentParams },
    responses: { 201: answer },
  }),
  (c) => {
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    return takeTurn(c, { ...c.req.valid("param"), body: c.req.valid("json"), idempotencyKey });
  },
);

chat.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/sessions/{sessionId}",
    tags,
    summary: "Add a turn to a session, or regenerate one",
    ...needsWithBody("run"),
    request: { ...request, params: SessionParams },
    responses: { 200: answer },
  }),
  (c) => {
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    return takeTurn(c, { ...c.req.valid("param"), body: c.req.valid("json"), idempotencyKey });
  },
);

/** A caller who leaves must not stop the handler between taking the lease and giving it back. */
function takeTurn(c: ApiContext, turn: TurnRequest): Promise<Response> {
  const response = respond(c, turn);
  c.executionCtx.waitUntil(Promise.allSettled([response]));
  return response;
}

async function respond(c: ApiContext, request: TurnRequest): Promise<Response> {
  const turn = await openTurn(c, request);
  const isNew = request.sessionId === undefined;
  let metadata: AnswerMetadata | undefined;
  const format =
    acceptedType(c, ["text/event-stream", "application/json"]) === "text/event-stream"
      ? uiMessages(turn.continues ?? turn.messageId, {
          isNextStep: turn.continues !== undefined,
          metadata: () => ({ ...metadata }),
        })
      : undefined;
  let announced = false;
  const announce = (): void => {
    announced = true;
    if (isNew) c.header("Location", turn.location);
  };

  c.header(HEADERS.runId, turn.turnId);
  return reply(c, format, isNew ? 201 : 200, async (listener) => {
    try {
      metadata = await turn.get({
        ...listener,
        onStart: (start) => {
          if (format) announce();
          listener.onStart(start);
        },
      });
    } catch (error) {
      await turn.abandon(announced);
      throw error;
    }
    if (!announced) announce();
    return metadata.result;
  });
}
