import type { OpenAPIHono } from "@hono/zod-openapi";
import { cors } from "hono/cors";
import { HEADERS } from "../contract/headers.ts";
import { PreambleError } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import { errorResponse } from "./errors.ts";
import type { Isolate } from "./isolate.ts";
import { type ApiDocument, describeApi } from "./openapi.ts";
import { RESOURCES } from "./resources.ts";
import { type ApiEnv, router } from "./route.ts";

const exposeHeaders = [...Object.values(HEADERS), "ETag", "Location", "Retry-After"];

export function createApp(isolate: Isolate): OpenAPIHono<ApiEnv> {
  const app = router();
  let document: ApiDocument | undefined;

  app.use(async (c, next) => {
    const requestId = newId("req");
    c.header(HEADERS.requestId, requestId);
    c.set("requestId", requestId);
    c.set("isolate", isolate);
    const deployment = await isolate.deployment(c.env);
    c.set("deployment", deployment);
    const { corsOrigins } = deployment.settings;
    if (corsOrigins.length === 0) return next();
    return cors({ origin: corsOrigins.includes("*") ? "*" : corsOrigins, exposeHeaders, maxAge: 600 })(
      c,
      next,
    );
  });

  for (const resource of RESOURCES) app.route("/", resource);
  app.get("/healthz", (c) => c.json({ ok: true }));
  app.get("/openapi.json", (c) => {
    document ??= describeApi(app);
    return c.json(document);
  });

  app.notFound((c) =>
    errorResponse(new PreambleError("not_found", "There is no such route. See /openapi.json."), c),
  );
  app.onError(errorResponse);
  return app;
}
