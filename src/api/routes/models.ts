import { createRoute } from "@hono/zod-openapi";
import { ModelList } from "../../contract/models.ts";
import { CATALOG_DATE, DEFAULT_MODEL } from "../../core/models/catalog.ts";
import { needs } from "../middleware/auth.ts";
import { json, resource } from "../route.ts";

export const models = resource("Models");

models.openapi(
  createRoute({
    method: "get",
    path: "/v1/models",
    summary: "List the model catalog",
    ...needs("any"),
    responses: {
      200: json(ModelList, "Windows, prices and cache minimums, with this deployment's overrides."),
    },
  }),
  (c) => {
    const data = [...c.var.deployment.settings.catalog.values()];
    return c.json({ data, defaultModel: DEFAULT_MODEL, asOf: CATALOG_DATE }, 200);
  },
);
