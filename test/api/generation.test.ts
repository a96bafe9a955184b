import { parseJsonEventStream, readUIMessageStream, uiMessageChunkSchema } from "ai";
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { Gate } from "../../src/simulator/index.ts";
import { PROVIDER_KEY } from "../support/api.ts";
import { startServer } from "../support/server.ts";

const GENERATION = "/v1/agents/default/generation";
const LONG_INSTRUCTIONS = "Answer plainly, and name the release that you mean. ".repeat(200);
const RELEASE = { promptId: "Release summary", variables: { version: "2.4", audience: "developers" } };

let server;
let simulator;
let account;
let client;
const send = (body, accept = "*/*", init = {}) =>
  server.send("POST", GENERATION, body, { key: account.key, headers: { accept }, ...init });
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );
const onlyRun = () =>
  vi.waitFor(async () => {
    const { data } = await client.runs.list();
    expect(data).toHaveLength(1);
    return data[0];
  }, 10_000);

beforeAll(async () => {
  server = await startServer();
  simulator = server.simulator;
});
afterAll(() => server.close());
beforeEach(async () => {
  simulator.reset();
  account = await server.newAccount();
  client = account.client;
  await client.prompts.create({
    name: "Release summary",
    template: "Summarize {{ version }} for {{ audience }}.",
  });
});

describe("a stored prompt", () => {
  it("reads long instructions from the cache on the second call, which costs less", async () => {
    await client.agents.update("default", { instructions: LONG_INSTRUCTIONS });
    const first = await (await client.completion(RELEASE)).result;
    const second = await client.generate({ ...RELEASE, variables: { version: "2.5", audience: "lawyers" } });
    expect(first.usage.cacheReadTokens).toBe(0);
    expect(second.usage.cacheReadTokens).toBe(first.usage.cacheWrite5mTokens);
    expect(second.usage.cacheReadTokens).toBeGreaterThan(1000);
    expect(second.costUsd).toBeLessThan(first.costUsd / 2);
    expect(second).toMatchObject({ prefixSignature: first.prefixSignature, simulated: true });
    expect(Math.round((first.costUsd + second.costUsd) * 1e9)).toBe(simulator.bill().costNano);
  });

  it("keeps two accounts with the same text out of each other's cache, under one signature", async () => {
    const results = [];
    for (const { client } of [account, await server.newAccount()]) {
      await client.agents.update("default", { instructions: LONG_INSTRUCTIONS });
      results.push(await client.generate({ prompt: "Hi" }));
    }
    expect(results[1].usage.cacheReadTokens).toBe(0);
    expect(results[1].prefixSignature).toBe(results[0].prefixSignature);
  });

  it("previews exactly the request that a run sends, and calls no model", async () => {
    await client.agents.update("default", { instructions: LONG_INSTRUCTIONS });
    const body = {
      ...RELEASE,
      documents: [{ text: "Notes. ".repeat(5000) }],
      maxTokens: 500,
      budget: { window: 8000 },
    };
    const { request } = await client.preview(body);
    expect(simulator.requests).toEqual([]);
    await client.generate(body);
    expect(simulator.requests).toEqual([request]);
  });

  it.each([
    [
      { ...RELEASE, variables: { version: "1", audeince: "x" } },
      "prompt_variable_missing",
      /audience.*audeince/,
    ],
    [{ ...RELEASE, variables: { ...RELEASE.variables, extra: "x" } }, "prompt_variable_unknown", /extra/],
    [{ ...RELEASE, variables: { version: 2.4, audience: "x" } }, "validation_failed", /\/variables\/version/],
    [{ ...RELEASE, prompt: "Hi" }, "validation_failed", /exactly one/],
    [{ ...RELEASE, question: "Why?" }, "validation_failed", /\/question/],
    [{}, "validation_failed", /exactly one/],
    [{ prompt: "Hi", variables: { a: "b" } }, "validation_failed", /\/variables/],
    [{ prompt: "Hi", documents: [{ text: "\udc00" }] }, "validation_failed", /\/documents\/0\/text/],
    [{ prompt: "Hi", documents: Array(1001).fill({ text: "x" }) }, "validation_failed", /at most 1000/],
    [{ prompt: "Hi ".repeat(9000), maxTokens: 100, budget: { window: 2000 } }, "budget_exceeded", /1800/],
  ])("refuses a bad call before any spend (%#)", async (body, code, message) => {
    const error = await failureOf(client.generate(body));
    expect(error).toMatchObject({
      code,
      status: 400,
      retryable: false,
      message: expect.stringMatching(message),
    });
    expect(simulator.received).toBe(0);
  });
});

