import { describe, expect, test } from "vitest";
import { catalogWith } from "../../../src/core/models/catalog.ts";
import { totalInput } from "../../../src/core/models/cost.ts";
import { compilePrompt, includedBy } from "../../../src/core/prompts/prompt.ts";
import { conversation, HOUR, MINUTE, markersOf, prompt, prose, SECOND, traffic } from "./traffic.ts";

const review = await prompt({ system: prose("review") });
const about = (label, size = 2) => ({ prompt: review, documents: [{ id: "d", text: prose(label, size) }] });
const shareRead = ({ usage }) => usage.cacheReadTokens / totalInput(usage);

describe("with no history", () => {
  test("the stable prefix is marked for five minutes, and a short document is not", async () => {
    const result = await traffic().send(about("lease"));
    expect(markersOf(result)).toEqual(["system 5m", "trust 5m"]);
    expect(result.cache.markers.at(-1).reason).toMatch(/No history yet/);
  });

  test.each([1, 8])("nor are %i documents with a template head after them", async (count) => {
    const headed = await prompt({ system: prose("review"), template: "Read the above.\nFind {{what}}" });
    const documents = Array.from({ length: count }, (_, index) => ({ text: prose(`lease ${index}`) }));
    const result = await traffic().send({ prompt: headed, variables: { what: "dates" }, documents });
    expect(markersOf(result)).toEqual(["system 5m", "trust 5m"]);
  });

  test.each([1, 5, 20, 100])("nor is a document of %i sentences after long instructions", async (count) => {
    const headed = await prompt({ system: prose("review", 5), template: "Read the above.\nFind {{what}}" });
    const { send } = traffic();
    const about = (label) => ({
      prompt: headed,
      variables: { what: "dates" },
      documents: [{ text: `The ${label} runs for a year. `.repeat(count) }],
    });
    const first = await send(about("lease"));
    expect(markersOf(first)).toEqual(["system 5m", "trust 5m"]);
    expect((await send(about("deed"))).usage).toMatchObject({
      cacheReadTokens: first.usage.cacheWrite5mTokens,
      cacheWrite5mTokens: 0,
    });
  });

  test("a long document is taken to come back, so the second call reads it", async () => {
    const { send } = traffic();
    const first = await send(about("lease", 10));
    expect(first.cache.markers.at(-1)).toMatchObject({
      name: "document:d",
      reason: expect.stringMatching(/^No history/),
    });
    expect(shareRead(await send(about("lease", 10)))).toBeGreaterThan(0.99);
  });

  test("so is a long document in a variable", async () => {
    const call = {
      prompt: await prompt({ template: "Summarize {{text}}" }),
      variables: { text: prose("lease", 10) },
    };
    expect(shareRead(await traffic().repeat(2, SECOND, call))).toBeGreaterThan(0.99);
  });

  test("a chat's newest turn is marked too", async () => {
    const result = await traffic().send({ prompt: review, conversation: conversation() });
    expect(markersOf(result).at(-1)).toBe("question 5m");
  });

  test("a template's fixed head is read on the second call", async () => {
    const headed = await prompt({ template: `${prose("head")}\nTranslate {{text}}` });
    const result = await traffic().repeat(2, SECOND, (index) => ({
      prompt: headed,
      variables: { text: `${index}` },
    }));
    expect(markersOf(result)).toEqual(["template head 5m"]);
    expect(shareRead(result)).toBeGreaterThan(0.95);
  });

  test("a prefix far under the model's minimum gets no marker", async () => {
    const result = await traffic().send({ prompt: review, model: "claude-haiku-4-5" });
    expect(result.cache.markers).toEqual([]);
  });

  test("a prefix that is estimated just under the minimum is still cached", async () => {
    const { send } = traffic({ countTokens: (text) => text.length });
    const near = await prompt({ system: "7;".repeat(300) });
    const { budget } = await send({ prompt: near });
    const catalog = catalogWith({ "claude-sonnet-5-6": { cacheMinimum: Math.ceil(budget.used * 1.05) } });
    expect((await send({ prompt: near }, SECOND, { catalog })).usage.cacheReadTokens).toBe(600);
  });
});

