import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { AlarmEvent } from "../../../src/contract/alarms.ts";
import { sweep as sweepOnce } from "../../../src/service/sweep.ts";
import { listAlarms } from "../../../src/store/ledger/alarms.ts";
import { memoryD1 } from "../../support/d1.ts";
import { invocation } from "../../support/faults.ts";
import { memoryQueues } from "../../support/queue.ts";
import { attempts, DAY, entries, HOUR, insert, MINUTE, memoryKV, NOON, ref, usage } from "./fixtures.ts";

let DB, now, queues;

const env = () => ({ ...invocation({ DB, KV: memoryKV() }), ...queues.bindings });

beforeEach(() => {
  DB = memoryD1();
  now = NOON;
  queues = memoryQueues(env, { now: () => now });
});

/** Sweeps, and returns the account's alarms, oldest first. */
async function sweep(accountId = "ten_a") {
  await sweepOnce(env(), now);
  await queues.idle();
  return (await listAlarms(DB, accountId, { limit: 100 })).data.reverse();
}

async function traffic(count, { version = 1, tries = 1, hitRate = 0.9, ...rest } = {}) {
  now += MINUTE;
  const cacheReadTokens = Math.round(1000 * hitRate);
  const tokens = usage({ cacheReadTokens, inputTokens: 1000 - cacheReadTokens });
  const fields = { promptRef: ref(version), attempts: attempts(tries), usage: tokens, startedAt: now };
  await insert(DB, entries(count, { ...fields, ...rest }));
}

describe.each([
  ["a prompt", {}],
  ["calls with no prompt", { promptId: null, promptRef: null }],
])("failures of %s", (_, fields) => {
  test("raise an alarm after a good day, and resolve it once calls work again", async () => {
    await traffic(500, fields);
    await traffic(30, { ...fields, status: "cancelled" });
    await traffic(10, { ...fields, status: "failed" });
    expect(await sweep()).toEqual([]);
    await traffic(10, { ...fields, status: "failed" });
    expect(await sweep()).toMatchObject([{ kind: "errors_high", status: "open", value: 0.5, samples: 40 }]);
    await traffic(30, fields);
    expect(await sweep()).toMatchObject([{ status: "open" }]);
    await traffic(6, fields);
    expect(await sweep()).toMatchObject([{ status: "resolved", resolution: "recovered" }]);
  });
});

describe("mean attempts", () => {
  test("need twenty runs, and a mean above 1.5", async () => {
    await traffic(19, { tries: 3 });
    await traffic(30, { tries: 2, promptId: "prompt_b" });
    await traffic(30, { tries: 1, promptId: "prompt_b" });
    expect(await sweep()).toEqual([]);
    await traffic(1);
    expect(await sweep()).toMatchObject([
      { kind: "attempts_high", status: "open", value: 2.9, baseline: 1.5, samples: 20, promptRef: ref(1) },
    ]);
  });

  test("raise one alarm however long they hover at the limit, and resolve it when they fall", async () => {
    for (const [count, tries] of [
      [30, 2],
      [32, 1],
      [10, 2],
    ]) {
      await traffic(count, { tries });
      expect(await sweep()).toMatchObject([{ status: "open" }]);
    }
    now += DAY;
    await traffic(20);
    expect(await sweep()).toMatchObject([{ status: "resolved", resolution: "recovered" }]);
  });

  test("of a rarely used prompt are gathered over days", async () => {
    for (let day = 0; day < 5; day++) {
      expect(await sweep()).toEqual([]);
      now += DAY;
      await traffic(4, { tries: 2 });
    }
    expect(await sweep()).toMatchObject([{ samples: 20 }]);
  });

  test("of a small canary are not hidden by the version beside it", async () => {
    await traffic(400);
    await traffic(20, { version: 2, tries: 2 });
    expect(await sweep()).toMatchObject([{ kind: "attempts_high", promptVersion: 2 }]);
  });
});

describe("the hit rate", () => {
  test.each([
    ["a prompt", { version: 2 }],
    ["an agent", { agentVersion: 2 }],
  ])("falling after the release of %s raises an alarm", async (_, release) => {
    await traffic(50);
    await traffic(20, { ...release, hitRate: 0.1 });
    const alarms = await sweep();
    expect(alarms).toMatchObject([{ kind: "hit_rate_fell", value: 0.1, baseline: 0.9 }]);
    expect(alarms[0].message).toContain("from 90% to 10% over 20 runs");
  });

  test("falling with no release, or by a release's first write, raises none", async () => {
    await traffic(50);
    await traffic(50, { promptId: "prompt_b" });
    now += DAY;
    await traffic(50, { hitRate: 0, promptId: "prompt_b" });
    await traffic(1, { version: 2, hitRate: 0 });
    await traffic(19, { version: 2 });
    expect(await sweep()).toEqual([]);
  });

  test("a rollback retires the alarm", async () => {
    await traffic(50);
    await traffic(20, { version: 2, hitRate: 0 });
    await sweep();
    now += 3 * HOUR;
    await traffic(5);
    await sweep();
    expect(await sweep()).toMatchObject([{ status: "resolved", resolution: "retired" }]);
  });

  test("a second release that is no better is measured against the last good one", async () => {
    await traffic(50);
    await traffic(20, { version: 2, hitRate: 0 });
    await sweep();
    await traffic(20, { version: 3, hitRate: 0 });
    expect((await sweep())[1]).toMatchObject({ promptVersion: 3, baseline: 0.9 });
  });

  test("that stays low keeps its alarm after the good days have left the window", async () => {
    await traffic(50);
    for (let day = 0; day < 20; day++) {
      await traffic(20, { version: 2, hitRate: 0 });
      expect(await sweep()).toMatchObject([{ status: "open" }]);
      now += DAY;
    }
    now += 14 * DAY;
    expect(await sweep()).toMatchObject([{ resolution: "retired" }]);
  });
});

