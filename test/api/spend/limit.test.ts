import { describe, expect, test, vi } from "vitest";
import { Gate } from "../../../src/simulator/script.ts";
import { startIsolate } from "../../support/isolate.ts";
import {
  balanceOf,
  CENT,
  everyView,
  FULL_ANSWER,
  failureOf,
  later,
  MINUTE,
  useFakeClock,
  withKey,
} from "./rig.ts";

useFakeClock();

const REACHED = { status: 402, code: "spend_limit_reached", retryable: false };
const OBJECT = {
  type: "object",
  schema: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
};

/** Starts a call whose answer the provider holds until `finish`. */
async function startHeld({ simulator, client }, call = CENT) {
  const gate = new Gate();
  simulator.script({ ...FULL_ANSWER, gate });
  const result = client.generate(call);
  await gate.reached;
  return {
    finish() {
      gate.open();
      return result;
    },
  };
}

describe("a limit is a ceiling", () => {
  test.each([
    ["a sound object", () => false],
    ["an object that fails one call in five, before or after taking effect", (count) => count % 5 === 0],
  ])("for 200 calls at once over five isolates, with %s", async (_, fails) => {
    const rig = await withKey(1, { isolates: 5 });
    rig.simulator.respondWith(() => ({ text: "Done.", outputTokens: 14_000 }));
    let count = 0;
    rig.limiters.around = async (_method, operation) => {
      const mine = ++count;
      for (let turns = mine % 4; turns > 0; turns--) await new Promise(setImmediate);
      if (!fails(mine)) return operation();
      if (mine % 2) await operation();
      throw new Error("Network connection lost.");
    };
    const statuses = new Set();
    for (let wave = 0; wave < 3; wave++) {
      const calls = Array.from({ length: 200 }, (_, index) =>
        rig.apps[index % 5].clientFor(rig.key).generate({ prompt: "Write." }),
      );
      for (const { reason } of await Promise.allSettled(calls)) statuses.add(reason?.status ?? 200);
      await rig.idle();
      later(60 * MINUTE);
      await rig.limiters.runAlarms();
    }
    // Each costs 0.14 and could cost 0.176, so a seventh does not fit after six.
    expect(rig.simulator.bill().calls).toBe(6);
    expect(rig.billedUsd()).toBeLessThanOrEqual(1);
    expect([...statuses].filter((status) => status !== 503).sort()).toEqual([200, 402, 429]);
    const billed = rig.simulator.bill().costNano;
    rig.limiters.around = (_method, operation) => operation();
    expect(await rig.views()).toEqual(everyView(billed));
    expect(await balanceOf(rig)).toEqual({ spent: billed, reserved: 0 });
  });

  test("for one large call, which is told the most output that would fit", async () => {
    const rig = await withKey(0.01);
    const { status, body } = await rig.app.call(
      "POST",
      "/v1/agents/default/generation",
      { prompt: "Write.", maxTokens: 128_000 },
      { key: rig.key },
    );
    expect([status, rig.simulator.bill().calls]).toEqual([402, 0]);
    const { maxTokens, worstCaseUsd, ...figures } = body.error.details;
    expect(figures).toEqual({ monthlyLimitUsd: 0.01, spentThisMonthUsd: 0, reservedUsd: 0 });
    expect(worstCaseUsd).toBeCloseTo(0.128 * 11, 3);
    // 0.01 USD buys 909 tokens in the dearer region, less a few for the input.
    expect(maxTokens).toBeGreaterThan(900);
    expect(body.error.message).toContain(`at most ${maxTokens} output tokens`);

    await expect(rig.client.generate({ ...CENT, maxTokens: maxTokens + 1 })).rejects.toMatchObject(REACHED);
    rig.simulator.script({ text: "Done.", outputTokens: maxTokens });
    await rig.client.generate({ ...CENT, maxTokens });
    expect(rig.billedUsd()).toBeLessThanOrEqual(0.01);
  });

  test("for input that is denser than its estimate", async () => {
    const rig = await withKey(0.05, { settings: { countTokens: (text) => Buffer.byteLength(text) * 1.12 } });
    // Estimated at about 0.015 USD, and billed at 0.06.
    const error = await failureOf(rig.client.generate({ prompt: "the and ".repeat(3400), maxTokens: 10 }));
    expect(error).toMatchObject({ ...REACHED, details: { maxTokens: null } });
    expect(rig.billedUsd()).toBe(0);
  });

  test("that admits a long input by the provider's count, where its bytes alone would not fit", async () => {
    const rig = await withKey(0.1);
    const call = { prompt: "The buyer pays within thirty days. ".repeat(2000), maxTokens: 1000 };
    expect((await rig.client.generate(call)).costUsd).toBeGreaterThan(0.04);
    await rig.idle();
    await expect(rig.client.generate(call)).rejects.toMatchObject(REACHED);
  });

  test("for a repair, which is refused with what the first attempt spent", async () => {
    const rig = await withKey(0.018);
    const output = { ...OBJECT, rules: [{ rule: "n > 0", message: "Too low." }] };
    rig.simulator.script({ json: { n: -1 }, outputTokens: 1000 });
    const error = await failureOf(rig.client.generate({ ...CENT, output }));
    expect(error).toMatchObject({ ...REACHED, details: { attempts: 1, costUsd: rig.billedUsd() } });
    expect(await balanceOf(rig)).toEqual({ spent: rig.simulator.bill().costNano, reserved: 0 });
  });

  test("for a fallback model, which is passed over if it is too dear", async () => {
    const rig = await withKey(0.015);
    await rig.admin.agents.update("default", { fallbackModels: ["claude-fable-5", "claude-haiku-4-5"] });
    rig.simulator.script({ error: { status: 529 } });
    expect((await rig.client.generate(CENT)).model).toBe("claude-haiku-4-5");
    expect(await balanceOf(rig)).toEqual({ spent: rig.simulator.bill().costNano, reserved: 0 });
  });

  test("for chat, whose session is free for the next turn", async () => {
    const rig = await withKey(0.015);
    const { sessionId } = await (await rig.client.chat({ message: "One.", maxTokens: 1000 })).result;
    await rig.idle();
    const next = () => rig.client.chat({ sessionId, message: "Two.", maxTokens: 1000 });
    await expect(next()).rejects.toMatchObject(REACHED);
    await rig.idle();
    await rig.setLimit(1);
    expect((await (await next()).result).text).toBe("Done.");
  });

  test("of zero, or on a model with no prices", async () => {
    const rig = await withKey(0, { vars: { PREAMBLE_MODELS: { "claude-new": { window: 1000_000 } } } });
    await expect(rig.client.generate({ ...CENT, maxTokens: 1 })).rejects.toMatchObject(REACHED);
    await rig.setLimit(1000);
    await rig.admin.agents.update("default", { model: "claude-new" });
    const error = await failureOf(rig.client.generate(CENT));
    expect(error).toMatchObject({ status: 402, code: "cost_unbounded" });
    expect(error.message).toContain("claude-new has no prices");
    expect(rig.simulator.received).toBe(0);
  });
});

