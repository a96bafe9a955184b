import { createRoute } from "@hono/zod-openapi";
import { AgentParams } from "../../contract/agents.ts";
import {
  MessagePage,
  MessagesQuery,
  SessionDeleteQuery,
  SessionDetail,
  SessionPage,
  SessionParams,
  SessionsQuery,
} from "../../contract/sessions.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { toAgentConfig } from "../../service/agent-settings.ts";
import { getAgent } from "../../store/agents.ts";
import { deleteSession, getSession, listSessions, toSession } from "../../store/sessions/records.ts";
import { readMessages } from "../../store/sessions/transcript.ts";
import { needs } from "../middleware/auth.ts";
import { json, NO_CONTENT, resource } from "../route.ts";

export const sessions = resource("Chat");

sessions.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/sessions",
    summary: "List an agent's sessions",
    ...needs("read"),
    request: { params: AgentParams, query: SessionsQuery },
    responses: { 200: json(SessionPage, "Last updated first.") },
  }),
  async (c) => {
    const agent = await getAgent(c.var.tenant, c.req.valid("param").agentId);
    return c.json(await listSessions(c.var.tenant, agent.id, c.req.valid("query")), 200);
  },
);

sessions.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/sessions/{sessionId}",
    summary: "Get a session",
    ...needs("read"),
    request: { params: SessionParams },
    responses: { 200: json(SessionDetail, "The session, with the agent's settings that it runs under.") },
  }),
  async (c) => {
    const row = await getSession(c.var.tenant, c.req.valid("param"));
    const { name, metadata, settings } = await getAgent(c.var.tenant, row.agent_id, row.agent_version);
    const detail: SessionDetail = {
      ...toSession(row),
      agentVersion: row.agent_version,
      agentConfig: { name, metadata: parseJson(metadata), ...toAgentConfig(parseJson(settings)) },
      promptId: row.prompt_id,
      turnsLeftOut: row.cut,
      forkedFrom: null,
    };
    return c.json(detail, 200);
  },
);

sessions.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/sessions/{sessionId}/messages",
    summary: "Read a session's messages",
    ...needs("read"),
    request: { params: SessionParams, query: MessagesQuery },
    responses: { 200: json(MessagePage, "The newest messages, oldest first within the page.") },
  }),
  async (c) =>
    c.json(await readMessages(c.var.tenant, c.env.KV, c.req.valid("param"), c.req.valid("query")), 200),
);

sessions.openapi(
  createRoute({
    method: "delete",
    path: "/v1/agents/{agentId}/sessions/{sessionId}",
    summary: "Delete a session",
    ...needs("write"),
    request: { params: SessionParams, query: SessionDeleteQuery },
    responses: NO_CONTENT,
  }),
  async (c) => {
    await deleteSession(c.var.tenant, c.req.valid("param"));
    return c.body(null, 204);
  },
);
