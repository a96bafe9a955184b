import { createRoute } from "@hono/zod-openapi";
import { RunPage, RunParams, RunQuery, RunWithText } from "../../contract/runs.ts";
import { notFound } from "../../store/access.ts";
import { resolveFilters } from "../../store/ledger/resolve-filters.ts";
import { findRun, listRuns } from "../../store/ledger/runs.ts";
import { needs } from "../middleware/auth.ts";
import { json, resource } from "../route.ts";

export const runs = resource("Ledger");

runs.openapi(
  createRoute({
    method: "get",
    path: "/v1/runs",
    summary: "List runs",
    ...needs("read"),
    request: { query: RunQuery },
    responses: { 200: json(RunPage, "Newest first. A short or empty page may still have a next one.") },
  }),
  async (c) => {
    const { tenant, isolate } = c.var;
    const query = await resolveFilters(tenant, c.req.valid("query"));
    await isolate.ledger.settle(c.env);
    return c.json(await listRuns(tenant.db, tenant.accountId, query), 200);
  },
);

runs.openapi(
  createRoute({
    method: "get",
    path: "/v1/runs/{runId}",
    summary: "Get a run",
    ...needs("read"),
    request: { params: RunParams },
    responses: { 200: json(RunWithText, "The run, with its text if that was kept.") },
  }),
  async (c) => {
    const { tenant, isolate } = c.var;
    const { runId } = c.req.valid("param");
    await isolate.ledger.settle(c.env);
    const run = await findRun(tenant.db, tenant.accountId, runId, tenant.userId);
    if (!run) throw notFound(`Run ${runId}`);
    return c.json(run, 200);
  },
);
