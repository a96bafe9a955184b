import { expect, test } from "vitest";
import { learn } from "../../src/core/cache/learn.ts";
import { newReuse } from "../../src/core/cache/reuse.ts";
import { NO_USAGE } from "../../src/core/models/cost.ts";
import { packLesson } from "../../src/store/lesson.ts";
import { learnFromRuns as learnFromLessons, pruneReuse, readReuse } from "../../src/store/reuse.ts";
import { formatSummary, parseSummary } from "../../src/store/reuse-format.ts";
import { prefixesOf } from "../core/cache/prefixes.ts";
import { memoryD1 } from "../support/d1.ts";

const START = Date.UTC(2027, 0, 1);
const SYSTEM = ["system", "rules", 2000];

function entry(afterMs, blocks = [SYSTEM], fields = {}) {
  const at = START + afterMs;
  const attempts = [
    { at, prefixes: prefixesOf([...blocks, ["input", `${at}`, 20]]), markers: [], usage: NO_USAGE },
  ];
  const ids = { accountId: "account", agentId: "agent", promptId: "prompt", sessionId: null };
  return { ...ids, attempts, startedAt: at, promptRef: "review@v1+00000000", firstTokenMs: null, ...fields };
}

const learnFromRuns = (db, runs, now) =>
  learnFromLessons(db, JSON.parse(JSON.stringify(runs.flatMap((run) => packLesson(run) ?? []))), now);
const rowsOf = (db) => db.sqlite.prepare("SELECT * FROM reuse ORDER BY account_id, prompt_id").all();
const withDocument = (afterMs) => entry(afterMs, [SYSTEM, ["document", `${afterMs}`, 5000]]);

test("a summary comes back from the store as it was learned", async () => {
  const db = memoryD1();
  const runs = [0, 75_000, 150_000].map(withDocument);
  const learned = newReuse();
  for (const run of runs) learn(learned, run, false);
  await learnFromRuns(db, runs.toReversed(), START);
  expect(readReuse(rowsOf(db), "prompt")).toEqual(learned);
});

test("calls sent together teach the same, whether their answers were streamed or came whole", async () => {
  async function learned(timing) {
    const db = memoryD1();
    const runs = [0, 10, 20].map((afterMs) => entry(afterMs, [SYSTEM], timing));
    await learnFromRuns(db, runs, START);
    return readReuse(rowsOf(db), "prompt");
  }
  const streamed = await learned({ firstTokenMs: 800, durationMs: 5000 });
  expect(await learned({ firstTokenMs: null, durationMs: 5000 })).toEqual(streamed);
  expect(await learned({ firstTokenMs: null, durationMs: 5 })).not.toEqual(streamed);
});

test("runs of 300 prompts take one read and one write", async () => {
  const db = memoryD1();
  const runs = Array.from({ length: 300 }, (_, index) =>
    entry(0, [SYSTEM], { promptId: `prompt "${index}"` }),
  );
  await learnFromRuns(db, runs, START);
  expect([db.calls, rowsOf(db).length]).toEqual([2, 300]);
});

test("a long conversation teaches the same from the queue as it does whole", async () => {
  const db = memoryD1();
  const turn = (length) => {
    const history = Array.from({ length }, (_, index) => ["history", `message ${index}`, 50]);
    const run = entry(length * 1000, [], { sessionId: "ss_a", chat: true });
    const usage = { ...NO_USAGE, cacheWrite5mTokens: 2000 + length * 50 };
    const markers = [0, length].map((block) => ({ block, ttl: "5m" }));
    Object.assign(run.attempts[0], { prefixes: prefixesOf([SYSTEM, ...history]), markers, usage });
    return run;
  };
  const runs = [3000, 3040, 3042].map(turn);
  const learned = newReuse();
  for (const run of runs) learn(learned, run, true);
  await learnFromRuns(db, runs, START);
  expect(JSON.stringify(packLesson(runs[2])).length).toBeLessThan(64_000);
  expect(learned.own.series.get("turn").tallies["5m"].soon[0]).toBeGreaterThan(0);
  expect(readReuse(rowsOf(db), "prompt")).toEqual({
    ...learned,
    own: parseSummary(formatSummary(learned.own)),
  });
});

test("what a server tool wrote to the cache is not taken for the request's own", async () => {
  const db = memoryD1();
  const run = entry(0);
  const usage = { ...NO_USAGE, cacheWrite5mTokens: 9000 };
  Object.assign(run.attempts[0], { markers: [{ block: 0, ttl: "5m" }], usage, promptUsage: NO_USAGE });
  await learnFromRuns(db, [run], START);
  expect([...readReuse(rowsOf(db), "prompt").own.sightings.values()]).toMatchObject([{ ttl: null }]);
});

test("a steadily busy prompt is written once in ten seconds", async () => {
  const db = memoryD1();
  const send = async (from, to) => {
    for (let at = from; at < to; at += 200) await learnFromRuns(db, [entry(at)], START + at);
    return db.sqlite.prepare("SELECT total_changes() AS writes").get().writes;
  };
  const warm = await send(0, 10_000);
  expect((await send(10_000, 70_000)) - warm).toBe(6);
});

test("runs that are too short to cache, or reached no provider, touch no storage", async () => {
  const db = memoryD1();
  await learnFromRuns(db, [entry(0, [["system", "brief", 50]]), entry(0, [SYSTEM], { attempts: [] })], START);
  expect(db.calls).toBe(0);
});

test("what prompts share goes to the agent's row, and a new prompt starts with only that", async () => {
  const db = memoryD1();
  await learnFromRuns(db, [entry(0, [["instructions", "be exact", 2000], SYSTEM])], START);
  const { own, shared } = readReuse(rowsOf(db), "another");
  expect([[...shared.series.keys()], own.series.size]).toEqual([["instructions"], 0]);
});

test("accounts learn apart, and no row holds a run's text", async () => {
  const db = memoryD1();
  const text = { input: "a secret", output: "a secret" };
  const named = entry(0, [SYSTEM, ["document", "lease", 5000]], { text, accountId: "other" });
  named.attempts[0].prefixes[1].name = "document:a secret";
  await learnFromRuns(db, [entry(0), named], START);
  expect(rowsOf(db).map((row) => row.account_id)).toEqual(["account", "other"]);
  expect(JSON.stringify(rowsOf(db))).not.toContain("secret");
});

test("a row is dropped after 30 days without a call", async () => {
  const db = memoryD1();
  await learnFromRuns(db, [entry(0)], START);
  await pruneReuse(db, START + 29 * 86_400_000);
  expect(rowsOf(db)).toHaveLength(1);
  await pruneReuse(db, START + 31 * 86_400_000);
  expect(rowsOf(db)).toHaveLength(0);
});

test("a summary from release 0.1.0 opens whole", () => {
  const counts = { new: [1, 0], soon: [2, 0.5], late: [0, 0] };
  const series = { tallies: { "5m": counts, "1h": counts }, pickedAt: 0 };
  const opening = { promptRef: "review@v1+00000000", hash: "0a1b2c3d", digests: ["4e5f6a7b"] };
  const stored = {
    at: START,
    series: [["turn", series]],
    sightings: [["0a1b2c3d", 0, 40, "soon", "1h", 0]],
    opening,
  };
  expect(parseSummary(JSON.stringify(stored))).toEqual({
    at: START,
    series: new Map([["turn", series]]),
    sightings: new Map([
      ["0a1b2c3d", { series: "turn", at: START - 40, pace: "soon", ttl: "1h", mixed: false, followed: null }],
    ]),
    heads: [{ ...opening, at: START }],
    doubt: 0,
  });
});