describe("the lifetime follows the gaps", () => {
  test("one gap of a quarter of an hour is enough to move to 1h", async () => {
    const { repeat, send } = traffic();
    const second = await repeat(2, 15 * MINUTE, { prompt: review });
    expect(markersOf(second)).toEqual(["system 1h"]);
    expect(second.cache.markers[0].reason).toMatch(/\d+% within 5 minutes and \d+% within the hour/);
    expect(shareRead(await send({ prompt: review }, 15 * MINUTE))).toBeGreaterThan(0.95);
  });

  test("calls six hours apart stop writing by the fourth", async () => {
    expect(markersOf(await traffic().repeat(4, 6 * HOUR, { prompt: review }))).toEqual([]);
  });

  test("bursts hours apart keep writing for five minutes", async () => {
    const { repeat, send } = traffic();
    for (let burst = 0; burst < 5; burst++) {
      expect(markersOf(await send({ prompt: review }, 4 * HOUR))).toEqual(["system 5m"]);
      await repeat(4, 5 * SECOND, { prompt: review });
    }
  });

  test("traffic that stopped being cached is cached again when it picks up, and the reverse", async () => {
    const { repeat } = traffic();
    await repeat(30, 6 * HOUR, { prompt: review });
    expect(shareRead(await repeat(4, 20 * SECOND, { prompt: review }))).toBeGreaterThan(0.95);
    await repeat(30, 20 * SECOND, { prompt: review });
    expect(markersOf(await repeat(8, 6 * HOUR, { prompt: review }))).toEqual([]);
  });

  test("a slow chat moves to 1h, on every marker since 1h must come first", async () => {
    const result = await traffic().repeat(4, 12 * MINUTE, { prompt: review, conversation: conversation() });
    expect(new Set(result.cache.markers.map(({ ttl }) => ttl))).toEqual(new Set(["1h"]));
    expect(result.cache.outcome).toBe("hit");
  });

  test("the prices decide: a write that costs no premium is always made", async () => {
    const prices = { input: 2, output: 10, cacheRead: 0.1, cacheWrite5m: 2, cacheWrite1h: 4 };
    const catalog = catalogWith({ "claude-sonnet-5-6": { prices } });
    expect(markersOf(await traffic().send(about("lease"), SECOND, { catalog })).at(-1)).toBe("document:d 5m");
  });
});

describe("documents", () => {
  test("those never seen again are never written", async () => {
    const { send } = traffic();
    for (let index = 0; index < 30; index++) {
      expect(markersOf(await send(about(`unique ${index}`), 30 * SECOND))).not.toContain("document:d 5m");
    }
  });

  test.each([
    [30 * SECOND, 5],
    [10 * MINUTE, 2],
  ])("long ones that never come back, %i ms apart, are written at most %i times", async (gap, most) => {
    const { send } = traffic();
    let written = 0;
    for (let index = 0; index < 30; index++)
      if (markersOf(await send(about(`unique ${index}`, 5), gap)).includes("document:d 5m")) written++;
    expect(written).toBeLessThanOrEqual(most);
  });

  test("reuse is learned although they were not marked, and the next is written on first sight", async () => {
    const { repeat, send } = traffic();
    expect(shareRead(await repeat(3, 30 * SECOND, about("lease")))).toBeGreaterThan(0.95);
    expect(markersOf(await send(about("deed")))).toContain("document:d 5m");
  });

  test("where few come back, a first sight is not written and a repeat is", async () => {
    const { repeat, send } = traffic();
    for (let round = 0; round < 3; round++) {
      await repeat(5, 20 * SECOND, about(`popular ${round}`));
      await repeat(14, MINUTE, (index) => about(`unique ${round} ${index}`));
    }
    expect(markersOf(await send(about("new")))).not.toContain("document:d 5m");
    expect(markersOf(await send(about("new")))).toContain("document:d 5m");
  });

  test("a common first document is cached without the unique one after it", async () => {
    const result = await traffic().repeat(4, MINUTE, (index) => ({
      prompt: review,
      documents: [
        { id: "handbook", text: prose("handbook", 3) },
        { id: "case", text: prose(`case ${index}`) },
      ],
    }));
    expect(markersOf(result).at(-1)).toBe("document:handbook 5m");
    expect(result.usage.cacheWrite5mTokens).toBe(0);
  });

  test("seven common documents are cached without the five unique ones after them", async () => {
    const result = await traffic().repeat(8, MINUTE, (index) => ({
      prompt: review,
      documents: Array.from({ length: 12 }, (_, place) => ({
        id: `${place + 1}`,
        text: prose(place < 7 ? `policy ${place}` : `passage ${index} ${place}`),
      })),
    }));
    expect(markersOf(result).at(-1)).toBe("document:7 5m");
    expect(result.usage.cacheWrite5mTokens).toBe(0);
  });

  test("a live entry is read although a new one would not be written", async () => {
    const { repeat, send } = traffic();
    await repeat(20, MINUTE, (index) => about(`unique ${index}`));
    await send({ ...about("pinned"), cache: { ttl: "1h", documents: true } });
    const result = await send(about("pinned"), 30 * MINUTE);
    expect(shareRead(result)).toBeGreaterThan(0.95);
    expect(result.cache.markers.at(-1).reason).toMatch(/^Reads the entry/);
  });
});

