import { expect, test } from "vitest";
import { CacheReport } from "../../../src/core/cache/report.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { conversation, HOUR, MINUTE, prompt, prose, SECOND, traffic } from "./traffic.ts";

const review = await prompt({ system: prose("review") });

test("a hit has no cause and loses nothing, although its document is new", async () => {
  const { cache } = await traffic().repeat(2, SECOND, (index) => ({
    prompt: review,
    documents: [{ text: prose(`lease ${index}`) }],
  }));
  expect(CacheReport.parse(cache)).toMatchObject({ outcome: "hit", cause: null, lostTokens: 0, lostUsd: 0 });
});

test("first use", async () => {
  const { cache } = await traffic().send({ prompt: review });
  expect(cache).toMatchObject({ outcome: "miss", cause: "first_use", block: "system" });
});

test("expired, with the price of the write less that of a read as the loss", async () => {
  const { repeat, send } = traffic();
  await repeat(3, 10 * SECOND, { prompt: review });
  const { cache, usage } = await send({ prompt: review, cache: { ttl: "5m" } }, 7 * MINUTE);
  expect(cache).toMatchObject({ outcome: "miss", cause: "expired" });
  expect(cache.reason).toBe("Expired: this prefix was last cached 7 min ago, for 5m.");
  expect(cache.lostTokens).toBe(usage.cacheWrite5mTokens);
  expect(cache.lostUsd).toBeCloseTo((usage.cacheWrite5mTokens * (2.5 - 0.1)) / 1e6, 9);
});

test("expired, after a day too", async () => {
  expect((await traffic().repeat(2, 24 * HOUR, { prompt: review })).cache.cause).toBe("expired");
});

test("expired, for a chat's history while another chat keeps the system text live", async () => {
  const { repeat, send } = traffic();
  const call = { prompt: review, conversation: conversation(), cache: { ttl: "5m" } };
  await repeat(3, 10 * SECOND, call);
  await repeat(3, 3 * MINUTE, () => ({ ...call, conversation: conversation() }));
  expect((await send(call)).cache).toMatchObject({ outcome: "partial", cause: "expired", block: "history" });
});

test.each([
  ["by our estimate", "Be brief.", {}],
  ["by the provider's count alone", prose("review"), { cacheMinimums: { "claude-sonnet-5-6": 9000 } }],
])("under the model's minimum %s, on every run", async (_, system, options) => {
  const { send } = traffic(options);
  const call = { prompt: await prompt({ system }), documents: [] };
  for (let index = 0; index < 3; index++) {
    const { cache } = await send(call);
    expect(cache).toMatchObject({ outcome: "miss", cause: "under_minimum", lostUsd: 0 });
    expect(cache.reason).toContain("512 tokens");
  }
});

test("not worth writing", async () => {
  const { cache } = await traffic().repeat(6, 6 * HOUR, { prompt: review });
  expect(cache).toMatchObject({ outcome: "miss", cause: "not_worth_writing", markers: [] });
});

test("not worth writing, for a document that came back against the odds", async () => {
  const call = { prompt: review, documents: [{ id: "lease", text: prose("lease") }] };
  const { cache } = await traffic().repeat(2, MINUTE, call);
  expect(cache).toMatchObject({ outcome: "partial", cause: "not_worth_writing", block: "document:lease" });
});

test("history cut", async () => {
  const { repeat, send } = traffic();
  const call = { prompt: review, conversation: conversation(), maxTokens: 100 };
  const { budget } = await repeat(6, SECOND, (index) => ({ ...call, question: prose(`turn ${index}`) }));
  const { cache } = await send({ ...call, budget: { window: budget.used, safetyMargin: 0 } });
  expect(cache).toMatchObject({ outcome: "partial", cause: "history_cut", block: "history" });
  expect(cache.lostTokens).toBeGreaterThan(estimateTokens(prose("turn")));
});

test.each([
  ["the first line", `Today is {{today}}.\n${prose("rules")}`, "miss"],
  ["the last line", `${prose("rules")}\nToday is {{today}}.`, "partial"],
])("prefix changed, by a variable on %s", async (_, system, outcome) => {
  const dated = await prompt({ system });
  const { cache } = await traffic().repeat(3, MINUTE, (day) => ({
    prompt: dated,
    variables: { today: `day ${day}` },
  }));
  expect(cache).toMatchObject({
    outcome,
    cause: "prefix_changed",
    block: "system_variable",
    variables: ["today"],
  });
  expect(cache.reason).toContain('"today"');
});

test("prefix changed, by a short variable that loses a long history of documents", async () => {
  const dated = await prompt({ system: `${prose("rules")}\nToday is {{today}}.` });
  const { cache } = await traffic().repeat(2, MINUTE, (day) => ({
    prompt: dated,
    variables: { today: `day ${day}` },
    documents: [{ text: prose("lease", 5) }],
    cache: { documents: true },
  }));
  expect(cache).toMatchObject({ cause: "prefix_changed", variables: ["today"] });
});

