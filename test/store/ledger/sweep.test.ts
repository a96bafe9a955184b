import { beforeEach, expect, test, vi } from "vitest";
import { sweep as sweepOnce } from "../../../src/service/sweep.ts";
import { recentCallers } from "../../../src/store/ledger/callers.ts";
import { toRow } from "../../../src/store/ledger/row.ts";
import { memoryD1 } from "../../support/d1.ts";
import { invocation } from "../../support/faults.ts";
import { memoryQueues } from "../../support/queue.ts";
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
  report,
  tallies,
} from "./fixtures.ts";

let DB, KV;

beforeEach(() => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  DB = memoryD1();
  KV = memoryKV();
});

/** A scheduled sweep and all that it queues, each within an invocation's limits. */
async function sweep(now = NOON, { vars = {}, clock = () => now } = {}) {
  const env = () => ({ ...invocation({ DB, KV }), ...queues.bindings, ...vars });
  const queues = memoryQueues(env, { now: clock });
  await sweepOnce(env(), now);
  await queues.idle();
}

/** As the first release parked rows. */
function parkAll(list, rowOf = toRow, folder = "parked") {
  const rows = list.map((item) => ({ json: rowOf(item), startedAt: item.startedAt }));
  return KV.put(`ledger/${folder}/00${list[0].startedAt}/${list[0].id}`, JSON.stringify(rows));
}

test("a long backlog of parked rows drains in one sweep", async () => {
  for (let i = 0; i < 500; i++) await parkAll(entries(4));
  await sweep();
  expect(await tallies(DB)).toEqual(each(2000));
  expect(KV.stored.size).toBe(0);
});

test("a parked row that D1 will never take holds back no other", async () => {
  await parkAll(entries(300, (i) => (i === 37 ? { agentId: null } : {})));
  await parkAll(entries(50));
  await sweep();
  expect([await tallies(DB), KV.stored.size]).toEqual([each(349), 1]);
});

test("a row that the first release set aside as too large is written, with its spend", async () => {
  const outputFields = Array.from({ length: 900 }, (_, i) => `${"n".repeat(12_000)}.p${i}`);
  const unbounded = (item) => {
    const row = JSON.parse(toRow(item));
    return JSON.stringify({ ...row, detail: { ...row.detail, outputFields } });
  };
  for (const item of entries(2)) await parkAll([item], unbounded, "refused");
  await sweep();
  expect([await tallies(DB), KV.stored.size]).toEqual([each(2), 0]);
});

test("a parked row that D1 refused once is written later", async () => {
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
  await expect(sweep()).rejects.toThrow("The sweep failed");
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

test("KV is listed every tenth minute, and a row there is found by then", async () => {
  await parkAll(entries(10));
  const list = vi.spyOn(KV, "list");
  for (let minute = 1; minute <= 10; minute++) await sweep(NOON + minute * 60_000);
  expect([await tallies(DB), list.mock.calls.length]).toEqual([each(10), 1]);
});

test("two sweeps at once count a parked row once", async () => {
  await parkAll(entries(10));
  await Promise.all([sweep(), sweep()]);
  expect(await tallies(DB)).toEqual(each(10));
});

test("rows expire and their totals stay", async () => {
  await insert(DB, [...entries(5), ...entries(3, { startedAt: NOON + 2 * HOUR })]);
  await sweep(NOON + 30 * DAY + HOUR);
  expect(await tallies(DB)).toEqual({ runs: 3, rolledUp: 8, charged: 8 });
});

test("the sweep goes on through the queue until it is done, or the next one is due", async () => {
  await insert(DB, entries(16_000));
  await sweep(NOON + 31 * DAY, { clock: () => NOON + 31 * DAY + 60_000 });
  expect((await tallies(DB)).runs).toBe(11_000);
  await sweep(NOON + 31 * DAY);
  expect((await tallies(DB)).runs).toBe(0);
});

test("the totals of users and sessions expire only when that is set, and the account's never", async () => {
  const accountId = "ten_0000000000000000";
  await insert(
    DB,
    entries(2, (i) => ({ accountId, userId: "ann", sessionId: "ss_a", startedAt: NOON + i * DAY })),
  );
  const counts = () =>
    Promise.all(
      [{}, { userId: "ann" }, { sessionId: "ss_a" }].map(
        async (filter) => (await report(DB, { accountId, ...filter })).totals.requestCount,
      ),
    );
  await sweep(NOON + 91 * DAY);
  expect(await counts()).toEqual([2, 2, 2]);
  await sweep(NOON + 91 * DAY, { vars: { PREAMBLE_USER_TOTALS_RETENTION_DAYS: "90" } });
  expect(await counts()).toEqual([2, 1, 1]);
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
  expect((await DB.prepare("SELECT key_id, month, cost_nano FROM key_spend").all()).results).toEqual([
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
  expect(await recentCallers(DB, "ten_a", "prompt_a", label, NOON)).toMatchObject([
    { variables: ["audience", "tone"], outputFields: ["total"], lastAt: NOON + 2 * HOUR },
    { variables: ["audience"], outputFields: [], lastAt: NOON + HOUR },
  ]);
  expect(await recentCallers(DB, "ten_a", "prompt_a", null, NOON)).toMatchObject([{ variables: ["bare"] }]);
  await sweep(NOON + 31 * DAY);
  expect(await DB.prepare("SELECT count(*) AS n FROM prompt_callers").first("n")).toBe(0);
});
