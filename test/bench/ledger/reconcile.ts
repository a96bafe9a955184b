import * as fc from "fast-check";
import pMap from "p-map";
import { dayOf } from "../../../src/core/lib/days.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";
import { run } from "../../../src/core/run.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { Simulator } from "../../../src/simulator/index.ts";
import { recordRun } from "../../../src/store/ledger/record.ts";
import { readUsage } from "../../../src/store/ledger/usage.ts";
import { memoryQueues } from "../../support/queue.ts";

const ACCOUNT = "ten_reconciled";

const OBJECT = {
  type: "object",
  schema: { type: "object", properties: { days: { type: "integer", minimum: 1 } }, required: ["days"] },
};

/** What the simulator does with each kind of call, given how many messages the request holds. */
const KINDS = {
  text: { step: () => ({}) },
  object: { output: OBJECT, step: () => ({ json: { days: 30 } }) },
  repaired: { output: OBJECT, step: (messages) => ({ json: { days: messages > 1 ? 30 : 0 } }) },
  "never valid": { output: OBJECT, step: () => ({ json: { days: 0 } }) },
  "repair overloaded": {
    output: OBJECT,
    step: (messages) => (messages > 1 ? { error: { status: 529 } } : { json: { days: 0 } }),
  },
  refused: { output: OBJECT, step: () => ({ refusal: {} }) },
  overloaded: { step: () => ({ error: { status: 529 } }) },
  "stream error": { step: () => ({ fault: "error" }) },
  "stream cut": { step: () => ({ fault: "close" }) },
  cancelled: { cancels: true, step: () => ({ text: "An answer that nobody waits for.", deltas: 5 }) },
};

const Plan = fc.record({
  kind: fc.constantFrom(...Object.keys(KINDS), ...Array(6).fill("text")),
  model: fc.constantFrom("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"),
  cache: fc.constantFrom(undefined, undefined, false, { ttl: "1h" }),
  keyId: fc.constantFrom("key_a", "key_b"),
  userId: fc.constantFrom("", "ann", "bob"),
  seconds: fc.constantFrom(0, 1, 2, 5, 20, 400),
});

/** A D1 whose writes fail: before they commit, or after. */
function failing(db, { commits }) {
  const write = async (sql, values) => {
    if (commits)
      await db
        .prepare(sql)
        .bind(...values)
        .run();
    throw new Error("D1_ERROR: Network connection lost.");
  };
  return { prepare: (sql) => ({ bind: (...values) => ({ run: () => write(sql, values) }) }) };
}

/** Sends a seeded mix through the pipeline and the ledger. Returns their totals beside the simulator's. */
export async function reconcile({ DB, KV }, calls, seed) {
  const startedAt = Date.now();
  let clock = startedAt;
  const now = () => clock;
  const simulator = new Simulator({ now, logLimit: 0 });
  simulator.respondWith(({ messages }) => {
    const [, kind] = JSON.stringify(messages[0]).match(/Kind: ([a-z ]+)/);
    return KINDS[kind].step(messages.length);
  });
  const provider = anthropicProvider({ apiKey: "test", fetch: simulator.fetch, maxRetries: 0 });
  const system = "Answer from the lease alone, and say which clause you used. ".repeat(80);
  const definition = { system, template: "Kind: {{kind}}." };
  const prompt = await compilePrompt({ name: "lease", version: 1, definition });

  let db = DB;
  let queueClock = startedAt;
  const env = () => ({ DB: db, KV, ...queues.bindings });
  const queues = memoryQueues(env, { now: () => queueClock });
  const writes = [];
  let unreportedNano = 0;
  const statuses = { succeeded: 0, failed: 0, cancelled: 0 };
  const send = async ({ kind, model, cache, keyId, userId, seconds }) => {
    clock += seconds * 1000;
    const caller = new AbortController();
    const who = { accountId: ACCOUNT, keyId, userId, agentId: "ag_a", agentVersion: 1, promptId: "prompt_a" };
    const record = (result) => {
      unreportedNano += result.unreportedCostNano ?? 0;
      const entry = { ...result, ...who, label: null, sessionId: null, metadata: {}, keepText: false };
      writes.push(recordRun(env(), entry));
    };
    const onText = () => KINDS[kind].cancels && caller.abort();
    const call = { prompt, model, cache, variables: { kind }, output: KINDS[kind].output };
    const status = await run(call, { provider, now, record, onText, signal: caller.signal }).then(
      () => "succeeded",
      (error) => (error.code === "request_aborted" ? "cancelled" : "failed"),
    );
    statuses[status]++;
  };

  const plans = await fc.sample(fc.noBias(Plan), { seed, numRuns: calls });
  const phases = [
    { database: DB },
    { database: failing(DB, { commits: false }) },
    { database: DB, refusing: true },
    { database: failing(DB, { commits: true }) },
    { database: DB },
  ];
  for (const [phase, { database, refusing }] of phases.entries()) {
    db = database;
    queues.refusing = refusing;
    const share = plans.filter((_, index) => index % phases.length === phase);
    await pMap(share, send, { concurrency: 32 });
    await Promise.all(writes);
    await queues.idle();
  }
  await simulator.idle();

  const filter = { accountId: ACCOUNT, from: dayOf(startedAt), to: dayOf(clock) };
  const totalsNow = async () => (await readUsage(DB, filter, "day", 50)).totals;
  const missingBeforeRetry = calls - (await totalsNow()).requestCount;
  queueClock += 60_000;
  await queues.idle();

  const totals = await totalsNow();
  const { costNano, calls: requests, ...tokens } = simulator.bill();
  const { cacheReadTokens, cacheWrite5mTokens, cacheWrite1hTokens, outputTokens } = totals;
  const stored = await DB.prepare(
    `SELECT sum(attempts) AS requests, sum(cost_nano) AS rowsNano,
       (SELECT sum(cost_nano) FROM key_spend) AS keysNano FROM runs`,
  ).first();
  return {
    missingBeforeRetry,
    meanAttempts: totals.meanAttempts,
    expected: {
      ...statuses,
      requests,
      ...tokens,
      costUsd: costNano / 1e9,
      rowsNano: costNano,
      keysNano: costNano + unreportedNano,
    },
    ledger: {
      succeeded: totals.requestCount - totals.failedCount - totals.cancelledCount,
      failed: totals.failedCount,
      cancelled: totals.cancelledCount,
      inputTokens: totals.inputTokens - cacheReadTokens - cacheWrite5mTokens - cacheWrite1hTokens,
      cacheReadTokens,
      cacheWrite5mTokens,
      cacheWrite1hTokens,
      outputTokens,
      costUsd: totals.costUsd,
      ...stored,
    },
  };
}
