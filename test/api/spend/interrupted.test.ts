import { expect, test } from "vitest";
import { Gate } from "../../../src/simulator/script.ts";
import { balanceOf, everyView, failureOf, later, useFakeClock, withKey } from "./rig.ts";

useFakeClock();

const LONG_TEXT = "The goods arrive on Monday. ".repeat(1000);
/** Too long to ask for as one message. */
const STREAMED = { maxTokens: 22_000 };

/** Hangs up once the provider has played `reply` as far as its `after`, and `ms` have passed. */
async function hangUp(rig, reply, ms = 0, call = {}) {
  const gate = new Gate();
  const caller = new AbortController();
  rig.simulator.script({ ...reply, gate });
  const failure = failureOf(rig.client.generate({ prompt: "Write.", ...call, signal: caller.signal }));
  await gate.reached;
  later(ms);
  caller.abort();
  await failure;
  await rig.idle();
}

/** The simulator bills a broken stream only for what it reported, so the real cost is taken from a whole answer. */
async function wholeCostNano(reply) {
  const rig = await withKey(null);
  rig.simulator.script(reply);
  await rig.client.generate({ prompt: "Write." });
  return rig.simulator.bill().costNano;
}

const lastRun = async ({ admin }) => (await admin.runs.list()).data[0];

test.each([null, 1])(
  "five calls hung up at nine tenths count for no less than their bill, with a limit of %s",
  async (limit) => {
    const rig = await withKey(limit);
    for (let calls = 0; calls < 5; calls++)
      await hangUp(rig, { text: LONG_TEXT, thinkingTokens: 0, deltas: 10, after: 9 }, 0, {
        ...STREAMED,
        userId: "ann",
      });
    const views = await rig.views();
    const billed = 5 * 0.9 * (await wholeCostNano({ text: LONG_TEXT, thinkingTokens: 0 }));
    expect(billed).toBeGreaterThan(0.3e9);
    expect(views).toEqual(everyView(views.key));
    expect(views.key / billed).toBeGreaterThanOrEqual(1);
    expect(views.key / billed).toBeLessThan(1.3);
    if (limit) expect(await balanceOf(rig)).toEqual({ spent: views.key, reserved: 0 });

    const { totals, buckets } = await rig.admin.usage.get({ groupBy: "user" });
    expect(totals.costUsd).toBeLessThan(0.001);
    expect(buckets[0]).toMatchObject({ userId: "ann", unreportedCostUsd: totals.unreportedCostUsd });
  },
);

test("thinking is counted by the time that it took", async () => {
  const rig = await withKey(null);
  // At 200 tokens a second.
  await hangUp(rig, { text: "Yes, it is.", thinkingTokens: 8000, deltas: 3, after: 2 }, 40_000);
  const { costUsd, unreportedCostUsd } = await lastRun(rig);
  const billedUsd = (await wholeCostNano({ text: "Yes, it is.", thinkingTokens: 8000 })) / 1e9;
  expect((costUsd + unreportedCostUsd) / billedUsd).toBeGreaterThanOrEqual(1);
  expect((costUsd + unreportedCostUsd) / billedUsd).toBeLessThan(1.5);
});

test("the estimate never passes maxTokens", async () => {
  const rig = await withKey(null);
  await hangUp(rig, { text: "Yes, it is.", deltas: 3 }, 600_000, STREAMED);
  const { usage, unreportedCostUsd } = await lastRun(rig);
  expect(unreportedCostUsd).toBeCloseTo((STREAMED.maxTokens - usage.outputTokens) / 100_000, 9);
});

test.each([null, 1])(
  "a call that is hung up before any answer counts its input too, with a limit of %s",
  async (limit) => {
    const rig = await withKey(limit);
    await hangUp(rig, { after: "request" }, 0, { prompt: LONG_TEXT, cache: false });
    const run = await lastRun(rig);
    expect(run).toMatchObject({ status: "cancelled", attempts: 0, costUsd: 0, usageComplete: false });
    // At least 6,000 tokens at 2 USD a million.
    expect(run.unreportedCostUsd).toBeGreaterThan(0.012);
    expect(run.unreportedCostUsd).toBeLessThan(limit ? 0.1 : 0.04);
    if (limit) expect((await balanceOf(rig)).spent).toBe(Math.round(run.unreportedCostUsd * 1e9));
  },
);

test.each([
  ["refuses", { error: { status: 400 } }],
  ["is overloaded", { error: { status: 529 } }],
  ["cannot be reached", { fault: "drop", after: "request" }],
])("nothing is estimated when the provider %s", async (_, reply) => {
  const rig = await withKey(null);
  rig.simulator.respondWith(() => reply);
  await failureOf(rig.client.generate({ prompt: LONG_TEXT, ...STREAMED }));
  expect(await rig.views()).toEqual(everyView(0));
});

test("a failure tells its caller the estimate", async () => {
  const rig = await withKey(null);
  rig.simulator.script({ text: LONG_TEXT, deltas: 10, after: 9, fault: "close" });
  const { details } = await failureOf(rig.client.generate({ prompt: "Write.", ...STREAMED }));
  await rig.idle();
  expect(details.unreportedCostUsd).toBeGreaterThan(0.05);
  expect(details.unreportedCostUsd).toBe((await lastRun(rig)).unreportedCostUsd);
});
