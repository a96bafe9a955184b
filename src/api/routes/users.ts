import { createRoute } from "@hono/zod-openapi";
import { UserParams } from "../../contract/users.ts";
import { startSweepPart } from "../../service/sweep.ts";
import { userFor } from "../../store/access.ts";
import { eraseUser } from "../../store/erasure/erase-user.ts";
import { needs } from "../middleware/auth.ts";
import { resource } from "../route.ts";

export const users = resource("Users");

users.openapi(
  createRoute({
    method: "delete",
    path: "/v1/users/{userId}",
    summary: "Erase a user",
    description:
      "Deletes their sessions, agents and prompts, and takes their id, text and metadata out of runs, totals and the audit log. The account's bill stays the same.",
    ...needs("write"),
    request: { params: UserParams },
    responses: {
      202: { description: "The user has very many sessions or runs, and the rest is being erased." },
      204: { description: "Erased, or there was nothing to erase." },
    },
  }),
  async (c) => {
    const { userId } = c.req.valid("param");
    // A caller that is confined to one user can erase no other.
    userFor(c.var.tenant, userId);
    if (await eraseUser(c.var.tenant, userId, Date.now())) return c.body(null, 204);
    await startSweepPart(c.env, "finishErasures", Date.now());
    return c.body(null, 202);
  },
);
