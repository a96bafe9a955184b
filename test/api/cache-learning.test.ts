import { afterEach, expect, test, vi } from "vitest";
import { findModel } from "../../src/core/models/catalog.ts";
import { costNano } from "../../src/core/models/cost.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { filler } from "../bench/cost/filler.ts";
import { replay } from "../bench/cost/replay.ts";
import { traceOf, WORKLOADS } from "../bench/cost/workloads.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

const model = findModel("claude-sonnet-5-6");
const START = Date.UTC(2027, 0, 1);
const CALLS = 80;

afterEach(() => vi.useRealTimers());

/** Sends each call over HTTP to an isolate of its own, so that all learning goes through the ledger and D1. */
async function inputCostInWorker(calls) {
  vi.useFakeTimers({ toFake: ["Date"], now: START });
  const stores = { DB: memoryD1(), KV: lazyKv().location() };
  const simulator = new Simulator({ thinkingTokens: 0 });
  const { client: admin } = startIsolate(stores, { simulator });
  await admin.prompts.create({ name: "traced", system: filler("rules", calls[0].systemTokens, model) });

  const sessions = new Map();
  let nano = 0;
  for (const [index, { at, session, documents, questionTokens, answerTokens }] of calls.entries()) {
    vi.setSystemTime(START + at * 1000);
    const { client, idle } = startIsolate(stores, { simulator });
    simulator.script({ text: filler("answer", answerTokens, model), deltas: 1 });
    const text = filler(`question ${index}`, questionTokens, model);
    const call = {
      promptId: "traced",
      documents: documents?.map(({ id, tokens }) => ({ text: filler(id, tokens, model) })),
    };
    const message = { id: `m${index}`, role: "user", parts: [{ type: "text", text }] };
    const result = session
      ? await (await client.chat({ ...call, sessionId: sessions.get(session), message })).result
      : await client.generate({ ...call, question: text });
    sessions.set(session, result.sessionId);
    nano += costNano({ ...result.usage, outputTokens: 0 }, model);
    await idle();
  }
  return nano / 1e9;
}

test.each(["Sparse", "Rare", "3 to 12 questions", "Slow chat"])(
  "cold isolates pay what the benchmark says: %s",
  async (start) => {
    const workload = WORKLOADS.find(({ name }) => name.startsWith(start));
    const calls = traceOf(workload, 3).slice(0, CALLS);
    const { planner } = await replay(calls, { model });
    expect((await inputCostInWorker(calls)) / planner).toBeCloseTo(1, 1);
  },
  30_000,
);
