import { afterEach, describe, expect, it, vi } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

const [OPUS, SONNET, HAIKU] = ["claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-4-5"];
const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

const say = (text) => ({ message: { id: text, role: "user", parts: [{ type: "text", text }] } });

async function start(agent = {}, { simulator = new Simulator(), vars = {} } = {}) {
  const server = startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { simulator, vars });
  const { id } = await server.client.agents.create({ name: "Agent", model: OPUS, ...agent });
  return {
    ...server,
    agentId: id,
    generate: (body = {}, options = {}) =>
      server.call("POST", `/v1/agents/${id}/generation`, { prompt: "Hello?", ...body }, options),
    asked: () => simulator.requests.map(({ model }) => model),
    failing: (models, status = 529) =>
      simulator.respondWith(({ model }) => (models.includes(model) ? { error: { status } } : undefined)),
    async runOf(runId) {
      await server.idle();
      return server.client.runs.get(runId);
    },
  };
}

afterEach(() => vi.useRealTimers());

describe("fallback models", () => {
  it.each([429, 500, 504, 529])(
    "answer after a %i, and are named and priced in the result and the run",
    async (status) => {
      const { generate, failing, asked, simulator, runOf } = await start({ fallbackModels: [SONNET] });
      failing([OPUS], status);
      const { body } = await generate();
      const { inputTokens, outputTokens } = body.usage;
      expect(asked()).toEqual([OPUS, SONNET]);
      expect(body).toMatchObject({ model: SONNET, warnings: [{ code: "fallback_model" }] });
      expect(body.costUsd).toBeCloseTo((inputTokens * 2 + outputTokens * 10) / 1e6, 9);
      expect(await runOf(body.id)).toMatchObject({ model: SONNET, costUsd: simulator.bill().costNano / 1e9 });
    },
  );

  it("are not used for a request that the provider refuses", async () => {
    const { generate, failing, asked } = await start({ fallbackModels: [SONNET] });
    failing([OPUS], 400);
    expect((await generate()).body.error.code).toBe("provider_rejected");
    expect(asked()).toEqual([OPUS]);
  });

  it("get a request within their own limits", async () => {
    const agent = { fallbackModels: ["claude-opus-4-5", HAIKU], effort: "max", maxTokens: 100_000 };
    const { generate, failing, simulator } = await start(agent);
    failing([OPUS, "claude-opus-4-5"]);
    expect((await generate()).body.model).toBe(HAIKU);
    expect(simulator.requests.map((sent) => [sent.max_tokens, sent.output_config?.effort])).toEqual([
      [100_000, "max"],
      [64_000, "high"],
      [64_000, undefined],
    ]);
  });

  it("leave the caller with the outage, and not their own refusal, when they fail too", async () => {
    const { generate, simulator } = await start({ fallbackModels: [SONNET] });
    simulator.respondWith(({ model }) => ({ error: { status: model === OPUS ? 529 : 400 } }));
    expect((await generate()).body.error.code).toBe("provider_overloaded");
  });

  it("never follow text that the caller has seen, but do replace an object that was held back", async () => {
    const { client, agentId, generate, simulator, asked, runOf } = await start({ fallbackModels: [SONNET] });
    simulator.script({ text: "Half of an answer, and then some more.", fault: "error" });
    const answer = await client.completion({ agentId, prompt: "Hello?" });
    await expect(answer.result).rejects.toMatchObject({ code: "provider_overloaded" });
    expect(asked()).toEqual([OPUS]);

    simulator.reset();
    simulator.script({ json: { n: 1 }, fault: "error" }, "not JSON", { json: { n: 2 } });
    const { body } = await generate({ output: { type: "object", schema }, maxTokens: 30_000 });
    expect([body.object, asked()]).toEqual([{ n: 2 }, [OPUS, SONNET, SONNET]]);
    expect(await runOf(body.id)).toMatchObject({ attempts: 3, costUsd: simulator.bill().costNano / 1e9 });
  });

  it("spare a model that keeps failing, and go back to it once it answers", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { generate, failing, asked } = await start({ fallbackModels: [SONNET] });
    failing([OPUS]);
    for (let call = 0; call < 31; call++) expect((await generate()).body.model).toBe(SONNET);
    expect(asked().filter((model) => model === OPUS)).toHaveLength(3);

    failing([]);
    vi.advanceTimersByTime(31_000);
    expect([(await generate()).body.model, (await generate()).body.model]).toEqual([OPUS, OPUS]);
  });

  it("of a prompt beat the agent's, also on a session's later turns", async () => {
    const { client, call, agentId, failing, asked } = await start({ fallbackModels: [SONNET] });
    await client.prompts.create({ name: "support", system: "Help.", fallbackModels: [HAIKU] });
    const sessions = `/v1/agents/${agentId}/sessions`;
    const first = await call("POST", sessions, { promptId: "support", question: "One?" });
    failing([OPUS]);
    const second = await call("POST", `${sessions}/${first.body.sessionId}`, say("Two?"));
    failing([]);
    const third = await call("POST", `${sessions}/${first.body.sessionId}`, say("Three?"));
    expect([second.body.model, third.body.model, asked()]).toEqual([HAIKU, OPUS, [OPUS, OPUS, HAIKU, OPUS]]);
  });

  it("must be in the catalog, and survive an export", async () => {
    const { call, agentId, send } = await start({ fallbackModels: [SONNET] });
    const { body } = await call("PUT", `/v1/agents/${agentId}`, { fallbackModels: [HAIKU, "sonet"] });
    expect(body.error).toMatchObject({ code: "model_not_found", param: "/fallbackModels/1" });
    expect(await (await send("GET", "/v1/export")).text()).toContain(`"fallbackModels":["${SONNET}"]`);
  });
});