test("a call that is held up only by calls in flight gets a 429, and fits when they end", async () => {
  const rig = await withKey(0.015);
  const gate = new Gate();
  rig.simulator.script({ text: "Short.", thinkingTokens: 0, gate });
  const first = rig.client.generate(CENT);
  await gate.reached;
  const { status, headers, body } = await rig.app.call("POST", "/v1/agents/default/generation", CENT, {
    key: rig.key,
  });
  expect([status, headers.get("retry-after"), body.error.code]).toEqual([429, "1", "spend_limit_busy"]);
  expect(body.error.details.reservedUsd).toBeGreaterThan(0.011);
  expect((await failureOf(rig.client.generate(CENT))).retryable).toBe(true);
  gate.open();
  await first;
  await rig.idle();
  await rig.client.generate(CENT);
  expect((await rig.admin.alarms.list()).data).toEqual([]);
});

test("a call that the provider refuses gives its reservation back", async () => {
  const rig = await withKey(0.015);
  rig.simulator.script({ error: { status: 400 } });
  await expect(rig.client.generate(CENT)).rejects.toMatchObject({ code: "provider_rejected" });
  expect(await balanceOf(rig)).toEqual({ spent: 0, reserved: 0 });
});

describe("the object", () => {
  const unreachable = () => Promise.reject(new Error("Network connection lost."));

  test("is never asked about a key with no limit, or about a preview", async () => {
    const rig = await withKey(null);
    await rig.client.generate(CENT);
    await rig.admin.generate(CENT);
    await rig.setLimit(0);
    await rig.client.preview(CENT);
    await rig.idle();
    expect(rig.limiters.calls).toBe(0);
  });

  test("fails a call before any spend when it cannot be reached", async () => {
    const rig = await withKey(100);
    rig.limiters.around = unreachable;
    await expect(rig.client.generate(CENT)).rejects.toMatchObject({ status: 503, retryable: true });
    expect(rig.simulator.received).toBe(0);
  });

  test("fails a call before any spend when it does not answer", async () => {
    const rig = await withKey(100);
    vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] });
    const asked = Promise.withResolvers();
    rig.limiters.around = () => new Promise(asked.resolve);
    const failure = failureOf(rig.client.generate(CENT));
    await asked.promise;
    await vi.advanceTimersByTimeAsync(10_000);
    expect([(await failure).status, rig.simulator.received]).toEqual([503, 0]);
  });

  test("takes a run's cost from the ledger when it was not told", async () => {
    const rig = await withKey(0.1);
    rig.limiters.around = (method, operation) => (method === "settle" ? unreachable() : operation());
    const { id } = await rig.client.generate(CENT);
    expect((await balanceOf(rig)).spent).toBe(0);
    later(20 * MINUTE);
    await rig.limiters.runAlarms();
    expect(await balanceOf(rig)).toEqual({ spent: rig.simulator.bill().costNano, reserved: 0 });
    expect((await rig.admin.runs.get(id)).status).toBe("succeeded");
  });

  test("starts from the ledger if its storage is gone", async () => {
    const rig = await withKey(0.015);
    await rig.client.generate(CENT);
    await rig.idle();
    rig.limiters.objects.clear();
    later(5000);
    await expect(rig.client.generate(CENT)).rejects.toMatchObject(REACHED);
  });
});

