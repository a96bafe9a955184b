import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { newId } from "../../../src/core/lib/ids.ts";
import { sweep } from "../../../src/service/sweep.ts";
import { recentCallers } from "../../../src/store/ledger/callers.ts";
import { RecentRuns } from "../../../src/store/ledger/recent-runs.ts";
import { recordRun } from "../../../src/store/ledger/record.ts";
import { findRun } from "../../../src/store/ledger/runs.ts";
import { prefixesOf } from "../../core/cache/prefixes.ts";
import { memoryD1 } from "../../support/d1.ts";
import { invocation } from "../../support/faults.ts";
import { memoryQueues } from "../../support/queue.ts";
import {
  DAY,
  each,
  entries,
  entry,
  HOUR,
  intercept,
  lostReplies,
  MINUTE,
  memoryKV,
  miss,
  NOON,
  outage,
  tallies,
  usage,
} from "./fixtures.ts";

let DB, KV, stores, queues;

beforeEach(() => {
  vi.useFakeTimers({ now: NOON });
  vi.spyOn(console, "error").mockImplementation(() => {});
  DB = memoryD1();
  KV = memoryKV();
  queues = memoryQueues(() => ({ ...stores, ...invocation({ DB, KV }) }));
  stores = { DB, KV, ...queues.bindings };
});

afterEach(() => {
  vi.useRealTimers();
  vi.resetAllMocks();
});

/** Records them all before any is delivered, so that they arrive in batches. */
async function recordAll(list) {
  const wasPaused = queues.paused;
  queues.paused = true;
  const done = Promise.all(list.map((item) => recordRun(stores, item)));
  await vi.runAllTimersAsync();
  await done;
  queues.paused = wasPaused;
  await queues.idle();
}

/** Moves the clock on, stopping at each message that falls due. */
async function pass(ms) {
  const end = Date.now() + ms;
  while (Date.now() < end) {
    vi.setSystemTime(Math.max(Date.now(), Math.min(end, ...queues.waiting.map(({ dueAt }) => dueAt))));
    await queues.idle();
  }
}

const events = () => console.error.mock.calls.map(([line]) => JSON.parse(line));
const summaries = () => DB.sqlite.prepare("SELECT * FROM reuse").all();
const cacheable = (blocks = [["system", "rules", 2000]]) => ({
  attempts: [{ at: NOON, prefixes: prefixesOf(blocks), markers: [], usage: usage() }],
});

test("250 runs take three writes, and a run recorded twice counts once", async () => {
  const list = entries(250);
  await recordAll([...list, list[0], list[249]]);
  expect([DB.calls, queues.waiting]).toEqual([3, []]);
  expect(await tallies(DB)).toEqual(each(250));
});

test("a full batch of the largest messages is written in one invocation", async () => {
  await recordAll(entries(100, { metadata: { note: "x".repeat(125_000) } }));
  expect([queues.sent, queues.waiting]).toEqual([100, []]);
  expect(await tallies(DB)).toEqual(each(100));
});

describe("a row too large for the queue", () => {
  const metadata = { note: "€".repeat(43_000) };
  const text = { input: "\u0001".repeat(500_000), output: "語".repeat(500_000) };
  const largest = (count) => entries(count, { metadata, text, keepText: true, ...cacheable() });

  test("goes to D1 directly, and its lesson through the queue", async () => {
    queues.paused = true;
    await recordAll(largest(3));
    expect(await tallies(DB)).toEqual(each(3));
    expect(queues.waiting.map(({ json }) => JSON.parse(json).type)).toEqual(Array(3).fill("lesson"));
    expect(events()).toEqual([]);
  });

  test("comes whole through an outage of D1", async () => {
    const list = largest(8);
    const restore = outage(DB);
    await recordAll(list);
    restore();
    await sweep(stores, NOON);
    await queues.idle();
    expect([await tallies(DB), KV.stored.size]).toEqual([each(8), 0]);
    expect((await findRun(DB, "ten_a", list[7].id)).metadata).toEqual(metadata);
  });
});