describe("an error event", () => {
  const early = (status) => ({ fault: "error", after: 0, error: { status } });

  it.each(["application/json", "text/plain", "text/event-stream"])(
    "ahead of any output is retried, for %s",
    async (accept) => {
      const { send, agentId, simulator, asked } = await start();
      simulator.script(early(529), early(529), "Here it is.");
      const reply = await send(
        "POST",
        `/v1/agents/${agentId}/generation`,
        { prompt: "Hi" },
        { headers: { accept } },
      );
      expect(await reply.text()).toContain("Here it is.");
      expect(asked()).toHaveLength(3);
    },
  );

  it.each([
    [429, "provider_rate_limited", "rate_limit_error", 3],
    [500, "provider_error", "api_error", 3],
    [400, "provider_rejected", "invalid_request_error", 1],
    [402, "provider_billing", "billing_error", 1],
  ])("of status %i keeps its type", async (status, code, providerErrorType, requests) => {
    const { generate, simulator, asked } = await start();
    simulator.respondWith(() => early(status));
    expect((await generate()).body.error).toMatchObject({ code, details: { providerErrorType } });
    expect(asked()).toHaveLength(requests);
  });
});

describe("the provider's rules", () => {
  it("a key that is tied to no workspace works once the workspace is set", async () => {
    const simulator = new Simulator({ workspaceId: "wrkspc_1" });
    const { body } = await (await start({}, { simulator })).generate();
    expect(body.error.message).toMatch(/Set ANTHROPIC_WORKSPACE_ID/);
    const set = await start({}, { simulator, vars: { ANTHROPIC_WORKSPACE_ID: "wrkspc_1" } });
    expect((await set.generate()).status).toBe(200);
  });

  it("extra headers reach the provider", async () => {
    const real = new Simulator();
    const seen = [];
    const fetch = (url, init) => {
      seen.push(new Headers(init.headers).get("cf-aig-authorization"));
      return real.fetch(url, init);
    };
    const vars = { PREAMBLE_PROVIDER_HEADERS: '{"cf-aig-authorization": "Bearer gateway"}' };
    await (await start({}, { simulator: { fetch }, vars })).generate();
    expect(seen).toEqual(["Bearer gateway"]);
  });

  it("a 403 for a region has the provider's words and the cure, and does not blame the key", async () => {
    const { generate, simulator } = await start();
    simulator.script({ error: { status: 403, message: "Request not allowed" } });
    const { message } = (await generate()).body.error;
    expect(message).toMatch(/Request not allowed.*npm run deploy -- --region/);
    expect(message).not.toContain("ANTHROPIC_API_KEY");
  });

  const large = { countTokens: (text) => (text === "Hello?" ? 99_994 : 10), thinkingTokens: 0 };
  it.each([
    ["a cyber refusal", { refusal: { category: "cyber" } }, {}, 0],
    ["a refusal with no category", { refusal: {} }, {}, 0],
    ["a bio refusal", { refusal: { category: "bio" } }, {}, 0.2],
    ["a cyber refusal after output", { refusal: { category: "cyber" }, text: "So" }, {}, 0.2001],
    ["an answer in the US region", { text: "So", outputTokens: 0 }, { defaultRegion: "us" }, 0.22],
  ])("%s of 100,000 tokens is billed as the provider bills it", async (_, step, settings, usd) => {
    const simulator = new Simulator({ ...large, ...settings });
    const { generate, runOf } = await start({ model: SONNET }, { simulator });
    simulator.script(step);
    const { body } = await generate();
    expect([body.costUsd, (await runOf(body.id)).costUsd, simulator.bill().costNano / 1e9]).toEqual([
      usd,
      usd,
      usd,
    ]);
  });

  it("an object is read from the last text block", async () => {
    const { generate, simulator } = await start();
    simulator.script({ remark: "Let me count.", json: { n: 3 } });
    expect((await generate({ output: { type: "object", schema } })).body).toMatchObject({
      object: { n: 3 },
      attempts: 1,
    });
  });

  it("an effort that the model lacks is a validation error, before any request", async () => {
    const { call, client, agentId, generate, asked } = await start({ effort: "xhigh" });
    const saved = await call("PUT", `/v1/agents/${agentId}`, { model: "claude-opus-4-6" });
    expect(saved.body.error).toMatchObject({ code: "validation_failed", param: "/effort" });
    await client.prompts.create({ name: "old", template: "Hi", model: "claude-opus-4-6" });
    const { status, body } = await generate({ prompt: undefined, promptId: "old" });
    expect([status, body.error.message, asked()]).toEqual([
      400,
      expect.stringContaining("low, medium, high, max"),
      [],
    ]);
  });
});
