import { createApp } from "./api/app.ts";
import { linger } from "./api/middleware/drain-request-body.ts";
import { type Bindings, Isolate } from "./service/isolate.ts";
import { sweep } from "./service/sweep.ts";

const app = createApp(new Isolate());

export default {
  async fetch(request, env, context) {
    const response = await app.fetch(request, env, context);
    if (!response.ok) await linger(request);
    return response;
  },
  scheduled: (_controller, env) => sweep(env, Date.now()),
} satisfies ExportedHandler<Bindings>;
