import { describe, expect, it } from "vitest";
import { anthropicProvider } from "../../src/provider/anthropic.ts";
import { Simulator } from "../../src/simulator/index.ts";

const REQUEST = {
  model: "claude-sonnet-5-6",
  max_tokens: 100_000,
  messages: [{ role: "user", content: [{ type: "text", text: "Hi" }] }],
};

function scripted(steps, options = {}) {
  const simulator = new Simulator();
  simulator.script(...steps);
  return {
    simulator,
    provider: anthropicProvider({ apiKey: "sk-secret", fetch: simulator.fetch, maxWaitMs: 1, ...options }),
  };
}

describe("faults", () => {
  it.each([
    [{ status: 400 }, "provider_rejected", 1],
    [{ status: 400, message: "You have reached your specified API usage limits." }, "provider_billing", 1],
    [{ status: 401 }, "provider_auth_failed", 1],
    [{ status: 402 }, "provider_billing", 1],
    [{ status: 404 }, "model_not_found", 1],
    [{ status: 429 }, "provider_rate_limited", 3],
    [{ status: 429, errorCode: "enforced_spend_limit_reached" }, "provider_billing", 1],
    [{ status: 500 }, "provider_error", 3],
    [{ status: 504 }, "provider_timeout", 3],
    [{ status: 529 }, "provider_overloaded", 3],
  ])("gives %j the code %s after %i tries", async (error, code, tries) => {
    const { simulator, provider } = scripted(Array(5).fill({ error }));
    await expect(provider.send(REQUEST)).rejects.toMatchObject({ code });
    expect(simulator.received).toBe(tries);
  });

  it("succeeds when a retry does", async () => {
    const { provider } = scripted([{ error: { status: 529 } }, { fault: "drop", after: "request" }, "Done."]);
    expect((await provider.send(REQUEST)).text).toBe("Done.");
  });

  it("passes on a long retry-after instead of waiting for it", async () => {
    const { simulator, provider } = scripted([{ error: { status: 429, retryAfter: 3600 } }], {
      maxWaitMs: 8000,
    });
    await expect(provider.send(REQUEST)).rejects.toMatchObject({ details: { retryAfterSeconds: 3600 } });
    expect(simulator.received).toBe(1);
  });

  it.each(["request", 1])(
    "hangs up on a provider that goes silent after %s, and does not ask again",
    async (after) => {
      const { simulator, provider } = scripted([{ text: "a b c", deltas: 3, fault: "stall", after }], {
        idleTimeoutMs: 50,
      });
      await expect(provider.send(REQUEST)).rejects.toMatchObject({ code: "provider_timeout" });
      await simulator.idle();
      expect([simulator.received, simulator.cancelled]).toEqual([1, 1]);
    },
  );

  it("stops waiting to retry when the caller aborts", async () => {
    const caller = new AbortController();
    const overloaded = () => {
      setTimeout(() => caller.abort());
      return { error: { status: 529, retryAfter: 3000 } };
    };
    const { provider } = scripted([overloaded], { maxWaitMs: 3_600_000 });
    await expect(provider.send(REQUEST, { signal: caller.signal })).rejects.toMatchObject({
      code: "request_aborted",
    });
  });
});

describe("a reply", () => {
  it("is a failure when the stream stops without saying why", async () => {
    const simulator = new Simulator();
    async function fetch(url, init) {
      const events = await (await simulator.fetch(url, init)).text();
      return new Response(events.replace(/event: message_delta\n.*\n\n/, ""));
    }
    await expect(anthropicProvider({ apiKey: "k", fetch }).send(REQUEST)).rejects.toMatchObject({
      code: "provider_stream_failed",
    });
  });

  it("is the same when its bytes arrive one at a time", async () => {
    const simulator = new Simulator();
    simulator.script({
      text: "naïve 契約 😀",
      deltas: 3,
      toolCalls: [{ name: "find", id: "toolu_1", input: { q: "é" } }],
    });
    async function fetch(url, init) {
      const bytes = await (await simulator.fetch(url, init)).bytes();
      return new Response(ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte))));
    }
    let streamed = "";
    const tools = [{ name: "find", input_schema: { type: "object" } }];
    const reply = await anthropicProvider({ apiKey: "k", fetch }).send(
      { ...REQUEST, tools },
      {
        onText: (delta) => {
          streamed += delta;
        },
      },
    );
    expect([reply.text, streamed, reply.stopReason]).toEqual(["naïve 契約 😀", "naïve 契約 😀", "tool_use"]);
    expect(reply.content.at(-1)).toEqual({
      type: "tool_use",
      id: "toolu_1",
      name: "find",
      input: { q: "é" },
    });
  });

  it.each([
    ["a block out of order", '"content_block_start","index":0', '"content_block_start","index":2147483647'],
    ["text for no block", '"content_block_delta","index":1', '"content_block_delta","index":2'],
    ["text that is no string", '"text":"Done."', '"text":7'],
    ["a count that is no number", /"input_tokens":\d+/, '"input_tokens":{}'],
    ["a negative count", /"output_tokens":\d+/, '"output_tokens":-1'],
  ])("fails on %s", async (_, sound, spoilt) => {
    const simulator = new Simulator();
    simulator.script({ text: "Done.", deltas: 1 });
    async function fetch(url, init) {
      return new Response((await (await simulator.fetch(url, init)).text()).replace(sound, spoilt));
    }
    await expect(anthropicProvider({ apiKey: "k", fetch }).send(REQUEST)).rejects.toMatchObject({
      code: "provider_stream_failed",
    });
  });

  it("keeps the split of cache writes, which only the first event has", async () => {
    const block = (word, ttl) => ({
      type: "text",
      text: `${word} `.repeat(2000),
      cache_control: { type: "ephemeral", ttl },
    });
    const { simulator, provider } = scripted([]);
    const { usage } = await provider.send({
      ...REQUEST,
      system: [block("hour", "1h"), block("minutes", "5m")],
    });
    expect(Math.min(usage.cacheWrite1hTokens, usage.cacheWrite5mTokens)).toBeGreaterThan(1000);
    expect(simulator.bill()).toMatchObject(usage);
  });
});
