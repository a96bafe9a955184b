import { createRoute } from "@hono/zod-openapi";
import { AlarmPage, AlarmQuery } from "../../contract/alarms.ts";
import { listAlarms } from "../../store/ledger/alarms.ts";
import { resolveFilters } from "../../store/ledger/resolve-filters.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { json, resource } from "../route.ts";

export const alarms = resource("Ledger");

alarms.openapi(
  createRoute({
    method: "get",
    path: "/v1/alarms",
    summary: "List alarms",
    ...needs("read"),
    request: { query: AlarmQuery },
    responses: { 200: json(AlarmPage, "Newest first, as of the last sweep.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    const { tenant } = c.var;
    const query = await resolveFilters(tenant, c.req.valid("query"));
    return c.json(await listAlarms(tenant.db, tenant.accountId, query), 200);
  },
);