test("prefix changed, by a release, once; a rollback reads the old entry", async () => {
  const { send } = traffic();
  const next = await prompt({ system: prose("review, revised") }, "review", 2);
  await send({ prompt: review });
  const { cache } = await send({ prompt: next });
  expect(cache).toMatchObject({
    outcome: "miss",
    cause: "prefix_changed",
    block: "system",
    release: next.ref,
  });
  expect(cache.reason).toContain(review.ref);
  expect((await send({ prompt: next })).cache.outcome).toBe("hit");
  expect((await send({ prompt: review })).cache.outcome).toBe("hit");
});

test.each([1, 2])("the first call with a document changes no prefix, in version %i", async (version) => {
  const { send } = traffic();
  await send({ prompt: review });
  const same = await prompt({ system: prose("review") }, "review", version);
  const { cache } = await send({ prompt: same, documents: [{ text: "A short note." }] }, MINUTE);
  expect(cache).toMatchObject({ outcome: "partial", cause: "first_use", block: "trust" });
  expect(cache.release).toBeUndefined();
});

test("a release that keeps the prefix is a hit, and one after an idle day is a first use", async () => {
  const { send } = traffic();
  await send({ prompt: review });
  const same = await prompt({ system: prose("review"), maxTokens: 500 }, "review", 2);
  expect((await send({ prompt: same })).cache.outcome).toBe("hit");
  const next = await prompt({ system: prose("review, revised") }, "review", 3);
  expect((await send({ prompt: next, cache: { ttl: "5m" } }, 24 * HOUR)).cache.cause).toBe("first_use");
});

test.each([
  ["instructions", { instructions: prose("agent, revised") }],
  ["tool:search", { tools: [{ name: "search", inputSchema: { type: "object" } }] }],
  ["settings", { effort: "low" }],
])("prefix changed, by the agent's %s", async (block, change) => {
  const { send } = traffic();
  const agent = { instructions: prose("agent") };
  await send({ agent, prompt: review });
  const { cache } = await send({ agent: { ...agent, ...change }, prompt: review });
  expect(cache).toMatchObject({ cause: "prefix_changed", block, release: undefined });
});

test("disabled", async () => {
  const { cache } = await traffic().repeat(2, SECOND, { prompt: review, cache: false });
  expect(cache).toMatchObject({ outcome: "miss", cause: "disabled", markers: [] });
});

test("the loss on a model without prices is null, not zero", async () => {
  const { cache } = await traffic().send({ prompt: review }, SECOND, { catalog: new Map() });
  expect(cache).toMatchObject({ cause: "first_use", lostUsd: null });
});

test("a provider that counts a third more than we estimate does not turn hits into misses", async () => {
  const { send } = traffic({ countTokens: (text) => estimateTokens(text) * 1.33 });
  const call = { prompt: review, conversation: conversation() };
  await send(call);
  for (let turn = 0; turn < 5; turn++) expect((await send(call)).cache.outcome).toBe("hit");
});

test("a prefix that is written on its return is not called unworthy of it", async () => {
  const { cache } = await traffic().repeat(2, MINUTE, {
    prompt: review,
    documents: [{ text: prose("lease") }],
  });
  expect(cache.reason).toBe(
    "Not cached earlier: this prefix had no marker when it was last sent, 60 s ago. This call wrote it.",
  );
});

test("a long request with a short shared prefix is given at its own size", async () => {
  const call = { prompt: await prompt({ system: "Be brief." }), documents: [{ text: prose("lease") }] };
  const { cache, usage } = await traffic().send(call);
  expect(cache.reason).toMatch(new RegExp(`only about \\d{2,3} of this request's ${usage.inputTokens} are`));
});

test("a lifetime that the caller fixed is not said to cost least", async () => {
  const call = { prompt: review, documents: [{ text: prose("lease") }] };
  const { repeat, send } = traffic();
  await repeat(6, 10 * SECOND, call);
  const { cache } = await send({ ...call, documents: [{ text: prose("deed") }], cache: { ttl: "1h" } });
  expect(cache.markers.at(-1).reason).toMatch(
    /within the hour\. The request's `cache` setting fixes the lifetime\.$/,
  );
});

test("beside a canary, the unchanged version reports no change, cached or not", async () => {
  const canary = await prompt({ system: prose("review, revised") }, "review", 2);
  const { send } = traffic();
  await send({ prompt: review, cache: false });
  await send({ prompt: canary });
  expect((await send({ prompt: review })).cache.cause).toBe("not_worth_writing");

  const canaryFirst = traffic();
  await canaryFirst.send({ prompt: canary });
  expect((await canaryFirst.send({ prompt: review })).cache.cause).toBe("first_use");
});

test("where every call names its version, a newer one is a release", async () => {
  const { send } = traffic();
  const next = await prompt({ system: prose("review, revised") }, "review", 2);
  await send({ prompt: review }, SECOND, { release: { pinned: true } });
  expect((await send({ prompt: next }, SECOND, { release: { pinned: true } })).cache.release).toBe(next.ref);
});

test("a variable that the prompt has always had is no release's fault", async () => {
  const dated = await prompt({ system: `Today is {{today}}.\n${prose("rules")}` });
  const { cache } = await traffic().repeat(3, MINUTE, (today) => ({
    prompt: dated,
    variables: { today: `day ${today}` },
  }));
  expect(cache).toMatchObject({ cause: "prefix_changed", release: undefined });
});
