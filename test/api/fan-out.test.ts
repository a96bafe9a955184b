import Anthropic from "@anthropic-ai/sdk";
import { afterEach, describe, expect, it, vi } from "vitest";
import { cachingFetch } from "../../src/library/caching-fetch.ts";
import { anthropicProvider, run } from "../../src/library/index.ts";
import { Gate, Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { callers, secretsFor } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { memoryGates, startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { productionBundle, startMiniflare } from "../support/miniflare.ts";
import { ask, prose } from "./messages/rig.ts";

const LOOPBACK = "http://127.0.0.1:9";
const twenty = (call) => Promise.all(Array.from({ length: 20 }, (_, index) => call(index)));
const question = (document, index) => ({
  prompt: `Question ${index}?`,
  documents: [{ text: prose(document, 600) }],
});
const asMessage = (document, index) =>
  ask({
    messages: [
      {
        role: "user",
        content: [prose(document, 600), `Question ${index}?`].map((text) => ({ type: "text", text })),
      },
    ],
  });
const paidInFull = (usages) =>
  usages.filter((usage) => (usage.cacheReadTokens ?? usage.cache_read_input_tokens) < 4000).length;

/** A provider that takes a moment to begin, so that calls sent together overlap. */
function slowSimulator(ms = 150) {
  const simulator = new Simulator();
  simulator.respondWith(() => new Promise((resolve) => setTimeout(resolve, ms, "Yes.")));
  return simulator;
}

function deployment({ simulator = slowSimulator(), PREFIX_GATE = memoryGates() } = {}) {
  const stores = { DB: memoryD1(), KV: lazyKv().location(), PREFIX_GATE };
  const isolates = [0, 1, 2].map(() => startIsolate(stores, { simulator }));
  const generate = (body, index = 0) => isolates[index % isolates.length].client.generate(body);
  return { simulator, generate, client: isolates[0].client };
}

afterEach(() => vi.useRealTimers());

describe("of twenty questions at once on a new document, at most two pay for it in full", () => {
  it("over three isolates of workerd, through generation and through the Messages API", async () => {
    const provider = await serveSimulator(slowSimulator(400));
    const vars = secretsFor(provider);
    const { runtime } = await startMiniflare((await productionBundle()).modules, vars, {
      moreIsolates: ["two", "three"],
    });
    try {
      const workers = await Promise.all(["preamble", "two", "three"].map((name) => runtime.getWorker(name)));
      const isolates = workers.map((worker) =>
        callers("http://preamble.test", (url, init) => worker.fetch(url, init)),
      );
      const headers = { "anthropic-version": "2026-10-21" };
      for (const [path, bodyOf] of [
        ["/v1/agents/default/generation", question],
        ["/v1/messages", asMessage],
      ]) {
        const replies = await twenty((index) =>
          isolates[index % 3].call("POST", path, bodyOf(path, index), { headers }),
        );
        expect(paidInFull(replies.map(({ body }) => body.usage))).toBeLessThanOrEqual(2);
      }
    } finally {
      await runtime.dispose();
      await provider.close();
    }
  });

  it("after traffic has taught the planner that documents never come back", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { generate, simulator } = deployment({ simulator: new Simulator() });
    let last;
    for (let index = 0; index < 30; index++) {
      vi.advanceTimersByTime(600_000);
      last = await generate(question(`once ${index}`, 0));
    }
    expect(last.cache.markers).toEqual([]);
    simulator.respondWith(() => new Promise((resolve) => setTimeout(resolve, 150, "Yes.")));
    const results = await twenty((index) => generate(question("lease", index)));
    expect(paidInFull(results.map(({ usage }) => usage))).toBe(2);
  });

  it("through cachingFetch", async () => {
    const client = new Anthropic({
      apiKey: "key",
      baseURL: LOOPBACK,
      fetch: cachingFetch({ fetch: slowSimulator().fetch }),
    });
    const messages = await twenty((index) => client.messages.create(asMessage("lease", index)));
    expect(paidInFull(messages.map(({ usage }) => usage))).toBeLessThanOrEqual(2);
  });

  it("through the library", async () => {
    const provider = anthropicProvider({ apiKey: "key", baseUrl: LOOPBACK, fetch: slowSimulator().fetch });
    const results = await twenty((index) =>
      run({ question: `${index}?`, documents: [{ text: prose("lease", 600) }] }, { provider }),
    );
    expect(paidInFull(results.map(({ usage }) => usage))).toBeLessThanOrEqual(2);
  });

  it("when the first writer fails and hands over", async () => {
    const { generate, simulator } = deployment();
    simulator.script(() => new Promise((resolve) => setTimeout(resolve, 150, { error: { status: 400 } })));
    const results = await twenty((index) => generate(question("lease", index), index).catch(() => undefined));
    const usages = results.flatMap((result) => result?.usage ?? []);
    expect(usages).toHaveLength(19);
    expect(paidInFull(usages)).toBeLessThanOrEqual(2);
  });
});

describe("a call goes ahead", () => {
  it("after ten seconds behind a writer that does not begin", async () => {
    const { generate, simulator } = deployment({ simulator: new Simulator() });
    const stuck = new Gate();
    simulator.script({ gate: stuck, after: "request" });
    const call = (index) => generate({ ...question("lease", index), cache: { documents: true } }, index);
    const writer = call(0);
    await stuck.reached;
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const follower = call(1);
    while (vi.getTimerCount() < 2) await new Promise((resolve) => setImmediate(resolve));
    await vi.advanceTimersByTimeAsync(9000);
    expect(simulator.received).toBe(1);
    await vi.advanceTimersByTimeAsync(1000);
    vi.useRealTimers();
    await follower;
    expect(simulator.received).toBe(2);
    stuck.open();
    await writer;
  });

  it("when the object cannot be reached, and does not ask it about a short prefix or a cached one", async () => {
    const getByName = vi.fn(() => ({ enter: () => Promise.reject(new Error("Network connection lost.")) }));
    const { generate } = deployment({ simulator: new Simulator(), PREFIX_GATE: { getByName } });
    await generate({ prompt: "Short?", documents: [{ text: prose("note", 100) }] });
    expect(getByName).toHaveBeenCalledTimes(0);
    for (const index of [0, 1]) await generate({ ...question("lease", index), cache: { documents: true } });
    expect(getByName).toHaveBeenCalledTimes(1);
  });
});

it("a canary keeps a burst on one side, and still splits bursts, and calls that all share a document", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2027, 0, 5) });
  const { generate, client } = deployment({ simulator: new Simulator() });
  const { id } = await client.prompts.create({ name: "review", system: "Review it." });
  await client.prompts.update(id, { system: "Review it well." });
  await client.labels.set(id, "production", { version: 1, canary: { version: 2, percent: 50 } });
  const call = async (text, index) =>
    (await generate({ promptId: "review@production", question: `${index}?`, documents: [{ text }] }, index))
      .promptRef;

  const sides = new Set();
  for (let burst = 0; burst < 20; burst++) {
    const refs = new Set(
      await Promise.all([0, 1, 2, 3, 4, 5].map((index) => call(`Lease ${burst}.`, index))),
    );
    expect(refs.size).toBe(1);
    sides.add(...refs);
  }
  expect(sides.size).toBe(2);

  const shared = [];
  for (let index = 0; index < 60; index++) shared.push(await call("The handbook.", 0));
  expect(new Set(shared).size).toBe(2);
});
