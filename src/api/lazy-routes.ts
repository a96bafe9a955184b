import { Hono } from "hono";
import { PreambleError } from "../core/errors.ts";
import type { Isolate } from "../service/isolate.ts";
import { requestContext } from "./middleware/request-context.ts";
import { type ApiDocument, describeApi } from "./openapi.ts";
import { errorResponse } from "./reply/errors.ts";
import type { ApiEnv, Resource } from "./route.ts";
import { accounts } from "./routes/accounts.ts";
import { agents } from "./routes/agents.ts";
import { alarms } from "./routes/alarms.ts";
import { audit } from "./routes/audit.ts";
import { batchCosts } from "./routes/batch-costs.ts";
import { batches } from "./routes/batches.ts";
import { judges } from "./routes/judges.ts";
import { keys } from "./routes/keys.ts";
import { labels } from "./routes/labels.ts";
import { models } from "./routes/models.ts";
import { prompts } from "./routes/prompts.ts";
import { runs } from "./routes/runs.ts";
import { sessions } from "./routes/sessions.ts";
import { transfer } from "./routes/transfer.ts";
import { usage } from "./routes/usage.ts";
import { users } from "./routes/users.ts";
import { versions } from "./routes/versions.ts";

/** `versions` comes before `prompts`, so that /v1/prompts/resolve is not read as an id. */
const LAZY_ROUTES = [
  batches,
  sessions,
  versions,
  prompts,
  labels,
  judges,
  agents,
  audit,
  transfer,
  runs,
  usage,
  batchCosts,
  alarms,
  users,
  accounts,
  keys,
  models,
];

/** `startupRoutes` are served by `createApp`, and are only described here, in /openapi.json. */
export function lazyRoutes(isolate: Isolate, startupRoutes: Resource[]): Hono<ApiEnv> {
  const app = new Hono<ApiEnv>();
  let document: ApiDocument | undefined;

  app.use(requestContext(isolate));
  for (const resource of LAZY_ROUTES) app.route("/", resource);
  app.get("/openapi.json", (c) => {
    document ??= describeApi([...startupRoutes, ...LAZY_ROUTES]);
    return c.json(document);
  });

  app.notFound((c) =>
    errorResponse(new PreambleError("not_found", "There is no such route. See /openapi.json."), c),
  );
  app.onError(errorResponse);
  return app;
}
