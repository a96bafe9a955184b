import { createRoute } from "@hono/zod-openapi";
import { AgentParams } from "../../contract/agents.ts";
import { UsageQuery, UsageReport } from "../../contract/usage.ts";
import { DAY_MS, dayOf } from "../../core/lib/days.ts";
import { getAgent } from "../../store/agents.ts";
import { resolveFilters } from "../../store/ledger/resolve-filters.ts";
import { readUsage } from "../../store/ledger/usage.ts";
import { needs } from "../middleware/auth.ts";
import { type ApiContext, json, resource } from "../route.ts";

const DEFAULT_DAYS = 30;

export const usage = resource("Ledger");
const shared = {
  ...needs("read"),
  responses: { 200: json(UsageReport, "Totals, buckets and the money lost to cache misses.") },
};

async function report(c: ApiContext, query: UsageQuery): Promise<UsageReport> {
  const { tenant, isolate } = c.var;
  const now = Date.now();
  const { from = dayOf(now - (DEFAULT_DAYS - 1) * DAY_MS), to = dayOf(now), groupBy, limit } = query;
  const filter = { ...(await resolveFilters(tenant, query)), accountId: tenant.accountId, from, to };
  await isolate.ledger.flush(c.env);
  return readUsage(tenant.db, filter, groupBy, limit, { latency: query.latency });
}

usage.openapi(
  createRoute({
    method: "get",
    path: "/v1/usage",
    summary: "Get usage",
    ...shared,
    request: { query: UsageQuery },
  }),
  async (c) => c.json(await report(c, c.req.valid("query")), 200),
);

usage.openapi(
  createRoute({
    method: "get",
    path: "/v1/agents/{agentId}/usage",
    summary: "Get an agent's usage",
    description: "The agent in the path takes the place of any `agentId` in the query.",
    ...shared,
    request: { params: AgentParams, query: UsageQuery },
  }),
  async (c) => {
    const agent = await getAgent(c.var.tenant, c.req.valid("param").agentId);
    return c.json(await report(c, { ...c.req.valid("query"), agentId: agent.id }), 200);
  },
);
