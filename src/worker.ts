import { createApp } from "./api/app.ts";
import { type Bindings, Isolate } from "./api/isolate.ts";
import { sweep } from "./api/sweep.ts";

const app = createApp(new Isolate());

export default {
  fetch: (request, env, context) => app.fetch(request, env, context),
  scheduled: (_controller, env) => sweep(env, Date.now()),
} satisfies ExportedHandler<Bindings>;
