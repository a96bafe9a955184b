import { createApp } from "./api/app.ts";
import { drainRequestBody } from "./api/middleware/drain-request-body.ts";
import { type Bindings, Isolate } from "./service/isolate.ts";
import { sweep } from "./service/sweep.ts";

export default {
  fetch: drainRequestBody(createApp(new Isolate())),
  scheduled: (_controller, env) => sweep(env, Date.now()),
} satisfies ExportedHandler<Bindings>;
