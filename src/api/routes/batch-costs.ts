import { createRoute } from "@hono/zod-openapi";
import { Batch, BatchesQuery, BatchParams } from "../../contract/batches.ts";
import { pageOf } from "../../contract/common.ts";
import { getSummary, listSummaries } from "../../store/batches/summaries.ts";
import { needs } from "../middleware/auth.ts";
import { json, resource } from "../route.ts";

export const batchCosts = resource("Ledger");

batchCosts.openapi(
  createRoute({
    method: "get",
    path: "/v1/batches",
    summary: "List batches, with their cost",
    ...needs("read"),
    request: { query: BatchesQuery },
    responses: { 200: json(pageOf(Batch), "Newest first, as each was last seen.") },
  }),
  async (c) => c.json(await listSummaries(c.var.tenant, c.req.valid("query")), 200),
);

batchCosts.openapi(
  createRoute({
    method: "get",
    path: "/v1/batches/{batchId}",
    summary: "Get a batch, with its cost",
    ...needs("read"),
    request: { params: BatchParams },
    responses: { 200: json(Batch, "The batch as it was last seen.") },
  }),
  async (c) => c.json(await getSummary(c.var.tenant, c.req.valid("param").batchId), 200),
);
