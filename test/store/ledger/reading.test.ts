import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Run } from "../../../src/contract/runs.ts";
import { RANKED_ROWS } from "../../../src/store/ledger/ranking.ts";
import { findRun, listRuns, SCANNED_RUNS } from "../../../src/store/ledger/runs.ts";
import { memoryD1 } from "../../support/d1.ts";
import { attempts, DAY, entries, entry, HOUR, insert, miss, NOON, ref, report, usage } from "./fixtures.ts";

async function filled(list) {
  const db = memoryD1();
  await insert(db, list);
  return db;
}

async function pagesOf(db, filters, limit) {
  const pages = [];
  let page = { nextCursor: undefined };
  while (page.nextCursor !== null) {
    page = await listRuns(db, "ten_a", { ...filters, limit, cursor: page.nextCursor });
    pages.push(page.data.map((run) => run.id));
  }
  return pages;
}

const one = fc.constantFrom;
const maybe = (...values) => fc.option(one(...values), { nil: undefined, freq: 2 });
const dayOf = (item) => new Date(item.startedAt).toISOString().slice(0, 10);
const sum = (list, amount) => list.reduce((total, item) => total + amount(item), 0);

describe("against the same question asked of the entries themselves", async () => {
  const samples = await fc.sample(
    fc.record({
      accountId: one("ten_a", "ten_a", "ten_b"),
      agentId: one("ag_a", "ag_b"),
      promptId: one("prompt_a", "prompt_b", null),
      version: one(1, 2),
      label: one(null, "canary"),
      keyId: one("key_a", "key_b"),
      model: one("model-a", "model-b"),
      sessionId: one(null, null, "ss_1", "ss_2", "ss_3"),
      userId: one("", "ann", "*"),
      status: one("succeeded", "failed", "cancelled"),
      cache: one(null, miss("expired"), miss("first_use", { outcome: "partial" })),
      startedAt: fc.nat(20).map((step) => NOON + step * 6 * HOUR),
      costNano: fc.nat(1e9),
      usage: fc.record({ inputTokens: fc.nat(9999), cacheReadTokens: fc.nat(9999) }).map(usage),
    }),
    { seed: 7, numRuns: 1500 },
  );
  const traffic = samples.map(({ version, ...fields }) => ({
    ...entry({ ...fields, promptRef: fields.promptId && ref(version) }),
    promptVersion: fields.promptId && version,
  }));
  const db = await filled(traffic);

  const shared = {
    agentId: maybe("ag_a"),
    promptId: maybe("prompt_b"),
    promptVersion: maybe(2),
    sessionId: maybe("", "ss_2"),
    userId: maybe("", "ann", "*"),
    from: one("2027-03-01", "2027-03-12"),
    to: one("2027-03-13", "2027-03-31"),
  };
  const select = ({ from, to, ...equal }) =>
    traffic.filter((item) => {
      const { cause: cacheCause, outcome: cacheOutcome } = item.cache ?? {};
      const flat = { ...item, sessionId: item.sessionId ?? "", cacheCause, cacheOutcome };
      const passes = Object.entries(equal).every(
        ([key, value]) => value === undefined || flat[key] === value,
      );
      return passes && item.accountId === "ten_a" && dayOf(item) >= from && dayOf(item) <= to;
    });

  test("usage agrees for every filter and grouping", async () => {
    const keys = {
      day: (item) => item.day ?? dayOf(item),
      agent: (item) => item.agentId,
      model: (item) => item.model,
      session: (item) => item.sessionId,
      user: (item) => item.userId,
      prompt: (item) => item.promptId,
      promptVersion: (item) => `${item.promptId} ${item.promptVersion}`,
    };
    const add = (list) => [
      list.length,
      sum(list, (item) => item.usage.inputTokens + item.usage.cacheReadTokens),
      sum(list, (item) => item.costNano) / 1e9,
    ];
    const figures = (bucket) => [bucket.requestCount, bucket.inputTokens, bucket.costUsd];
    await fc.assert(
      fc.asyncProperty(fc.record(shared), one(...Object.keys(keys)), async (filter, groupBy) => {
        const { totals, buckets } = await report(db, filter, groupBy);
        const expected = [...Map.groupBy(select(filter), keys[groupBy])];
        expect(figures(totals)).toEqual(add(select(filter)));
        expect(buckets).toHaveLength(expected.length);
        expect(new Map(buckets.map((bucket) => [keys[groupBy](bucket), figures(bucket)]))).toEqual(
          new Map(expected.map(([key, list]) => [key, add(list)])),
        );
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test("the pages of a list hold each matching run once, newest first", async () => {
    const more = {
      label: one("canary"),
      keyId: one("key_b"),
      model: one("model-b"),
      status: one("succeeded", "cancelled"),
      cacheCause: one("expired"),
      cacheOutcome: one("partial"),
    };
    const filters = fc.record({ ...shared, ...more }, { requiredKeys: ["from", "to"] });
    await fc.assert(
      fc.asyncProperty(filters, one(3, 50), async (filter, limit) => {
        const expected = select(filter)
          .reverse()
          .sort((a, b) => b.startedAt - a.startedAt);
        expect((await pagesOf(db, filter, limit)).flat()).toEqual(expected.map((item) => item.id));
      }),
      { seed: 2, numRuns: 120 },
    );
  });
});

describe("usage", () => {
  test("rates are taken over the runs that have them", async () => {
    const { totals } = await report(
      await filled([
        entry({ usage: usage({ inputTokens: 100, cacheReadTokens: 900 }), groundingRatio: 1 }),
        entry({ usage: usage({ cacheWrite1hTokens: 1000 }), attempts: attempts(3), groundingRatio: 0.5 }),
        entry({ usage: usage(), attempts: [], status: "failed", trimmedTokens: 40 }),
      ]),
    );
    expect(totals).toMatchObject({ requestCount: 3, failedCount: 1, durationMs: 60, inputTokens: 2000 });
    expect(totals).toMatchObject({ hitRate: 0.45, meanAttempts: 2, groundingRatio: 0.75, groundedCount: 2 });
    expect(totals).toMatchObject({ trimmedCount: 1, trimmedTokens: 40, cacheWrite1hTokens: 1000 });
  });

  test("writes with no reads show as negative savings", async () => {
    // 3 plain, 12,304 written and 550 out, at 3, 3.75 and 15 dollars a million.
    const db = await filled([entry({ costNano: 54_399_000, uncachedCostNano: 45_171_000 })]);
    expect((await report(db)).totals).toMatchObject({ costUsd: 0.054399, savedUsd: -0.009228 });
  });

  test("an unknown cost is null and counted, while no runs cost zero", async () => {
    const unpriced = entry({ model: "new", costNano: null, uncachedCostNano: null, usage: usage() });
    const db = await filled([entry(), unpriced]);
    const { totals, buckets } = await report(db, {}, "model");
    expect(totals).toMatchObject({ costUsd: 0.000001, unpricedCount: 1 });
    expect(buckets[1]).toMatchObject({ model: "new", costUsd: null, savedUsd: null, lostUsd: null });
    expect(await findRun(db, "ten_a", unpriced.id)).toMatchObject({ costUsd: null, savedUsd: null });
    const none = (await report(db, { agentId: "ag_idle" })).totals;
    expect(none).toMatchObject({ requestCount: 0, costUsd: 0, hitRate: null, meanAttempts: null });
  });

  test("money lost is split by cause and by release", async () => {
    const db = await filled([
      ...entries(2, { cache: miss("expired", { lostUsd: 0.1 }) }),
      entry({ cache: miss("prefix_changed", { lostUsd: 0.3, release: ref(2) }) }),
      entry({ cache: miss("prefix_changed", { lostUsd: 0.04, variables: ["today"] }) }),
      entry({ cache: { ...miss(null), outcome: "hit" } }),
    ]);
    const { losses, totals } = await report(db);
    expect(totals.lostUsd).toBe(0.54);
    expect(losses).toEqual({
      byCause: [
        { cause: "prefix_changed", requestCount: 2, lostUsd: 0.34 },
        { cause: "expired", requestCount: 2, lostUsd: 0.2 },
      ],
      byRelease: [{ release: ref(2), requestCount: 1, lostUsd: 0.3 }],
    });
  });

  test("a renamed prompt stays one bucket, under its newest name", async () => {
    const db = await filled([entry(), entry({ promptRef: ref(1, "a@v9 digest"), startedAt: NOON + DAY })]);
    expect((await report(db, {}, "promptVersion")).buckets).toMatchObject([
      { promptName: "a@v9 digest", promptVersion: 1, requestCount: 2 },
    ]);
  });

  test("sessions are ranked over the whole range, not day by day", async () => {
    const spend = (sessionId, inputTokens, day) =>
      entry({ sessionId, usage: usage({ inputTokens }), startedAt: NOON + day * DAY });
    const days = [0, 1, 2].flatMap((day) => [
      spend("steady", 50, day),
      spend(`burst ${day}`, 100 + day, day),
    ]);
    const { buckets, totals, rankingExact } = await report(await filled(days), {}, "session", 2);
    expect(buckets.map((bucket) => bucket.sessionId)).toEqual(["steady", "burst 2"]);
    expect([totals.inputTokens, rankingExact]).toEqual([453, true]);
  });
});

describe("among more runs than one request reads", async () => {
  const many = entries(RANKED_ROWS + 100, (i) => ({
    sessionId: `ss_${i}`,
    usage: usage({ inputTokens: i === 5 ? 1e6 : i }),
    startedAt: NOON + i,
    keyId: i === 5 || i === RANKED_ROWS + 100 - SCANNED_RUNS ? "key_rare" : "key_a",
    promptRef: ref(i < 3 ? 1 : 2),
  }));
  const db = await filled([
    ...many,
    entry({ sessionId: "ss_5", usage: usage({ inputTokens: 1 }), model: "b" }),
  ]);

  test("a ranking says that it is not exact, and its figures still are", async () => {
    const { buckets, rankingExact } = await report(db, {}, "session", 2);
    expect(rankingExact).toBe(false);
    expect(buckets.map((bucket) => bucket.inputTokens)).toEqual([1_000_001, RANKED_ROWS + 99]);
  });

  test("a rare filter leads through empty pages to every match", async () => {
    const [old, recent] = many.filter((item) => item.keyId === "key_rare");
    expect(await pagesOf(db, { keyId: "key_rare" }, 50)).toEqual([[recent.id], [], [old.id]]);
  });

  test("an old version is found on the first page", async () => {
    const pages = await pagesOf(db, { promptId: "prompt_a", promptVersion: 1 }, 50);
    expect(pages.map((page) => page.length)).toEqual([4]);
  });
});

test("a time bound is inclusive, in any offset", async () => {
  const list = entries(4, (i) => ({ startedAt: NOON + i * HOUR }));
  const filter = { from: "2027-03-10T14:00:00+01:00", to: "2027-03-10T14:00:00Z" };
  expect(await pagesOf(await filled(list), filter, 50)).toEqual([[list[2].id, list[1].id]]);
});

test("a page of runs with large metadata ends early, and the next goes on from there", async () => {
  const db = await filled(entries(30, { metadata: { note: "x".repeat(128_000) } }));
  expect((await pagesOf(db, {}, 50)).map((page) => page.length)).toEqual([23, 7]);
});

test("a run is found only by its own account and user", async () => {
  const item = entry({ userId: "ann", cache: miss("expired") });
  const db = await filled([item]);
  expect(Run.parse(await findRun(db, "ten_a", item.id, "ann"))).toMatchObject({
    id: item.id,
    cache: item.cache,
  });
  expect(await findRun(db, "ten_a", item.id, "bob")).toBeUndefined();
  expect(await findRun(db, "ten_b", item.id)).toBeUndefined();
});
