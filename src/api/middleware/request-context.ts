import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { HEADERS } from "../../contract/headers.ts";
import { newId } from "../../core/lib/ids.ts";
import type { Isolate } from "../../service/isolate.ts";
import type { ApiEnv } from "../route.ts";

const exposeHeaders = [
  ...Object.values(HEADERS),
  "ETag",
  "Location",
  "Retry-After",
  "request-id",
  "x-should-retry",
];

/** What every request begins with: an id, the deployment's settings, and CORS if they turn it on. */
export function requestContext(isolate: Isolate): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const requestId = newId("req");
    c.header(HEADERS.requestId, requestId);
    c.set("requestId", requestId);
    c.set("isolate", isolate);
    const deployment = await isolate.deployment(c.env);
    c.set("deployment", deployment);
    const { corsOrigins } = deployment.settings;
    if (corsOrigins.length === 0) return next();
    const origin = corsOrigins.includes("*") ? "*" : corsOrigins;
    return cors({ origin, exposeHeaders, maxAge: 600 })(c, next);
  };
}