test("a prompt's first call reads the instructions and includes that another prompt cached", async () => {
  const included = includedBy(await prompt({ system: prose("house style", 3) }, "style"));
  const named = (name) =>
    compilePrompt({
      name,
      version: 1,
      definition: {
        system: prose(name),
        includes: [included[0].ref],
        examples: [{ input: "a", output: name }],
      },
      included,
    });
  const agent = { instructions: prose("agent", 3) };
  const { send } = traffic();
  await send({ agent, prompt: await named("first"), documents: [{ text: "A note." }] });
  expect(shareRead(await send({ agent, prompt: await named("second") }))).toBeGreaterThan(0.8);
});

test("once repairs are common, the first attempt writes the document that the second reads", async () => {
  const { repeat, simulator } = traffic();
  const schema = { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] };
  simulator.respondWith(({ messages }) => ({ json: { n: messages.length - 1 } }));
  const result = await repeat(3, MINUTE, (index) => ({
    ...about(`unique ${index}`),
    output: { type: "object", schema },
  }));
  expect(result.attempts).toBe(2);
  expect(result.usage.inputTokens / totalInput(result.usage)).toBeLessThan(0.05);
  expect(shareRead(result)).toBeGreaterThan(0.5);
});

describe("chat", () => {
  test("six turns have at most four markers each, and none is kept in the history", async () => {
    const { send, simulator } = traffic();
    const call = { agent: { instructions: prose("agent") }, prompt: review, conversation: conversation() };
    for (let turn = 0; turn < 6; turn++) {
      const { cache } = await send(call);
      expect(cache.outcome).toBe(turn === 0 ? "miss" : "hit");
      expect(JSON.stringify(simulator.requests.at(-1)).split("cache_control").length - 1).toBe(4);
    }
    expect(JSON.stringify(call.conversation.history)).not.toContain("cache_control");
  });

  test("of 40 turns with room for 10, most extend the one before", async () => {
    const { send } = traffic();
    const call = { prompt: review, conversation: conversation(), maxTokens: 100 };
    const first = await send({ ...call, question: prose("turn") });
    const budget = { window: Math.round(first.budget.used * 5.5), safetyMargin: 0 };
    const causes = [];
    for (let turn = 1; turn < 40; turn++) {
      causes.push((await send({ ...call, budget, question: prose(`turn ${turn}`) })).cache.cause);
    }
    expect(new Set(causes)).toEqual(new Set([null, "history_cut"]));
    expect(causes.filter((cause) => cause === null).length).toBeGreaterThan(30);
  });

  test("quick chats half an hour apart keep the system text for an hour", async () => {
    const { repeat, send } = traffic();
    let opening;
    for (let chat = 0; chat < 4; chat++) {
      const call = { prompt: review, conversation: conversation() };
      opening = await send(call, 30 * MINUTE);
      await repeat(8, 30 * SECOND, call);
    }
    expect(shareRead(opening)).toBeGreaterThan(0.95);
  });

  test("a quick chat on a long document survives its first pause, for one short 1h write", async () => {
    const { send } = traffic();
    const call = { prompt: review, conversation: conversation() };
    await send({ ...call, documents: [{ text: prose("lease", 10) }] });
    const hourWrites = [];
    for (let turn = 0; turn < 12; turn++) hourWrites.push((await send(call)).usage.cacheWrite1hTokens);
    expect(hourWrites.filter(Boolean)).toEqual([expect.toSatisfy((tokens) => tokens < 200)]);
    expect(shareRead(await send(call, 20 * MINUTE))).toBeGreaterThan(0.9);
  });

  test("a turn of more blocks than the provider looks back over still reads the history", async () => {
    const { send } = traffic();
    const call = { prompt: review, conversation: conversation() };
    const first = await send({ ...call, question: prose("opening", 3) });
    const documents = Array.from({ length: 25 }, (_, index) => ({ text: `Note ${index}.` }));
    const second = await send({ ...call, documents });
    expect(second.usage.cacheReadTokens).toBe(first.usage.cacheWrite5mTokens);
  });
});

describe("the caller's override", () => {
  test.each([
    [false, []],
    [{ ttl: "1h" }, ["system 1h", "trust 1h"]],
    [{ documents: true }, ["system 5m", "trust 5m", "document:d 5m"]],
    [{ ttl: "1h", documents: true }, ["system 1h", "trust 1h", "document:d 1h"]],
  ])("%j beats what traffic has shown", async (cache, markers) => {
    const { repeat, send } = traffic();
    await repeat(6, 6 * HOUR, (index) => about(`unique ${index}`));
    expect(markersOf(await send({ ...about("lease"), cache }, 6 * HOUR))).toEqual(markers);
  });

  test("`documents: false` leaves a much-asked document out, in chat too", async () => {
    const { repeat, send } = traffic();
    const cache = { documents: false };
    expect(markersOf(await repeat(5, SECOND, { ...about("lease"), cache }))).toEqual([
      "system 5m",
      "trust 5m",
    ]);
    const turn = await send({ ...about("lease"), cache, conversation: conversation() });
    expect(markersOf(turn).at(-1)).toBe("trust 5m");
  });
});
