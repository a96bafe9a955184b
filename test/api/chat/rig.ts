import { sweep } from "../../../src/service/sweep.ts";
import { Simulator } from "../../../src/simulator/index.ts";
import { SETTLE_MS } from "../../../src/store/sessions/sweep.ts";
import { memoryD1 } from "../../support/d1.ts";
import { dumpD1, invocation } from "../../support/faults.ts";
import { startIsolate } from "../../support/isolate.ts";
import { lazyKv } from "../../support/kv.ts";

export const SESSIONS = "/v1/agents/default/sessions";

export const user = (id, text = id) => ({ id, role: "user", parts: [{ type: "text", text }] });

export const textsOf = (messages) =>
  messages.map(({ parts }) => parts.flatMap((part) => (part.type === "text" ? part.text : [])).join(""));

/** About 1.3 tokens a word. */
export const words = (count, label = "") =>
  `${label} ${"the quick brown fox jumps over one lazy dog today ".repeat(count / 10)}`.trim();

/** A deployment in this process, on stores that behave like production's and whose clock a test can move. */
export function deployment({ vars = {}, simulator = new Simulator() } = {}) {
  let ahead = 0;
  const now = () => Date.now() + ahead;
  const DB = memoryD1({ now });
  const kv = lazyKv({ now });
  const isolate = (stores = { DB, KV: kv.location() }) => startIsolate(stores, { vars, simulator, now });
  const first = isolate();

  return {
    ...first,
    DB,
    kv,
    now,
    isolate,
    advance: (ms) => {
      ahead += ms;
    },
    sweep: (around) => sweep({ ...first.env, ...invocation({ DB, KV: kv.location() }, around) }, now()),
    /** Lets every write spread, and sweeps. */
    async settle() {
      await first.idle();
      ahead += SETTLE_MS + 1000;
      await this.sweep();
    },
    inD1: () => dumpD1(DB),
    inKv: () => kv.entries().join("\n"),
    /** One turn through the client, to its end. */
    say: async (request, { client } = first) => (await client.chat(request)).result,
    texts: async (sessionId, { client } = first) => textsOf(await client.sessions.transcript(sessionId)),
    lastRequest: () => simulator.requests.at(-1),
  };
}

/** A session with the turns q1/a1, q2/a2 and so on. */
export async function chatOf(turns, app = deployment()) {
  const results = [];
  for (let n = 1; n <= turns; n++) {
    app.simulator.script(`a${n}`);
    results.push(await app.say({ sessionId: results[0]?.sessionId, message: user(`q${n}`) }));
  }
  return { app, results, sessionId: results[0].sessionId, path: `${SESSIONS}/${results[0].sessionId}` };
}
