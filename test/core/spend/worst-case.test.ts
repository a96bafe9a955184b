import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { priced } from "../../../src/core/exchange/attempt.ts";
import { CATALOG, findModel } from "../../../src/core/models/catalog.ts";
import { costFactorsOf } from "../../../src/core/spend/cost-factors.ts";
import { reserveAttempt } from "../../../src/core/spend/reserve.ts";
import { maxTokensWithin, worstCaseNano } from "../../../src/core/spend/worst-case.ts";

const SONNET = "claude-sonnet-5-6";
const say = (...content) => ({ messages: [{ role: "user", content }] });
const HI = say({ type: "text", text: "Hi" });
const marker = (ttl) => ({ cache_control: { type: "ephemeral", ttl } });
const SEARCH = { type: "web_search_20260318", name: "web_search" };

function sizing(body, { model = SONNET, maxTokens = 1000, countedTokens } = {}) {
  return { model: findModel(model), maxTokens, countedTokens, factors: costFactorsOf({ ...HI, ...body }) };
}

/** In USD, outside the dearer region, so that the expected values can be read off the price list. */
const worst = (body, options) => worstCaseNano(sizing({ inference_geo: "global", ...body }, options)) / 1e9;

describe("the worst case", () => {
  const counted = { countedTokens: 100_000 };

  test.each([
    ["no marker", {}, 0.2],
    ["a 5-minute marker", say({ type: "text", text: "Hi", ...marker() }), 0.25],
    ["a 1-hour marker on the system text", { system: [{ type: "text", text: "Hi", ...marker("1h") }] }, 0.4],
    ["a 1-hour marker on a tool", { tools: [{ name: "a", ...marker("1h") }] }, 0.4],
    [
      "a 1-hour marker in a tool's result",
      say({ type: "tool_result", content: [{ type: "text", ...marker("1h") }] }),
      0.4,
    ],
    ["a 1-hour marker on the whole body", marker("1h"), 0.4],
  ])("prices the input by its dearest use, with %s", (_, body, inputUsd) => {
    expect(worst(body, counted)).toBeCloseTo(inputUsd + 0.01, 8);
  });

  test("allows for the dearer region unless the body rules it out", () => {
    expect(worst({ inference_geo: undefined }, counted)).toBeCloseTo(0.21 * 1.1, 8);
  });

  test("takes a price step as soon as the input could pass it", () => {
    const model = "claude-haiku-5-5";
    expect(worst({}, { model, countedTokens: 100_000 })).toBeCloseTo(0.01 + 0.0005, 8);
    expect(worst({}, { model, countedTokens: 100_001 })).toBeCloseTo(0.05 + 0.0025, 5);
  });

  test("counts an image by its largest size and not by its bytes, but only where it is an image", () => {
    const image = { type: "image", source: { type: "base64", data: "A".repeat(400_000) } };
    expect(worst(say(image))).toBeCloseTo(0.02, 3);
    expect(worst(say({ type: "tool_result", content: [image] }))).toBeCloseTo(0.02, 2);
    expect(worst(say({ type: "tool_use", input: image }))).toBeGreaterThan(0.8);
  });

  test.each([
    ["a PDF", say({ type: "document", source: { type: "base64", data: "A" } }), true],
    ["a file", say({ type: "document", source: { type: "file", file_id: "file_a" } }), true],
    ["an unknown block", say({ type: "video" }), true],
    ["a tool that the provider defines", { tools: [{ type: "bash_20250124", name: "bash" }] }, true],
    ["a URL", say({ type: "document", source: { type: "url" } }), false],
    [
      "a URL in a result",
      say({ type: "tool_result", content: [{ type: "document", source: { type: "url" } }] }),
      false,
    ],
    ["a thread", { thread: { type: "continue" } }, false],
  ])("takes the whole window for %s", (_, body, countable) => {
    expect(worst(body)).toBeCloseTo(2.01, 8);
    expect(costFactorsOf(body).countable).toBe(countable);
  });

  test("allows ten passes for a server tool, each of which reads all results and earlier output", () => {
    const body = { tools: [{ ...SEARCH, max_uses: 2 }] };
    const inputTokens = 10 * 1000 + 9 * 100_000 + 45 * 1000;
    expect(worst(body, { countedTokens: 1000 })).toBeCloseTo((inputTokens * 2) / 1e6 + 0.1 + 0.02, 8);
  });

  test("adds an advisor at its own prices", () => {
    const advisor = { type: "advisor_20260301", model: "claude-fable-5", max_tokens: 2000 };
    const [one, two] = [1, 2].map((max_uses) => worst({ tools: [{ ...advisor, max_uses }] }));
    expect(two - one).toBeCloseTo(10 + 0.1, 6);
  });

  test("adds each of the provider's fallbacks, and a compaction", () => {
    const fallbacks = [{ model: "claude-opus-5-6", max_tokens: 2000 }];
    expect(worst({ fallbacks }, counted)).toBeCloseTo(0.21 + 0.404 + 0.04, 8);
    const edits = (type) => ({ context_management: { edits: [{ type }] } });
    expect(worst(edits("clear_thinking_20251015"), counted)).toBeCloseTo(0.21, 8);
    expect(worst(edits("compact_20260112"), counted)).toBeCloseTo(0.2 + 1.28 + 0.456 + 0.01, 8);
  });

  test.each([
    [{ speed: "fast" }, "/speed"],
    [{ mcp_servers: [{ name: "a" }] }, "/mcp_servers"],
    [{ tools: [SEARCH] }, "/tools/0/max_uses"],
    [{ tools: [{ ...SEARCH, max_uses: null }] }, "/tools/0/max_uses"],
    [{ tools: [{ name: "a" }, { type: "code_execution_20260521" }] }, "/tools/1"],
    [{ tools: [{ type: "unheard_of_20280101", max_uses: 1 }] }, "/tools/0"],
    [say({ type: "tool_addition", tool: { type: "tool_definition" } }), "/messages"],
    [{ fallbacks: "default" }, "/fallbacks"],
    [{ fallbacks: [{ model: "claude-new" }] }, "/fallbacks/0/model"],
    [{ fallbacks: [{ model: SONNET, speed: "fast" }] }, "/fallbacks/0/speed"],
  ])("does not exist for %j", (body, param) => {
    expect(() => worst(body)).toThrow(expect.objectContaining({ code: "cost_unbounded", param }));
  });

  test("is never under the price of any usage that the request allows", () => {
    const share = fc.double({ min: 0, max: 1, noNaN: true });
    const request = fc.record({
      model: fc.constantFrom(...CATALOG.keys()),
      ttl: fc.constantFrom(undefined, "5m", "1h"),
      region: fc.constantFrom("us", "global"),
      bytes: fc.integer({ min: 1, max: 170_000 }),
      maxTokens: fc.integer({ min: 1, max: 64_000 }),
      shares: fc.tuple(share, share, share),
    });
    const holds = ({ model, ttl, region, bytes, maxTokens, shares: [dense, written, output] }) => {
      const body = say({ type: "text", text: "a".repeat(bytes), ...(ttl && marker(ttl)) });
      const input = Math.ceil(bytes * 1.12 * dense) + 11;
      const writes = ttl ? Math.round(input * written) : 0;
      const usage = {
        inputTokens: input - writes,
        cacheReadTokens: 0,
        cacheWrite5mTokens: ttl === "5m" ? writes : 0,
        cacheWrite1hTokens: ttl === "1h" ? writes : 0,
        outputTokens: Math.round(maxTokens * output),
      };
      const { costNano } = priced(usage, findModel(model), { billing: { passes: [{ usage }], region } });
      return costNano <= worstCaseNano(sizing(body, { model, maxTokens }));
    };
    return fc.assert(fc.property(request, holds), { seed: 17, numRuns: 500 });
  });

  test("is a positive number, or a refusal, for a body of any shape", () => {
    const fields = ["messages", "system", "tools", "fallbacks", "context_management", "cache_control"];
    const holds = (body) => {
      try {
        const nano = worstCaseNano(sizing(body));
        return Number.isFinite(nano) && nano > 0;
      } catch (error) {
        return error.code === "cost_unbounded";
      }
    };
    const bodies = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue());
    return fc.assert(fc.property(bodies, holds), { seed: 17, numRuns: 500 });
  });
});

test("the maxTokens that fits is the largest, or null", () => {
  const request = sizing({ inference_geo: "global" }, { maxTokens: 16_000, countedTokens: 1000 });
  expect([0.012e9, 0.002e9, 1e9].map((nano) => maxTokensWithin(nano, request))).toEqual([1000, null, 16_000]);
});

test("a reservation lasts as long as its caller says, and otherwise longer than the longest answer", async () => {
  const lifetimes = [];
  const limit = { reserve: async ({ lifetimeMs }) => void lifetimes.push(lifetimeMs / 60_000) };
  const spender = { runId: "turn_a", startedAt: 0, spentNano: 0 };
  await reserveAttempt(limit, spender, sizing({}, { maxTokens: 60_000 }));
  await reserveAttempt(limit, spender, sizing({}), 86_400_000);
  expect(lifetimes).toEqual([115, 1440]);
});
