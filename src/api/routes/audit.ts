import { createRoute } from "@hono/zod-openapi";
import { AuditEntry, AuditQuery } from "../../contract/audit.ts";
import { pageOf } from "../../contract/common.ts";
import { listAudit } from "../../store/audit.ts";
import { needs } from "../middleware/auth.ts";
import { json, resource } from "../route.ts";

export const audit = resource("Audit");

audit.openapi(
  createRoute({
    method: "get",
    path: "/v1/audit",
    summary: "List who changed what, and when",
    ...needs("read"),
    request: { query: AuditQuery },
    responses: { 200: json(pageOf(AuditEntry), "Newest first. A confined caller sees its own changes.") },
  }),
  async (c) => c.json(await listAudit(c.var.tenant, c.req.valid("query")), 200),
);
