import { describe, expect, test } from "vitest";
import { learn } from "../../../src/core/cache/learn.ts";
import { planMarkers } from "../../../src/core/cache/planner.ts";
import { newReuse } from "../../../src/core/cache/reuse.ts";
import { findModel } from "../../../src/core/models/catalog.ts";
import { packLesson, unpackLesson } from "../../../src/store/lesson.ts";
import { formatSummary, parseSummary } from "../../../src/store/reuse-format.ts";
import { CacheAccount } from "../../bench/cost/policies.ts";
import { prefixesOf } from "./prefixes.ts";
import { conversation, HOUR, MINUTE, prompt, prose, SECOND, traffic } from "./traffic.ts";

const model = findModel("claude-sonnet-5-6");
const UNKIND = { rules: { blocksKeepPaidTtl: true } };

/** An agent's conversations. Each lesson goes through the queue's format, and each summary through the store's. */
function agent(assumed = {}) {
  const state = { at: Date.UTC(2027, 0, 1), account: new CacheAccount(assumed), reuse: newReuse() };
  const stored = (summary) => parseSummary(formatSummary(summary));
  let made = 0;

  function start(system = `rules ${made++}`) {
    const chat = { system, history: [] };
    chat.send = (afterMs = 10 * SECOND, { results = [4000], answers = [100], learns = true } = {}) => {
      state.at += afterMs;
      if (chat.history.length > 0)
        chat.history.push(...answers.map((size) => ["history", made++, size, true]));
      const added = results.map((size) => ["history", made++, size]);
      const prefixes = prefixesOf([["system", chat.system, 10_000], ...chat.history, ...added]);
      chat.history.push(...added);
      const markers = planMarkers(prefixes, state.reuse, model, state.at, { chat: true });
      const usage = state.account.send(prefixes, markers, state.at, model);
      const run = {
        attempts: [{ at: state.at, prefixes, markers, usage }],
        promptRef: null,
        firstTokenMs: 0,
      };
      if (learns) learn(state.reuse, unpackLesson(JSON.parse(JSON.stringify(packLesson(run)))), true);
      state.reuse = { own: stored(state.reuse.own), shared: stored(state.reuse.shared) };
      return { ...usage, share: usage.cacheReadTokens / prefixes.at(-1).end };
    };
    chat.work = (turns = 15, options = {}) =>
      Array.from({ length: turns }, () => chat.send(10 * SECOND, options));
    return chat;
  }

  /** A conversation that works, pauses for ten minutes and goes on. Gives the call after the pause. */
  function pausing() {
    const chat = start();
    chat.work();
    const resumed = chat.send(10 * MINUTE);
    chat.work(5);
    return resumed;
  }
  return { state, start, pausing };
}

describe("a quick conversation", () => {
  test("survives a pause, and pays the hour's price only on the first block of an answer", () => {
    const chat = agent().start();
    const turns = chat.work(15, { answers: [50, 900] });
    expect(new Set(turns.map((turn) => turn.cacheWrite1hTokens))).toEqual(new Set([0, 50]));
    expect(chat.send(40 * MINUTE).share).toBeGreaterThan(0.85);
  });

  test("does not pay the hour's price on a long answer that would keep little more", () => {
    const chat = agent().start();
    chat.work();
    expect(chat.send(SECOND, { answers: [8000] }).cacheWrite1hTokens).toBe(0);
  });

  test.each([
    ["a pause of two hours", () => {}, 2 * HOUR],
    ["a change of system text", (chat) => Object.assign(chat, { system: "other rules" }), SECOND],
  ])(
    "is written again for five minutes after %s, and kept for an hour by the next turn",
    (_, change, gap) => {
      const chat = agent().start();
      chat.work();
      change(chat);
      expect(chat.send(gap)).toMatchObject({ cacheReadTokens: 0, cacheWrite1hTokens: 0 });
      expect(chat.send().cacheWrite1hTokens).toBe(100);
    },
  );

  test("loses only its last block when it rewrites that block", () => {
    const chat = agent().start();
    chat.work(3, { results: [4000, 60] });
    chat.history.at(-1)[1] = "rewritten";
    expect(chat.send().cacheReadTokens).toBe(10_000 + 3 * 4060 + 2 * 100 - 60);
  });

  test.each([
    ["results", { results: Array(30).fill(100) }],
    ["answers", { answers: Array(30).fill(100) }],
  ])("is read past 30 blocks of %s, after a pause too", (_, long) => {
    const chat = agent().start();
    chat.work();
    expect(chat.send(SECOND, long).share).toBeGreaterThan(0.85);
    expect(chat.send(20 * MINUTE, long).share).toBeGreaterThan(0.8);
  });

  test("is kept for an hour by an isolate that has not heard of its latest turns", () => {
    const chat = agent().start();
    chat.send();
    const unheard = chat.work(10, { learns: false });
    expect(unheard.map((turn) => turn.cacheWrite1hTokens)).toEqual(Array(10).fill(100));
  });

  test("survives a pause among 100 others, each with its own system text", () => {
    const { start, state } = agent();
    const chats = Array.from({ length: 100 }, () => start());
    for (let turn = 0; turn < 3; turn++) for (const chat of chats) chat.send(100, { results: [20_000] });
    state.at += 10 * MINUTE;
    expect(Math.min(...chats.map((chat) => chat.send(100).share))).toBeGreaterThan(0.65);
  });
});

