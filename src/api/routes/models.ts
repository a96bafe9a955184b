import { createRoute } from "@hono/zod-openapi";
import { ModelList } from "../../contract/models.ts";
import { CATALOG_DATE, DEFAULT_MODEL } from "../../core/models/catalog.ts";
import { forward } from "../../provider/forward.ts";
import { providerOf } from "../../service/messages.ts";
import { needs, signIn } from "../middleware/auth.ts";
import { forwardedFrom, passOn } from "../reply/providers-api.ts";
import { isProvidersApi } from "../reply/providers-errors.ts";
import { json, resource } from "../route.ts";

export const models = resource("Models");

// The provider's SDKs ask for its own list at the same path.
models.on("GET", ["/v1/models", "/v1/models/:id"], async (c, next) => {
  if (!isProvidersApi(c)) return next();
  await signIn(c, "messages");
  return passOn(c, { response: await forward(providerOf(c.var), forwardedFrom(c)), promptRef: null });
});

models.openapi(
  createRoute({
    method: "get",
    path: "/v1/models",
    summary: "List the model catalog",
    description:
      "A request with `anthropic-version` gets the provider's own list, and needs the `messages` scope.",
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
