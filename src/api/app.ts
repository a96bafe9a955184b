import { Hono } from "hono";
import { mount } from "hono/mount";
import { chat } from "./chat.ts";
import { errorResponse } from "./errors.ts";
import { generation } from "./generation.ts";
import type { Isolate } from "./isolate.ts";
import { opening } from "./opening.ts";
import type { ApiEnv } from "./route.ts";

/** Starts with the routes that run a model. The others, most of the schemas, load when one is first asked for. */
export function createApp(isolate: Isolate): Hono<ApiEnv> {
  const app = new Hono<ApiEnv>();
  let whole: Hono<ApiEnv> | undefined;
  const passOn: Hono<ApiEnv>["fetch"] = async (...request) => {
    const { wholeApi } = await import("./resources.ts");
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