describe("a reservation that is never settled", () => {
  test("becomes a lost run, which counts in full in every view, once", async () => {
    const rig = await withKey(0.1);
    const held = await startHeld(rig, { ...CENT, userId: "ann" });
    const { reserved } = await balanceOf(rig);
    later(15 * MINUTE);
    await rig.limiters.runAlarms();
    expect(await balanceOf(rig)).toEqual({ spent: 0, reserved });

    later(2 * MINUTE);
    await rig.limiters.runAlarms();
    const { data } = await rig.admin.runs.list({ status: "lost" });
    expect(data).toMatchObject([
      {
        keyId: rig.keyId,
        userId: "ann",
        costUsd: 0,
        unreportedCostUsd: reserved / 1e9,
        usageComplete: false,
      },
    ]);
    await held.finish();
    expect(await rig.views()).toEqual(everyView(reserved));
    expect(await balanceOf(rig)).toEqual({ spent: reserved, reserved: 0 });
  });

  test("does not bring back a user who was erased meanwhile", async () => {
    const rig = await withKey(0.1);
    const held = await startHeld(rig, { ...CENT, userId: "ann", metadata: { email: "ann@example.test" } });
    later(1000);
    await rig.admin.users.delete("ann");
    later(20 * MINUTE);
    await rig.limiters.runAlarms();
    const { data } = await rig.admin.runs.list({ status: "lost" });
    expect(data).toHaveLength(1);
    expect(JSON.stringify(data)).not.toMatch(/"ann/);
    expect(
      rig.limiters.objects.get(rig.keyId).storage.sqlite.prepare("SELECT * FROM reservations").all(),
    ).toEqual([]);
    await held.finish();
  });

  test("stands until D1 takes its row", async () => {
    const rig = await withKey(0.1);
    const held = await startHeld(rig);
    const { reserved } = await balanceOf(rig);
    later(20 * MINUTE);
    vi.spyOn(rig.app.env.DB, "batch").mockRejectedValueOnce(new Error("D1_ERROR: Network connection lost."));
    await rig.limiters.runAlarms();
    expect(await balanceOf(rig)).toEqual({ spent: 0, reserved });
    later(MINUTE);
    await rig.limiters.runAlarms();
    expect(await balanceOf(rig)).toEqual({ spent: reserved, reserved: 0 });
    await held.finish();
  });
});

describe("a month's spend", () => {
  test("is counted once, whether a limit was added, removed or added again", async () => {
    const rig = await withKey(null);
    for (const limit of [0.1, null, 0.2]) {
      await rig.client.generate(CENT);
      await rig.idle();
      await rig.setLimit(limit);
    }
    await rig.client.generate(CENT);
    later(5000);
    const billed = rig.simulator.bill().costNano;
    expect(await balanceOf(rig)).toEqual({ spent: billed, reserved: 0 });
    expect(await rig.views()).toEqual(everyView(billed));
  });

  test("includes a call that was running when the limit was added", async () => {
    const rig = await withKey(null);
    const held = await startHeld(rig);
    await rig.setLimit(0.015);
    expect((await balanceOf(rig)).spent).toBe(0);
    await held.finish();
    await rig.idle();
    later(5000);
    await expect(rig.client.generate(CENT)).rejects.toMatchObject(REACHED);
  });

  test("meets a lowered limit in another isolate within five seconds", async () => {
    const rig = await withKey(1, { isolates: 2 });
    const elsewhere = rig.apps[1].clientFor(rig.key);
    await elsewhere.generate(CENT);
    await rig.setLimit(0.015);
    later(5000);
    await expect(elsewhere.generate(CENT)).rejects.toMatchObject(REACHED);
  });

  test("ends with the UTC month, and a call that spans the end stays in the old one", async () => {
    const rig = await withKey(null);
    await rig.client.generate(CENT);
    await rig.idle();
    await rig.setLimit(0.025);
    vi.setSystemTime(Date.parse("2027-03-31T23:59:59Z"));
    const held = await startHeld(rig);
    await expect(rig.client.generate(CENT)).rejects.toMatchObject({ status: 429 });
    later(1000);
    expect(await balanceOf(rig)).toEqual({ spent: 0, reserved: 0 });
    await held.finish();
    later(5000);
    expect(await balanceOf(rig)).toEqual({ spent: 0, reserved: 0 });
    expect((await rig.admin.keys.list()).data[0].spentThisMonthUsd).toBe(0);
    await rig.client.generate({ ...CENT, maxTokens: 2000 });
  });
});

describe("the alarm", () => {
  async function reached() {
    const rig = await withKey(0.015);
    await rig.client.generate(CENT);
    for (let tries = 0; tries < 3; tries++) {
      await rig.idle();
      await failureOf(rig.client.generate(CENT));
      later(2 * MINUTE);
    }
    await rig.idle();
    return rig;
  }

  test("is raised once, and stays open while nothing changes", async () => {
    const rig = await reached();
    later(16 * 24 * 60 * MINUTE);
    await rig.app.sweep();
    const { data } = await rig.admin.alarms.list({ kind: "spend_limit_reached" });
    expect(data).toMatchObject([
      { status: "open", keyId: rig.keyId, baseline: 0.015, value: rig.billedUsd() },
    ]);
  });

  test("is the only one, since a key's refusals say nothing of a release", async () => {
    const rig = await withKey(0);
    await Promise.all(Array.from({ length: 40 }, () => failureOf(rig.client.generate(CENT))));
    await rig.idle();
    await rig.app.sweep();
    expect((await rig.admin.alarms.list()).data.map(({ kind }) => kind)).toEqual(["spend_limit_reached"]);
  });

  test("is each key's own", async () => {
    const rig = await reached();
    await rig.admin.generate(CENT);
    const other = await rig.admin.keys.create({ name: "Other", monthlyLimitUsd: 0 });
    await failureOf(rig.app.clientFor(other.key).generate(CENT));
    await rig.idle();
    expect((await rig.admin.alarms.list()).data.map(({ keyId }) => keyId)).toEqual([other.id, rig.keyId]);
  });

  test.each([
    ["the limit is raised", (rig) => rig.setLimit(1), "recovered"],
    ["the limit is removed", (rig) => rig.setLimit(null), "recovered"],
    ["the month ends", () => vi.setSystemTime(Date.parse("2027-04-01T00:00:00Z")), "recovered"],
    ["the key is revoked", (rig) => rig.admin.keys.revoke(rig.keyId), "retired"],
  ])("is resolved when %s", async (_, change, resolution) => {
    const rig = await reached();
    await change(rig);
    await rig.app.sweep();
    expect((await rig.admin.alarms.list()).data).toMatchObject([{ status: "resolved", resolution }]);
  });
});

test.each(["SPEND_LIMITER", "LEDGER_QUEUE", "JOB_QUEUE"])(
  "without the binding %s, a call and the health check fail before any spend, and name it",
  async (name) => {
    const rig = await withKey(null);
    const app = startIsolate(rig.app.env, { vars: { [name]: undefined } });
    const error = await failureOf(app.clientFor(rig.key).generate(CENT));
    expect(error).toMatchObject({ status: 500, message: expect.stringContaining(name) });
    expect([(await app.call("GET", "/healthz")).status, app.simulator.received]).toEqual([500, 0]);
  },
);
