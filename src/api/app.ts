import { Hono } from "hono";
import { mount } from "hono/mount";
import type { Isolate } from "../service/isolate.ts";
import { requestContext } from "./middleware/request-context.ts";
import { errorResponse } from "./reply/errors.ts";
import type { ApiEnv } from "./route.ts";
import { chat } from "./routes/chat.ts";
import { generation } from "./routes/generation.ts";
import { messages } from "./routes/messages.ts";

/** The routes that run a model load at startup. The others hold most of the schemas, and load on first use. */
const STARTUP_ROUTES = [messages, generation, chat];

export function createApp(isolate: Isolate): Hono<ApiEnv> {
  const app = new Hono<ApiEnv>();
  let lazy: Hono<ApiEnv> | undefined;
  const toLazyRoutes: Hono<ApiEnv>["fetch"] = async (...request) => {
    const { lazyRoutes } = await import("./lazy-routes.ts");
    lazy ??= lazyRoutes(isolate, STARTUP_ROUTES);
    return lazy.fetch(...request);
  };

  for (const resource of STARTUP_ROUTES) {
    app.on("POST", [...new Set(resource.routes.map(({ path }) => path))], requestContext(isolate));
    app.route("/", resource);
  }
  app.all("/healthz", requestContext(isolate)).get((c) => c.json({ ok: true }));
  app.all("*", mount(toLazyRoutes, { replaceRequest: false }));
  app.onError(errorResponse);
  return app;
}
