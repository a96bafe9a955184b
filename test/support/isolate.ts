import "./identity-stream.ts";
import { createApp } from "../../src/api/app.ts";
import { MemoryGate } from "../../src/core/fan-out/gate.ts";
import { Isolate } from "../../src/service/isolate.ts";
import { sweep } from "../../src/service/sweep.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "./api.ts";
import { memoryLimiters } from "./limiters.ts";
import { memoryQueues } from "./queue.ts";

export function memoryGates() {
  const gates = new Map();
  return { getByName: (name) => gates.get(name) ?? gates.set(name, new MemoryGate()).get(name) };
}

/**
 * One more isolate of the app, in this process, on the given stores. For what a single workerd cannot
 * show: several isolates on one database, counted or failing storage, and a faked clock. Isolates share
 * queues and Durable Objects when they are given the same bindings, and otherwise each has its own.
 */
export function startIsolate(
  { DB, KV, LEDGER_QUEUE, SPEND_LIMITER = memoryLimiters(DB), PREFIX_GATE = memoryGates() },
  { vars = {}, simulator = new Simulator(), now } = {},
) {
  const isolate = new Isolate(simulator.fetch);
  const queues = LEDGER_QUEUE?.queues ?? memoryQueues(() => env, { now, isolate });
  const app = createApp(isolate);
  const env = {
    DB,
    KV,
    SPEND_LIMITER,
    PREFIX_GATE,
    ...queues.bindings,
    PREAMBLE_ADMIN_KEY: ADMIN_KEY,
    ANTHROPIC_API_KEY: PROVIDER_KEY,
    ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
    PREAMBLE_SIMULATED: "true",
    PREAMBLE_PROVIDER_MAX_WAIT_MS: "0",
    ...vars,
  };
  const pending = new Set();
  const context = {
    waitUntil(promise) {
      pending.add(promise);
      promise.finally(() => pending.delete(promise));
    },
  };
  async function fetch(url, init) {
    const request = new Request(url, init);
    // As a real client would.
    if (typeof init?.body === "string") request.headers.set("content-length", Buffer.byteLength(init.body));
    return app.fetch(request, env, context);
  }
  return {
    ...callers("http://preamble.test", fetch),
    env,
    simulator,
    queues,
    ledger: isolate.ledger,
    /** The scheduled work, once, with what it leaves to the queue. */
    sweep: () => sweep(env, Date.now()).finally(queues.idle),
    /** Waits for all that requests left to `waitUntil`, and for the queues. */
    async idle() {
      while (pending.size > 0) await Promise.all(pending);
      await queues.idle();
    },
  };
}
