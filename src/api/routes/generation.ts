import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { AgentParams } from "../../contract/agents.ts";
import { GenerationBody, GenerationResult, IdempotencyHeaders } from "../../contract/generation.ts";
import { HEADERS } from "../../contract/headers.ts";
import { newId } from "../../core/lib/ids.ts";
import { Preview } from "../../core/result/result.ts";
import { preview, run } from "../../core/run.ts";
import { resolveCall } from "../../service/resolve-call.ts";
import { claimOrReplay, runAndKeep } from "../../service/run-once.ts";
import { authorize, needsWithBody, signInToCall } from "../middleware/auth.ts";
import { acceptedType, describeInHeaders, runAndReply } from "../reply/run-reply.ts";
import { plainText, type StreamFormat, uiMessages } from "../reply/stream-formats.ts";
import { json, jsonBody, resource, serviceContext } from "../route.ts";

export const generation = resource("Generation");
const request = { params: AgentParams, body: jsonBody(GenerationBody) };

function formatFor(type: string): StreamFormat | undefined {
  if (type === "application/json") return undefined;
  return type === "text/plain" ? plainText() : uiMessages(newId("msg"));
}

generation.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/generation",
    summary: "Run a prompt",
    request: { ...request, headers: IdempotencyHeaders },
    ...needsWithBody("run"),
    responses: {
      200: {
        description: "By `Accept`: streamed text, the AI SDK's UI message stream, or the result alone.",
        content: {
          "text/plain": { schema: z.string() },
          "text/event-stream": { schema: z.string() },
          "application/json": { schema: GenerationResult },
        },
      },
    },
  }),
  async (c) => {
    const body = c.req.valid("json");
    const found = await signInToCall(c, "run", c.req.valid("param").agentId, body);
    // The request holds the text of the prompt and the agent, which a key that can only run must not see.
    if (body.returnRequest) authorize(c, "read");
    const { call, context } = await resolveCall(serviceContext(c), found, body, "run");
    const id = newId("turn");
    const type = acceptedType(c, ["text/plain", "text/event-stream", "application/json"]);
    const { "idempotency-key": idempotencyKey } = c.req.valid("header");
    const kept = idempotencyKey
      ? await claimOrReplay(serviceContext(c), found, { idempotencyKey, runId: id, body })
      : undefined;
    c.header(HEADERS.runId, kept?.id ?? id);
    if (kept) c.header(HEADERS.replayed, "true");
    return runAndReply(c, formatFor(type), 200, async (listener) => {
      const runUntil = (signal: AbortSignal) => run(call, { ...context, ...listener, signal, id });
      return (
        kept ??
        (idempotencyKey ? runAndKeep(c.env.DB, id, listener.signal, runUntil) : runUntil(listener.signal))
      );
    });
  },
);

generation.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents/{agentId}/preview",
    summary: "Show the request that a run would send",
    request,
    ...needsWithBody("read"),
    responses: { 200: json(Preview, "The exact request, with its blocks, budget and cache plan.") },
  }),
  async (c) => {
    const body = c.req.valid("json");
    const found = await signInToCall(c, "read", c.req.valid("param").agentId, body);
    const { call, context } = await resolveCall(serviceContext(c), found, body, "preview");
    const previewed = await preview(call, context);
    describeInHeaders(c, previewed);
    return c.json({ ...previewed, request: { ...previewed.request } }, 200);
  },
);