describe("grounding", () => {
  test.each([
    ["after a release", 2, 0],
    ["from one day to the next", 1, DAY],
  ])("falling %s raises an alarm", async (_, version, later) => {
    await traffic(50, { groundingRatio: 1 });
    now += later;
    await traffic(20, { version, groundingRatio: 0.5 });
    expect(await sweep()).toMatchObject([{ kind: "grounding_fell", value: 0.5, baseline: 1 }]);
  });

  test("that varies by chance raises none in a month", async () => {
    const ratios = await fc.sample(fc.noBias(fc.constantFrom(0, 0.5, 1, 1, 1)), { seed: 3, numRuns: 600 });
    while (ratios.length > 0) {
      for (const groundingRatio of ratios.splice(0, 20)) await traffic(1, { groundingRatio });
      expect(await sweep()).toEqual([]);
      now += DAY;
    }
  });
});

test("every one of many accounts has its turn in one sweep, and quiet ones leave the list", async () => {
  const fields = (i) => ({ accountId: `ten_${i % 250}`, attempts: attempts(i % 2 ? 2 : 1) });
  await insert(DB, entries(250 * 20, fields));
  now += HOUR;
  await sweep();
  const count = (table) => DB.prepare(`SELECT count(DISTINCT account_id) AS n FROM ${table}`).first("n");
  expect([await count("alarms"), await count("alarm_watch")]).toEqual([125, 125]);
  expect([await sweep("ten_248"), await sweep("ten_249")].map((alarms) => alarms.length)).toEqual([0, 1]);
});

describe("the webhook", () => {
  const secret = `whsec_${btoa("a secret for this test alone")}`;
  let server, received, answer;

  beforeEach(async () => {
    received = [];
    answer = (response) => response.end();
    server = createServer(async (request, response) => {
      received.push({ path: request.url, headers: request.headers, body: await text(request) });
      answer(response);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    await DB.prepare(
      "INSERT INTO accounts (id, name, tag, webhook_url, webhook_secret, created_at) VALUES ('ten_a', 'A', 'a', ?, ?, 0)",
    )
      .bind(`http://127.0.0.1:${server.address().port}/hook`, secret)
      .run();
    await traffic(20, { tries: 2 });
  });

  afterEach(() => {
    vi.restoreAllMocks();
    server.closeAllConnections();
    server.close();
  });

  test("gets one signed event when an alarm is raised and one when it is resolved", async () => {
    await traffic(20, { tries: 2, accountId: "ten_b" });
    await Promise.all([sweep(), sweep()]);
    await traffic(100);
    await sweep();
    now += DAY;
    const [alarm] = await sweep();
    const events = received.map(({ body, headers }) =>
      AlarmEvent.parse(new Webhook(secret).verify(body, headers)),
    );
    expect(events).toMatchObject([
      { type: "alarm.raised", data: { id: alarm.id, status: "open" } },
      { type: "alarm.resolved", data: { id: alarm.id, status: "resolved" } },
    ]);
    expect(alarm.deliveries).toMatchObject(Array(2).fill({ status: "delivered", tries: 1, error: null }));
  });

  test("that fails is tried six times, with the same id and body", async () => {
    answer = (response) => response.writeHead(500).end();
    const counts = [];
    for (const minutes of [0, 0.5, 0.5, 5, 25, 125, 625, 2000]) {
      now += minutes * MINUTE;
      await sweep();
      counts.push(received.length);
    }
    expect(counts).toEqual([1, 1, 2, 3, 4, 5, 6, 6]);
    expect(new Set(received.map(({ headers, body }) => headers["webhook-id"] + body)).size).toBe(1);
    const [{ deliveries }] = await sweep();
    expect(deliveries).toMatchObject([{ status: "failed", tries: 6, error: expect.stringContaining("500") }]);
  });

  test("is sent and retried by the sweep while the queue refuses", async () => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    queues.refusing = true;
    answer = (response) => response.writeHead(received.length > 1 ? 200 : 500).end();
    await sweep();
    now += HOUR;
    const [{ deliveries }] = await sweep();
    expect(deliveries).toMatchObject([{ status: "delivered", tries: 2 }]);
  });

  test("is queued again after a day if the queue lost it", async () => {
    queues.paused = true;
    await sweep();
    Object.assign(queues, { paused: false, waiting: [] });
    now += DAY;
    await sweep();
    expect(received).toHaveLength(1);
  });

  test("is not followed when it redirects", async () => {
    answer = (response) => response.writeHead(307, { location: "/elsewhere" }).end();
    const [{ deliveries }] = await sweep();
    expect(received.map(({ path }) => path)).toEqual(["/hook"]);
    expect(deliveries).toMatchObject([{ status: "pending", error: expect.stringContaining("307") }]);
  });

  test("that never answers is given up on", async () => {
    const clock = new AbortController();
    vi.spyOn(AbortSignal, "timeout").mockReturnValue(clock.signal);
    answer = () => clock.abort(new DOMException("Timed out.", "TimeoutError"));
    const [{ deliveries }] = await sweep();
    expect(AbortSignal.timeout).toHaveBeenCalledWith(5000);
    expect(deliveries).toMatchObject([
      { status: "pending", error: expect.stringContaining("within 5 seconds") },
    ]);
  });
});