describe("reply formats", () => {
  it("streams plain text by default, before the model has finished", async () => {
    const gate = new Gate();
    simulator.script({ text: "one two three", deltas: 3, gate, after: 1 });
    const response = await send(RELEASE);
    expect(response.headers.get("content-type")).toBe("text/plain; charset=utf-8");
    expect(response.headers.get("preamble-prompt-ref")).toMatch(/^Release summary@v1\+[0-9a-f]{8}$/);
    let text = "";
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      gate.open();
    }
    expect(text).toBe("one two three");
    expect(await onlyRun()).toMatchObject({ id: response.headers.get("x-ba-turn-id"), status: "succeeded" });
  });

  it("sends a UI message stream that the AI SDK reads, ending with the result", async () => {
    simulator.script({ text: "naïve 😀 answer\n\ndata: x", deltas: 5 });
    const response = await send(RELEASE, "text/event-stream");
    const chunks = parseJsonEventStream({ stream: response.body, schema: uiMessageChunkSchema }).pipeThrough(
      new TransformStream({
        transform: (chunk, out) => (chunk.success ? out.enqueue(chunk.value) : out.error(chunk.error)),
      }),
    );
    const message = (
      await Array.fromAsync(readUIMessageStream({ stream: chunks, terminateOnError: true }))
    ).at(-1);
    expect(message.parts).toMatchObject([
      { type: "text", text: "naïve 😀 answer\n\ndata: x", state: "done" },
    ]);
    expect(message.metadata.result).toMatchObject({ stopReason: "end_turn", simulated: true });
  });

  it.each(["*/*", "text/event-stream", "application/json"])(
    "shows a trim in a header for %s",
    async (accept) => {
      const documents = [{ id: "契約\r\nX: y", text: "A clause. ".repeat(5000) }];
      const response = await send(
        { prompt: "Sum up.", documents, maxTokens: 100, budget: { window: 3000 } },
        accept,
      );
      await response.text();
      expect(decodeURIComponent(response.headers.get("preamble-trimmed"))).toMatch(
        /契約.*\d+ -> \d+ tok \(\d+ dropped\)/s,
      );
      expect(response.headers.get("x")).toBeNull();
    },
  );

  it("sends an object as one JSON value, only once it is valid", async () => {
    simulator.script({ json: { n: 0 } }, { json: { n: 3 } });
    const schema = { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] };
    expect(await (await send({ prompt: "Count.", output: { type: "object", schema } })).text()).toBe(
      '{"n":3}',
    );
  });
});

