import { createRoute } from "@hono/zod-openapi";
import { RunPage, RunParams, RunQuery, RunWithText } from "../../contract/runs.ts";
import { Score, ScoreCreate } from "../../contract/scores.ts";
import { RunContent } from "../../core/result/run-content.ts";
import { notFound } from "../../store/access.ts";
import { readContent } from "../../store/ledger/content.ts";
import { resolveFilters } from "../../store/ledger/resolve-filters.ts";
import { findRun, listRuns } from "../../store/ledger/runs.ts";
import { putScore } from "../../store/ledger/scores.ts";
import { authorize, needs } from "../middleware/auth.ts";
import { type ApiContext, json, jsonBody, resource } from "../route.ts";

export const runs = resource("Ledger");

async function requireRun(c: ApiContext, runId: string): Promise<RunWithText> {
  const { tenant, isolate } = c.var;
  await isolate.ledger.flush(c.env);
  const run = await findRun(tenant.db, tenant.accountId, runId, tenant.userId);
  if (!run) throw notFound(`Run ${runId}`);
  return run;
}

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
    await isolate.ledger.flush(c.env);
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
  async (c) => c.json(await requireRun(c, c.req.valid("param").runId), 200),
);

runs.openapi(
  createRoute({
    method: "get",
    path: "/v1/runs/{runId}/content",
    summary: "Get a run's whole call and answer",
    ...needs("read"),
    request: { params: RunParams },
    responses: { 200: json(RunContent, "Kept only while the account has `keepText` set.") },
  }),
  async (c) => {
    const run = await requireRun(c, c.req.valid("param").runId);
    return c.json(await readContent(c.env.KV, run, Date.now()), 200);
  },
);

runs.openapi(
  createRoute({
    method: "post",
    path: "/v1/runs/{runId}/scores",
    summary: "Score a run",
    description: "It needs the scope that the call did: `run`, or `messages` for a call to `/v1/messages`.",
    ...needs("any"),
    request: { params: RunParams, body: jsonBody(ScoreCreate) },
    responses: { 200: json(Score, "The score, which replaces any of its name.") },
  }),
  async (c) => {
    // A key that can make no call is not told which runs exist.
    if (!c.var.caller.key?.scopes.includes("messages")) authorize(c, "run");
    const run = await requireRun(c, c.req.valid("param").runId);
    authorize(c, run.messagesApi ? "messages" : "run");
    return c.json(await putScore(c.var.tenant.db, run.id, c.req.valid("json")), 200);
  },
);
