import { Hono } from "hono";
import { mount } from "hono/mount";
import type { Isolate } from "../service/isolate.ts";
import { opening } from "./middleware/request-context.ts";
import { errorResponse } from "./reply/errors.ts";
import type { ApiEnv } from "./route.ts";
import { chat } from "./routes/chat.ts";
import { generation } from "./routes/generation.ts";

/** Starts with the routes that run a model. The others, most of the schemas, load when one is first asked for. */
export function createApp(isolate: Isolate): Hono<ApiEnv> {
  const app = new Hono<ApiEnv>();
  let whole: Hono<ApiEnv> | undefined;
  const passOn: Hono<ApiEnv>["fetch"] = async (...request) => {
    const { wholeApi } = await import("./lazy-routes.ts");
    whole ??= wholeApi(isolate);
    return whole.fetch(...request);
  };

  for (const resource of [generation, chat]) {
    app.on("POST", [...new Set(resource.routes.map(({ path }) => path))], opening(isolate));
    app.route("/", resource);
  }
  app.all("/healthz", opening(isolate)).get((c) => c.json({ ok: true }));
  app.all("*", mount(passOn, { replaceRequest: false }));
  app.onError(errorResponse);
  return app;
}