describe("a stream that fails", () => {
  const midway = { text: "one two three four", deltas: 4, delayMs: 20, after: 2 };

  it.each([
    ["closes before message_stop", { fault: "close" }, "provider_stream_failed"],
    ["drops the connection", { fault: "drop" }, "provider_stream_failed"],
    ["sends an error event", { fault: "error", error: { status: 529 } }, "provider_overloaded"],
  ])("is aborted, and the run is failed, when the provider %s", async (_, fault, errorCode) => {
    simulator.script({ ...midway, ...fault });
    await expect((await send(RELEASE)).text()).rejects.toThrow();
    expect(await onlyRun()).toMatchObject({ status: "failed", errorCode });
  });

  it("gives the client the text so far, and then the error with what was spent", async () => {
    simulator.script({ ...midway, fault: "close" });
    const answer = await client.completion(RELEASE);
    const error = await failureOf(answer.result);
    expect(error).toMatchObject({ code: "provider_stream_failed", retryable: true });
    expect(error.details.usage.inputTokens).toBeGreaterThan(0);
    let text = "";
    const read = async () => {
      for await (const piece of answer.textStream) text += piece;
    };
    await expect(read()).rejects.toBe(error);
    expect(text).toMatch(/^one/);
  });

  it.each([
    [{ refusal: {} }, "output_refused"],
    [{ stopReason: "max_tokens" }, "output_truncated"],
    [{ stopReason: "pause_turn" }, "output_truncated"],
  ])("does not end plain text cleanly after %j", async (stop, code) => {
    simulator.respondWith(() => ({ text: "half an ans", deltas: 2, delayMs: 20, ...stop }));
    await expect((await send(RELEASE)).text()).rejects.toThrow();
    expect(await onlyRun()).toMatchObject({ status: "failed", errorCode: code });
    const answer = await client.completion(RELEASE);
    expect((await failureOf(answer.text)).code).toBe(code);
    expect((await answer.result).warnings).toMatchObject([{ code }]);
  });

  it("is an error, not an empty answer, when thinking spends all of maxTokens", async () => {
    simulator.script({ text: "Never reached.", thinkingTokens: 500 });
    const response = await send({ ...RELEASE, maxTokens: 100 });
    expect([response.status, (await response.json()).error.code]).toEqual([422, "output_truncated"]);
  });

  it("counts the text that it delivered toward the key's spend", async () => {
    simulator.script({
      text: "The goods arrive on Monday. ".repeat(2000),
      deltas: 10,
      fault: "close",
      after: 9,
    });
    await failureOf((await client.completion(RELEASE)).result);
    const { costUsd, unreportedCostUsd } = await onlyRun();
    // 1,800 sentences of at least six tokens, at 10 USD a million.
    expect(unreportedCostUsd).toBeGreaterThan(0.1);
    const { data } = await server.client.keys.list({ accountId: account.id });
    expect(data[0].spentThisMonthUsd).toBeCloseTo(costUsd + unreportedCostUsd, 9);
  });

  it("ends cleanly at a maxTokens that the request set", async () => {
    simulator.script({ text: "half an ans", stopReason: "max_tokens", thinkingTokens: 0 });
    expect(await (await send({ ...RELEASE, maxTokens: 50 })).text()).toBe("half an ans");
  });

  it("answers with an error that holds no key or stack when the provider refuses", async () => {
    simulator.script({ error: { status: 400, message: `Bad header ${PROVIDER_KEY}` } });
    const response = await send(RELEASE);
    const text = await response.text();
    expect([response.status, JSON.parse(text).error.code]).toEqual([502, "provider_rejected"]);
    expect(text).not.toMatch(/sk-ant|\bat .*\.[jt]s/);
    expect(await onlyRun()).toMatchObject({ status: "failed", costUsd: 0 });
  });
});

describe("the client's object()", () => {
  it("takes Zod, and applies its transforms", async () => {
    simulator.script({ json: { day: "2025-03-01" } });
    const schema = z.object({ day: z.iso.date().transform((day) => new Date(day)) });
    expect(await client.object({ prompt: "When?", schema })).toMatchObject({
      object: { day: new Date("2025-03-01") },
      firstTry: true,
    });
  });

  it("fails when a refinement, which cannot travel, does not hold", async () => {
    simulator.script({ json: { n: 3 } });
    const schema = z.object({ n: z.number() }).refine(({ n }) => n % 2 === 0, "Must be even.");
    expect(await failureOf(client.object({ prompt: "Pick.", schema }))).toMatchObject({
      code: "output_invalid",
      message: expect.stringContaining("Must be even."),
    });
  });

  it("checks CEL rules and citations inside the Worker", async () => {
    const citations = [{ quote: "The fee is USD 125,000", field: "fee" }];
    simulator.script({ json: { fee: -1, citations } }, { json: { fee: 999_000, citations } });
    const result = await client.object({
      prompt: "Extract the fee.",
      documents: [{ id: "msa", text: "The fee is USD 125,000 a year." }],
      schema: z.object({ fee: z.int().nullable() }),
      rules: [{ rule: "fee == null || fee > 0", message: "A fee is positive." }],
      cite: ["fee"],
    });
    expect(result).toMatchObject({ object: { fee: null }, attempts: 2, grounding: { dropped: ["fee"] } });
  });

  it("has no grounding ratio, in the result or the ledger, when no cited field has a value", async () => {
    simulator.script({ json: { fee: null, citations: [] } });
    const result = await client.object({
      prompt: "Extract the fee.",
      documents: [{ id: "msa", text: "The work is free." }],
      schema: z.object({ fee: z.int().nullable() }),
      cite: ["fee"],
    });
    expect(result.grounding.ratio).toBeNull();
    await vi.waitFor(
      async () => expect((await client.runs.get(result.id)).groundingRatio).toBeNull(),
      10_000,
    );
  });
});