test("names, reasons and blocks of any size leave a message that the queue takes", async () => {
  const long = "n".repeat(60_000);
  const names = ["total", ...Array.from({ length: 900 }, (_, i) => `${long}.p${i}`), "tax"];
  const blocks = Array.from({ length: 5_000 }, (_, i) => [
    i % 2 ? "history" : "attachment",
    `${long}${i}`,
    900,
  ]);
  const [attempt] = cacheable(blocks).attempts;
  const item = entry({
    outputFields: names,
    variables: Array.from({ length: 20_000 }, (_, i) => `v${i}`),
    model: long,
    stopReason: long,
    cache: miss("prefix_changed", { reason: long, block: long, variables: names }),
    attempts: Array(40).fill({ ...attempt, model: long, costNano: 1 }),
  });
  queues.paused = true;
  await recordAll([item]);
  expect(queues.waiting.map(({ json }) => Object.keys(JSON.parse(json)))).toEqual([
    ["type", "row", "lesson"],
  ]);
  queues.paused = false;
  await queues.idle();
  expect((await findRun(DB, "ten_a", item.id)).outputFields).toEqual(["total", "tax", "…"]);
});

describe("one bad message affects no other", () => {
  test("when D1 refuses its row", async () => {
    await recordAll(entries(100, (i) => (i % 50 === 37 ? { agentId: null } : {})));
    expect(await tallies(DB)).toEqual(each(98));
    expect(queues.waiting).toHaveLength(2);
  });

  test("when many that failed before come back in its batch", async () => {
    await recordAll(entries(90, { agentId: null }));
    vi.setSystemTime(NOON + 2_000);
    await recordAll(entries(10));
    expect(await tallies(DB)).toEqual(each(10));
  });

  test.each([
    null,
    "text",
    { type: "run" },
    { type: "run", row: "{" },
    { type: "lesson", lesson: {} },
    { type: "of a later release" },
  ])("when it is %j", async (body) => {
    queues.paused = true;
    await stores.LEDGER_QUEUE.send(body);
    await recordAll(entries(5, cacheable()));
    queues.paused = false;
    await queues.idle();
    expect([await tallies(DB), summaries().length]).toEqual([each(5), 1]);
  });

  test("and it is dropped after about a week, with a line that names its run", async () => {
    const item = entry({ agentId: null });
    await recordAll([item]);
    await pass(6 * DAY);
    expect(queues.waiting).toHaveLength(1);
    await pass(2 * DAY);
    expect(queues.waiting).toEqual([]);
    expect(events().at(-1)).toMatchObject({ event: "dead_letter_dropped", runId: item.id });
  });
});

test.each([
  ["refuses", outage],
  ["commits and reports a failure", lostReplies],
])("when D1 %s, a batch costs it two queries, and is counted once afterwards", async (_, fault) => {
  const restore = fault(DB);
  const { batch } = DB;
  DB.batch = vi.fn(batch);
  await recordAll(entries(30, cacheable()));
  expect([DB.batch.mock.calls.length, summaries()]).toEqual([2, []]);
  restore();
  await pass(2_000);
  expect([await tallies(DB), summaries().length, queues.waiting]).toEqual([each(30), 1, []]);
});

describe("dead letters", () => {
  test("outlast an outage of three days, and none is older than the free plan's 24 hours", async () => {
    const restore = outage(DB);
    const send = vi.spyOn(stores.LEDGER_QUEUE, "send");
    await recordAll([entry()]);
    for (let day = 0; day < 3; day++) {
      send.mockClear();
      await pass(DAY);
      expect(send.mock.calls.length).toBeGreaterThan(2);
    }
    restore();
    await pass(7 * HOUR);
    expect([await tallies(DB), queues.waiting]).toEqual([each(1), []]);
  });

  test("are written directly while the queue refuses them", async () => {
    const restore = outage(DB);
    await recordAll(entries(3));
    queues.refusing = true;
    await pass(HOUR);
    restore();
    await pass(10 * MINUTE);
    expect([await tallies(DB), queues.waiting]).toEqual([each(3), []]);
  });
});

test.each([
  ["refuses", () => Promise.reject(new Error("Queue send failed: Too Many Requests"))],
  ["never answers", () => new Promise(() => {})],
])("when the queue %s, the row and the lesson go to D1 directly", async (_, send) => {
  stores.LEDGER_QUEUE.send = send;
  await recordAll(entries(3, cacheable()));
  expect([await tallies(DB), summaries().length, KV.stored.size]).toEqual([each(3), 1, 0]);
});

