import { createRoute } from "@hono/zod-openapi";
import {
  Agent,
  AgentCreate,
  AgentDeleteQuery,
  AgentPage,
  AgentParams,
  AgentsQuery,
  AgentUpdate,
  UpdatedAgent,
} from "../../contract/agents.ts";
import { AgentDeleteCheck } from "../../contract/breaks.ts";
import { IfMatch, VersionParam } from "../../contract/common.ts";
import { IdempotencyHeaders } from "../../contract/generation.ts";
import { refuseHostedFeatures } from "../../contract/hosted.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { applyToAgent, NEW_AGENT, toAgent } from "../../service/agent-settings.ts";
import {
  type AgentRow,
  createAgent,
  deleteAgent,
  getAgent,
  listAgents,
  updateAgent,
} from "../../store/agents.ts";
import { breaksOfAgentEdit, checkAgentDelete } from "../../store/breaks/agent.ts";
import { etagOf } from "../../store/edits.ts";
import { noTurnRunning } from "../../store/sessions/records.ts";
import { needs } from "../middleware/auth.ts";
import { readyToChange } from "../middleware/ready-to-change.ts";
import { type ApiContext, json, jsonBody, NO_CONTENT, resource } from "../route.ts";

export const agents = resource("Agents");

function withEtag(c: ApiContext, row: AgentRow): Agent {
  c.header("ETag", etagOf(row));
  return toAgent(row);
}

agents.openapi(
  createRoute({
    method: "post",
    path: "/v1/agents",
    summary: "Create an agent",
    ...needs("write"),
    request: { headers: IdempotencyHeaders, body: jsonBody(AgentCreate) },
    responses: { 201: json(Agent, "The agent.") },
  }),
  async (c) => {
    const body = c.req.valid("json");
    const settings = await applyToAgent(NEW_AGENT, body, c.var.deployment.settings);
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    return c.json(withEtag(c, await createAgent(c.var.tenant, body, settings, idempotencyKey)), 201);
  },
);

agents.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents",
    summary: "List agents",
    ...needs("read"),
    request: { query: AgentsQuery },
    responses: { 200: json(AgentPage, "Newest first.") },
  }),
  async (c) => {
    const query = c.req.valid("query");
    refuseHostedFeatures(query);
    const page = await listAgents(c.var.tenant, query);
    const data = page.data.map(toAgent);
    return c.json({ data, nextCursor: page.nextCursor, agents: data }, 200);
  },
);

agents.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}",
    summary: "Get an agent",
    ...needs("read"),
    request: { params: AgentParams },
    responses: { 200: json(Agent, "The agent.") },
  }),
  async (c) => c.json(withEtag(c, await getAgent(c.var.tenant, c.req.valid("param").agentId)), 200),
);

agents.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/versions/{version}",
    summary: "Get the settings that a run recorded as the agent's version",
    ...needs("read"),
    request: { params: AgentParams.extend({ version: VersionParam }) },
    responses: { 200: json(Agent, "The agent, with that version's settings.") },
  }),
  async (c) => {
    const { agentId, version } = c.req.valid("param");
    return c.json(toAgent(await getAgent(c.var.tenant, agentId, version)), 200);
  },
);

agents.openapi(
  createRoute({
    method: "put",
    path: "/v1/agents/{agentId}",
    summary: "Change some of an agent's fields",
    ...needs("write"),
    request: { params: AgentParams, headers: IfMatch, body: jsonBody(AgentUpdate) },
    responses: { 200: json(UpdatedAgent, "The agent, and the callers that its new settings break.") },
  }),
  async (c) => {
    const { tenant, deployment } = c.var;
    const { dryRun, ...body } = c.req.valid("json");
    const { catalog, ifMatch } = await readyToChange(c);
    const agent = await getAgent(tenant, c.req.valid("param").agentId);
    const settings = await applyToAgent(parseJson(agent.settings), body, deployment.settings);
    const breaks = await breaksOfAgentEdit(tenant, catalog, agent, settings);
    const updated = await updateAgent(tenant, agent, { ...body, settings }, { ifMatch, dryRun });
    return c.json({ ...withEtag(c, updated), breaks }, 200);
  },
);

for (const [action, status, summary] of [
  ["disable", "disabled", "Stop an agent from running"],
  ["enable", "active", "Let an agent run again"],
] as const) {
  agents.openapi(
    createRoute({
      method: "post",
      path: `/v1/agents/{agentId}/${action}`,
      summary,
      ...needs("write"),
      request: { params: AgentParams },
      responses: { 200: json(Agent, "The agent.") },
    }),
    async (c) => {
      const agent = await getAgent(c.var.tenant, c.req.valid("param").agentId);
      return c.json(withEtag(c, await updateAgent(c.var.tenant, agent, { status })), 200);
    },
  );
}

agents.openapi(
  createRoute({
    method: "delete",
    path: "/v1/agents/{agentId}",
    summary: "Delete an agent, with its prompts and sessions",
    ...needs("write"),
    request: { params: AgentParams, query: AgentDeleteQuery },
    responses: NO_CONTENT,
  }),
  async (c) => {
    const { tenant } = c.var;
    const agent = await getAgent(tenant, c.req.valid("param").agentId);
    await deleteAgent(tenant, agent, [noTurnRunning(tenant, agent.id)]);
    return c.body(null, 204);
  },
);

agents.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/delete-check",
    summary: "See what deleting an agent would take with it and break",
    ...needs("write"),
    request: { params: AgentParams },
    responses: { 200: json(AgentDeleteCheck, "Nothing is deleted.") },
  }),
  async (c) => {
    const { tenant } = c.var;
    await readyToChange(c);
    return c.json(await checkAgentDelete(tenant, await getAgent(tenant, c.req.valid("param").agentId)), 200);
  },
);
