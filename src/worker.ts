import { createApp } from "./api/app.ts";
import { drainRequestBody } from "./api/middleware/drain-request-body.ts";
import { consume } from "./service/consume.ts";
import { type Bindings, Isolate } from "./service/isolate.ts";
import { sweep } from "./service/sweep.ts";
import type { Message } from "./store/queue.ts";

export { PrefixGate } from "./store/prefix-gate.ts";
export { SpendLimiter } from "./store/spend/limiter.ts";

const isolate = new Isolate();

export default {
  fetch: drainRequestBody(createApp(isolate)),
  queue: (batch, env) => consume(batch, env, Date.now(), isolate),
  scheduled: (_controller, env) => sweep(env, Date.now()),
} satisfies ExportedHandler<Bindings, Message>;