describe("when the queue, D1 and KV are all down", () => {
  beforeEach(() => {
    queues.refusing = true;
    KV.put = () => Promise.reject(new Error("KV is down"));
  });

  test("for a few seconds, the request tries again", async () => {
    setTimeout(outage(DB), 7_000);
    await recordAll(entries(3));
    expect(await tallies(DB)).toEqual(each(3));
  });

  test("for good, the row is logged without its text while the request is still alive", async () => {
    intercept(DB, () => new Promise(() => {}));
    const stranded = entry({ keepText: true });
    await recordAll([stranded]);
    expect(Date.now() - NOON).toBeLessThan(30_000);
    expect(events().at(-1)).toMatchObject({
      event: "ledger_run_stranded",
      run: expect.stringContaining(stranded.id),
    });
    expect(JSON.stringify(events())).not.toContain("the answer");
  });
});

test("a failure to learn loses no row, and repeats none", async () => {
  intercept(DB, ([{ sql }], proceed) =>
    sql.includes("reuse") ? Promise.reject(new Error("reset")) : proceed(),
  );
  await recordAll(entries(10, cacheable()));
  expect([await tallies(DB), queues.waiting]).toEqual([each(10), []]);
});

describe("a run that is still in the queue", () => {
  beforeEach(() => {
    queues.paused = true;
  });

  test("is waited for by a reader of its id", async () => {
    const item = entry();
    await recordAll([item]);
    const found = findRun(DB, "ten_a", item.id);
    await vi.advanceTimersByTimeAsync(3_000);
    queues.paused = false;
    await queues.idle();
    await vi.advanceTimersByTimeAsync(1_000);
    expect(await found).toMatchObject({ id: item.id });
  });

  test("is waited for five seconds at most, and not at all under an old or made-up id", async () => {
    const id = newId("turn");
    const missing = findRun(DB, "ten_a", id);
    await vi.runAllTimersAsync();
    expect([await missing, Date.now() - NOON]).toEqual([undefined, 5_000]);
    vi.setSystemTime(NOON + DAY);
    for (const unknown of [id, "turn_0000000000000000", "turn_zzzzzzzzzzzzzzzz"])
      expect(await findRun(DB, "ten_a", unknown)).toBeUndefined();
  });

  test("is written for a reader in its own isolate, and counted once", async () => {
    const isolate = new RecentRuns();
    for (const item of entries(5)) await isolate.record(stores, item);
    await isolate.flush(stores);
    expect(await tallies(DB)).toEqual(each(5));
    queues.paused = false;
    await queues.idle();
    expect(await tallies(DB)).toEqual(each(5));
  });

  test("is known to the safe-move check everywhere, at one write for each way of calling", async () => {
    const isolate = new RecentRuns();
    const list = entries(20, (i) => ({ label: "production", variables: i % 2 ? ["tone"] : [] }));
    for (const item of list) await isolate.record(stores, item);
    expect(DB.calls).toBe(2);
    const callers = await recentCallers(DB, "ten_a", "prompt_a", "production", NOON);
    expect(callers.map(({ variables }) => variables).sort()).toEqual([[], ["tone"]]);
  });
});

test("text reaches no store unless the account keeps it", async () => {
  await recordAll([entry()]);
  const restore = outage(DB);
  await recordAll([entry(cacheable([["document", "the question", 2000]]))]);
  queues.refusing = true;
  await recordAll([entry()]);
  restore();
  const everything = JSON.stringify([
    DB.sqlite.prepare("SELECT * FROM runs").all(),
    [...KV.stored],
    queues.waiting,
  ]);
  expect(everything.match(/end_turn/g)).toHaveLength(3);
  expect(everything).not.toMatch(/the question|the answer/);
});

test("kept text is cut to its limit, and says so", async () => {
  const [short, long] = entries(2, (i) => ({
    keepText: true,
    text: { input: "q", output: i ? `x${"😀".repeat(40_000)}` : "a\0b" },
  }));
  await recordAll([short, long]);
  expect((await findRun(DB, "ten_a", short.id)).text).toEqual({
    input: "q",
    output: "a\0b",
    truncated: false,
  });
  const { text } = await findRun(DB, "ten_a", long.id);
  expect([text.output.length, text.output.isWellFormed(), text.truncated]).toEqual([64_000, true, true]);
});

test("awkward metadata and user ids come back as they were sent", async () => {
  const metadata = JSON.parse('{"__proto__": {"a": 1e21}, "q": "\\"\'); --", "half": "\\ud800", "": []}');
  const item = entry({ metadata, userId: '{"id": "Zoë"} *' });
  await recordAll([item]);
  const run = await findRun(DB, "ten_a", item.id, item.userId);
  expect(JSON.stringify(run.metadata)).toBe(JSON.stringify(metadata));
});
