import { beforeEach, expect, test, vi } from "vitest";
import { recentCallers } from "../../../src/store/ledger/callers.ts";
import { park } from "../../../src/store/ledger/parking.ts";
import { toRow } from "../../../src/store/ledger/row.ts";
import { sweepLedger } from "../../../src/store/ledger/sweep.ts";
import { memoryD1 } from "../../support/d1.ts";
import {
  DAY,
  each,
  entries,
  entry,
  HOUR,
  insert,
  intercept,
  memoryKV,
  NOON,
  outage,
  SETTINGS,
  tallies,
} from "./fixtures.ts";

let DB, KV;

beforeEach(() => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  DB = memoryD1();
  KV = memoryKV();
});

async function sweep(now = NOON) {
  DB.calls = KV.operations = 0;
  await sweepLedger({ DB, KV }, SETTINGS, now);
  expect(DB.calls).toBeLessThanOrEqual(20);
  expect(KV.operations).toBeLessThan(500);
}

const parkAll = (list) => park(KV, list.map(toRow));

test("a long backlog drains over a few sweeps", async () => {
  for (let i = 0; i < 500; i++) await parkAll(entries(4));
  for (let i = 0; i < 3; i++) await sweep();
  expect(await tallies(DB)).toEqual(each(2000));
  expect(KV.stored.size).toBe(0);
});

test("rows that D1 will never take are set aside, and hold back no other", async () => {
  await parkAll(entries(300, (i) => (i % 100 === 37 ? { model: null } : {})));
  await parkAll(entries(50));
  for (let i = 0; i < 6; i++) await sweep();
  expect(await tallies(DB)).toEqual(each(347));
  expect([...KV.stored.keys()]).toEqual(Array(3).fill(expect.stringContaining("refused")));

  await parkAll(entries(3));
  await sweep();
  expect(await tallies(DB)).toEqual(each(350));
});

test("a good row that was set aside by mistake is written later", async () => {
  const item = entry();
  await parkAll([item]);
  const restore = intercept(DB, ([{ values }], proceed) =>
    String(values[0]).includes(item.id) ? Promise.reject(new Error("reset")) : proceed(),
  );
  await sweep();
  restore();
  await sweep();
  expect(await tallies(DB)).toEqual(each(1));
  expect(KV.stored.size).toBe(0);
});

test("a sweep during an outage fails and leaves what is parked alone", async () => {
  await parkAll(entries(10));
  const before = [...KV.stored];
  outage(DB);
  await expect(sweep()).rejects.toThrow("overloaded");
  expect([...KV.stored]).toEqual(before);
});

test("a batch that KV lists but does not yet return is not deleted", async () => {
  await parkAll(entries(10));
  const unreadable = vi.spyOn(KV, "get").mockResolvedValue(null);
  await sweep();
  expect(KV.stored.size).toBe(1);
  unreadable.mockRestore();
  await sweep();
  expect(await tallies(DB)).toEqual(each(10));
});

test("a batch whose flag was lost is found within ten minutes, and the next at once", async () => {
  await parkAll(entries(10));
  for (let minute = 1; minute <= 10; minute++) await sweep(NOON + minute * 60_000);
  await parkAll(entries(5));
  await sweep(NOON + 11 * 60_000);
  expect(await tallies(DB)).toEqual(each(15));
});

test("two sweeps at once count a parked row once", async () => {
  await parkAll(entries(10));
  await Promise.all([1, 2].map(() => sweepLedger({ DB, KV }, SETTINGS, NOON)));
  expect(await tallies(DB)).toEqual(each(10));
});

test("rows expire and their totals stay", async () => {
  await insert(DB, [...entries(5), ...entries(3, { startedAt: NOON + 2 * HOUR })]);
  await sweep(NOON + 30 * DAY + HOUR);
  expect(await tallies(DB)).toEqual({ runs: 3, rolledUp: 8, charged: 8 });
});

test("a written row that is also parked does not expire while it can be replayed", async () => {
  const list = entries(5);
  await insert(DB, list);
  await parkAll(list);
  vi.spyOn(KV, "delete").mockResolvedValueOnce();
  for (let i = 0; i < 3; i++) await sweep(NOON + 40 * DAY);
  expect(await tallies(DB)).toEqual({ runs: 0, rolledUp: 5, charged: 5 });
});

test("a key's spend is kept by the UTC month in which each run started", async () => {
  const midnight = Date.parse("2027-04-01T00:00:00Z");
  await insert(DB, [
    entry({ startedAt: midnight - 1, costNano: 7 }),
    entry({ startedAt: midnight, costNano: 20, status: "failed" }),
    entry({ startedAt: midnight, costNano: 300 }),
    entry({ startedAt: midnight, costNano: null }),
    entry({ startedAt: midnight, costNano: 5, keyId: "key_b" }),
  ]);
  expect((await DB.prepare("SELECT * FROM key_spend").all()).results).toEqual([
    { key_id: "key_a", month: "2027-03", cost_nano: 7 },
    { key_id: "key_a", month: "2027-04", cost_nano: 320 },
    { key_id: "key_b", month: "2027-04", cost_nano: 5 },
  ]);
});

test("recent callers are the distinct successful calls through one label, for 30 days", async () => {
  const label = "production";
  await insert(DB, [
    entry({ label, variables: ["tone", "audience"], outputFields: ["total"] }),
    entry({ label, variables: ["audience", "tone"], outputFields: ["total"], startedAt: NOON + 2 * HOUR }),
    entry({ label, variables: ["audience"], startedAt: NOON + HOUR }),
    entry({ label, variables: ["audeince"], status: "failed" }),
    entry({ label, variables: ["long_ago"], startedAt: NOON - 31 * DAY }),
    entry({ label, variables: ["other"], promptId: "prompt_b" }),
    entry({ label, variables: ["another_account"], accountId: "ten_b" }),
    entry({ variables: ["bare"] }),
  ]);
  expect(await recentCallers(DB, "ten_a", "prompt_a", label, NOON)).toEqual([
    { variables: ["audience", "tone"], outputFields: ["total"], lastAt: NOON + 2 * HOUR },
    { variables: ["audience"], outputFields: [], lastAt: NOON + HOUR },
  ]);
  expect(await recentCallers(DB, "ten_a", "prompt_a", null, NOON)).toMatchObject([{ variables: ["bare"] }]);
  await sweep(NOON + 31 * DAY);
  expect(await DB.prepare("SELECT count(*) AS n FROM prompt_callers").first("n")).toBe(0);
});
