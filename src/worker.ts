import { createApp } from "./api/app.ts";
import { type Bindings, Isolate } from "./api/isolate.ts";
import { linger } from "./api/linger.ts";
import { sweep } from "./api/sweep.ts";

const app = createApp(new Isolate());

export default {
  async fetch(request, env, context) {
    const response = await app.fetch(request, env, context);
    if (!response.ok) await linger(request);
    return response;
  },
  scheduled: (_controller, env) => sweep(env, Date.now()),
} satisfies ExportedHandler<Bindings>;
