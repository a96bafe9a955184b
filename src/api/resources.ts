import type { OpenAPIHono } from "@hono/zod-openapi";
import { PreambleError } from "../core/errors.ts";
import { accounts } from "./accounts.ts";
import { agents } from "./agents.ts";
import { alarms } from "./alarms.ts";
import { audit } from "./audit.ts";
import { chat } from "./chat.ts";
import { errorResponse } from "./errors.ts";
import { generation } from "./generation.ts";
import type { Isolate } from "./isolate.ts";
import { keys } from "./keys.ts";
import { labels } from "./labels.ts";
import { models } from "./models.ts";
import { type ApiDocument, describeApi } from "./openapi.ts";
import { opening } from "./opening.ts";
import { prompts } from "./prompts.ts";
import { type ApiEnv, router } from "./route.ts";
import { runs } from "./runs.ts";
import { sessions } from "./sessions.ts";
import { transfer } from "./transfer.ts";
import { usage } from "./usage.ts";
import { versions } from "./versions.ts";

/** `versions` comes before `prompts`, so that /v1/prompts/resolve is not read as an id. */
const RESOURCES = [
  generation,
  chat,
  sessions,
  versions,
  prompts,
  labels,
  agents,
  audit,
  transfer,
  runs,
  usage,
  alarms,
  accounts,
  keys,
  models,
];

export function wholeApi(isolate: Isolate): OpenAPIHono<ApiEnv> {
  const app = router();
  let document: ApiDocument | undefined;

  app.use(opening(isolate));
  for (const resource of RESOURCES) app.route("/", resource);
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