test("thousands of conversations keep the summary bounded, and an hour later it is small again", () => {
  const reuse = newReuse();
  const send = (id, at) => {
    const prefixes = prefixesOf([
      ["system", id, 2000],
      ["history", id, 50],
      ["history", id, 50, true],
      ["input", id, 50],
    ]);
    const markers = planMarkers(prefixes, reuse, model, at, { chat: true });
    const usage = new CacheAccount().send(prefixes, markers, at, model);
    learn(reuse, { attempts: [{ at, prefixes, markers, usage }], promptRef: null, firstTokenMs: 0 }, true);
  };
  for (let id = 0; id < 2000; id++) send(id, id * 100);
  expect(formatSummary(reuse.own).length).toBeLessThan(45_000);
  send("late", 2 * HOUR);
  expect(formatSummary(reuse.own).length).toBeLessThan(8000);
});

describe("where each block lasts only as long as it was paid to", () => {
  test.each([0.8, 1, 1.2])(
    "two lost pauses move new conversations to an hour, at %d of the estimate",
    (tokenFactor) => {
      const { pausing } = agent({ ...UNKIND, tokenFactor });
      const survived = Array.from({ length: 6 }, () => pausing().share / tokenFactor > 0.9);
      expect(survived).toEqual([false, false, true, true, true, true]);
    },
  );

  test("a conversation that was paid for five minutes buys no hour until it is written again", () => {
    const { start, pausing } = agent(UNKIND);
    pausing();
    const [lost, running] = [start(), start()];
    lost.work();
    for (let turn = 0; turn < 10; turn++) running.send(MINUTE);
    lost.send();
    expect(running.work(3).map((turn) => turn.cacheWrite1hTokens)).toEqual([0, 0, 0]);
    expect(running.send(10 * MINUTE).cacheWrite1hTokens).toBeGreaterThan(50_000);
  });

  test("a session's turns notice it too", async () => {
    const { repeat, send } = traffic(UNKIND.rules);
    const reads = [];
    for (let session = 0; session < 4; session++) {
      const call = {
        prompt: await prompt({ system: prose(`rules ${session}`, 3) }),
        conversation: conversation(),
      };
      await repeat(8, 10 * SECOND, (turn) => ({ ...call, question: prose(`turn ${turn}`) }));
      reads.push((await send(call, 10 * MINUTE)).usage.cacheReadTokens > 10_000);
    }
    expect(reads).toEqual([false, false, true, true]);
  });
});

test("one eviction changes nothing, and two are forgiven in the end", () => {
  const { start, pausing, state } = agent();
  const evict = () => {
    const chat = start();
    chat.work();
    state.account = new CacheAccount();
    chat.send(10 * MINUTE);
  };
  const paysAnHourForAll = () => start().send().cacheWrite5mTokens === 0;
  evict();
  expect(paysAnHourForAll()).toBe(false);
  evict();
  expect(paysAnHourForAll()).toBe(true);

  const slow = start();
  for (let pause = 0; pause < 160; pause++) slow.send(10 * MINUTE, { results: [10] });
  expect(state.reuse.shared.doubt).toBeLessThan(1.5);
  expect(pausing().share).toBeGreaterThan(0.85);
});
