import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findRun } from "../../../src/store/ledger/runs.ts";
import { sweepLedger } from "../../../src/store/ledger/sweep.ts";
import { Ledger } from "../../../src/store/ledger/writer.ts";
import { learnFromRuns } from "../../../src/store/reuse.ts";
import { memoryD1 } from "../../support/d1.ts";
import {
  each,
  entries,
  entry,
  intercept,
  lostReplies,
  memoryKV,
  NOON,
  outage,
  SETTINGS,
  tallies,
} from "./fixtures.ts";

vi.mock("../../../src/store/reuse.ts", () => ({
  learnFromRuns: vi.fn(async () => {}),
  pruneReuse: async () => {},
}));

let DB, KV, stores, ledger;

beforeEach(() => {
  vi.useFakeTimers({ now: NOON });
  vi.spyOn(console, "error").mockImplementation(() => {});
  DB = memoryD1();
  KV = memoryKV();
  stores = { DB, KV };
  ledger = new Ledger();
});

afterEach(() => {
  vi.useRealTimers();
  vi.resetAllMocks();
});

async function recordAll(list) {
  const done = Promise.all(list.map((item) => ledger.record(stores, item)));
  await vi.runAllTimersAsync();
  await done;
}

test("a quiet isolate writes at once", async () => {
  await ledger.record(stores, entry());
  expect(await tallies(DB)).toEqual(each(1));
});

test("a call every 10 ms for two seconds takes one write for each 200 ms", async () => {
  const pending = [];
  for (const item of entries(200)) {
    pending.push(ledger.record(stores, item));
    await vi.advanceTimersByTimeAsync(10);
  }
  await vi.runAllTimersAsync();
  await Promise.all(pending);
  expect(DB.calls).toBe(11);
  expect(await tallies(DB)).toEqual(each(200));
});

test("no request ends before its own row is written", async () => {
  intercept(DB, (_, proceed) => new Promise((resolve) => setTimeout(resolve, 700)).then(proceed));
  const written = DB.sqlite.prepare("SELECT count(*) AS n FROM runs WHERE id = ?");
  const seen = entries(20).map((item) => ledger.record(stores, item).then(() => written.get(item.id).n));
  await vi.runAllTimersAsync();
  expect(await Promise.all(seen)).toEqual(Array(20).fill(1));
});

test("the same run recorded twice counts once", async () => {
  const item = entry();
  await recordAll([item, item, item]);
  expect(await tallies(DB)).toEqual(each(1));
});

test("rows of the largest size are split into batches that D1 accepts", async () => {
  const metadata = { note: "€".repeat(43_000) };
  const text = { input: "\u0001".repeat(500_000), output: "語".repeat(500_000) };
  await recordAll(entries(12, (i) => ({ metadata, text, keepText: i % 2 === 0 })));
  expect(KV.stored.size).toBe(0);
  expect(await tallies(DB)).toEqual(each(12));
});

test("settling writes the queue without waiting for the window", async () => {
  for (const item of entries(5)) ledger.record(stores, item);
  const settled = ledger.settle(stores).then(() => tallies(DB));
  await vi.advanceTimersByTimeAsync(10);
  expect(await settled).toEqual(each(5));
});

test("when the request that was to write dies, another writes for it", async () => {
  await ledger.record(stores, entry());
  ledger.record(stores, entry());
  vi.clearAllTimers();
  await recordAll(entries(3));
  expect(await tallies(DB)).toEqual(each(5));
});

test("when a request dies in the middle of a write, the others take its rows over", async () => {
  const restore = intercept(DB, () => new Promise(() => {}));
  ledger.record(stores, entry());
  vi.clearAllTimers();
  restore();
  const settled = ledger.settle(stores);
  await recordAll(entries(3));
  await settled;
  expect(await tallies(DB)).toEqual(each(4));
});

test.each([
  ["refuses", outage],
  ["commits and reports a failure", lostReplies],
  ["never answers", (db) => intercept(db, () => new Promise(() => {}))],
])("when D1 %s, the rows are parked and the sweep counts each once", async (_, fault) => {
  const restore = fault(DB);
  await recordAll(entries(30));
  expect(KV.stored.size).toBe(2);
  restore();
  await sweepLedger(stores, SETTINGS, NOON);
  expect(await tallies(DB)).toEqual(each(30));
  expect(KV.stored.size).toBe(0);
});

test("when both stores are down for a few seconds, the request tries again", async () => {
  KV.put = () => Promise.reject(new Error("KV is down"));
  setTimeout(outage(DB), 7_000);
  await recordAll(entries(3));
  expect(await tallies(DB)).toEqual(each(3));
});

test("when both stay down, the row is logged without text and a later request writes it", async () => {
  KV.put = () => Promise.reject(new Error("KV is down"));
  const restore = outage(DB);
  const stranded = entry({ keepText: true });
  await recordAll([stranded]);
  expect(Date.now() - NOON).toBeLessThan(30_000);
  await ledger.settle(stores);
  const logged = JSON.stringify(console.error.mock.calls);
  expect(logged).toContain(stranded.id);
  expect(logged).not.toContain("the answer");

  restore();
  await vi.advanceTimersByTimeAsync(5_000);
  await recordAll([entry()]);
  expect(await tallies(DB)).toEqual(each(2));
});

test("the planner learns from each run once, and its failure loses no row", async () => {
  learnFromRuns.mockRejectedValue(new Error("conflict"));
  const list = entries(10);
  await recordAll(list);
  expect(learnFromRuns.mock.calls.flatMap(([, learned]) => learned)).toEqual(list);
  expect(await tallies(DB)).toEqual(each(10));
  expect(KV.stored.size).toBe(0);
});

test("text reaches neither store unless the account keeps it", async () => {
  await recordAll([entry()]);
  outage(DB);
  await recordAll([entry()]);
  const everything = JSON.stringify([DB.sqlite.prepare("SELECT * FROM runs").all(), [...KV.stored]]);
  expect(everything.match(/end_turn/g)).toHaveLength(2);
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
