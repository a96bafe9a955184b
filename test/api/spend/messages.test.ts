import { describe, expect, test } from "vitest";
import { Gate } from "../../../src/simulator/script.ts";
import { ask, prose, SONNET } from "../messages/rig.ts";
import { balanceOf, everyView, later, useFakeClock, withKey } from "./rig.ts";

useFakeClock();

function post(rig, body, { app = rig.app, headers, ...init } = {}) {
  const sent = { "x-api-key": rig.key, "anthropic-version": "2026-10-21", ...headers };
  return app.send("POST", "/v1/messages", body, { key: null, headers: sent, ...init });
}

async function refusalOf(rig, body, options) {
  const response = await post(rig, body, options);
  return { status: response.status, ...(await response.json()).error };
}

describe("on /v1/messages", () => {
  test("200 calls at once over five isolates, streamed or not, never pass a limit", async () => {
    const rig = await withKey(1, { isolates: 5 });
    rig.simulator.respondWith(() => ({ text: "Done.", outputTokens: 16_000 }));
    const statuses = new Set();
    for (let wave = 0; wave < 3; wave++) {
      const calls = Array.from({ length: wave === 0 ? 200 : 5 }, async (_, index) => {
        const body = ask({ max_tokens: 16_000, stream: index % 2 === 0 });
        const response = await post(rig, body, { app: rig.apps[index % 5] });
        await response.text();
        statuses.add(response.status);
      });
      await Promise.all(calls);
      await rig.idle();
    }
    // Each costs 0.16 and could cost 0.176.
    expect(rig.simulator.bill().calls).toBe(6);
    expect([...statuses].sort()).toEqual([200, 402, 429]);
    expect(await rig.views()).toEqual(everyView(rig.simulator.bill().costNano));
  });

  test.each([
    ["at once counts for nothing", 0, 0, 200],
    // All 12,000 tokens, at 10 USD a million and the dearer region's 1.1.
    ["a minute into an unstreamed answer counts in full", 60_000, 0.132, 402],
  ])("a connection that is lost %s", async (_, ms, usd, next) => {
    const rig = await withKey(0.25);
    const gate = new Gate();
    rig.simulator.script({ gate, fault: "drop" });
    const lost = post(rig, ask({ max_tokens: 12_000 }));
    await gate.reached;
    later(ms);
    gate.open();
    expect((await lost).status).toBe(502);
    const views = await rig.views();
    expect(views).toEqual(everyView(views.key));
    expect(views.key / 1e9).toBeCloseTo(usd, 2);
    expect((await post(rig, ask({ max_tokens: 12_000 }))).status).toBe(next);
  });

  test("a refusal is in the provider's envelope, with the max_tokens that fits", async () => {
    const rig = await withKey(0.01);
    const { status, type, details } = await refusalOf(rig, ask({ max_tokens: 128_000 }));
    expect([status, type, details.error_code]).toEqual([402, "billing_error", "spend_limit_reached"]);
    expect((await post(rig, ask({ max_tokens: details.maxTokens + 1 }))).status).toBe(402);
    expect((await post(rig, ask({ max_tokens: details.maxTokens }))).status).toBe(200);
  });

  test.each([
    [{ model: "claude-new" }, "/model"],
    [{ speed: "fast" }, "/speed"],
    [{ tools: [{ type: "web_search_20260318", name: "web_search" }] }, "/tools/0/max_uses"],
    [{ fallbacks: "default" }, "/fallbacks"],
  ])("%j is refused before any spend", async (fields, param) => {
    const rig = await withKey(1000);
    expect(await refusalOf(rig, ask(fields))).toMatchObject({
      status: 402,
      details: { error_code: "cost_unbounded", param },
    });
    expect(rig.simulator.received).toBe(0);
  });

  test("a key that is sent twice is refused, since the provider might read the other", async () => {
    const rig = await withKey(1000);
    const body = JSON.stringify(ask({ inference_geo: "global" })).replace("{", '{"inference_geo":"us",');
    expect([(await post(rig, body)).status, rig.simulator.received]).toEqual([400, 0]);
  });

  test("long input is priced at the caller's own 1-hour marker, by the provider's count", async () => {
    const system = [
      { type: "text", text: prose("Rules", 2000), cache_control: { type: "ephemeral", ttl: "1h" } },
    ];
    const [body, options] = [
      ask({ system, max_tokens: 10, stream: true }),
      { headers: { "preamble-cache": "keep" } },
    ];
    const free = await withKey(null);
    await (await post(free, body, options)).text();
    expect(free.simulator.bill().cacheWrite1hTokens).toBeGreaterThan(20_000);

    const rig = await withKey(free.billedUsd() * 0.99);
    expect((await post(rig, body, options)).status).toBe(402);
    await rig.setLimit(free.billedUsd() * 1.2);
    expect((await post(rig, body, options)).status).toBe(200);
  });

  test("a body that cannot be planned is still priced by its size", async () => {
    const rig = await withKey(0.05);
    const content = Array.from({ length: 10_001 }, () => ({
      type: "text",
      text: "Check every figure here.",
    }));
    expect((await post(rig, ask({ max_tokens: 10, messages: [{ role: "user", content }] }))).status).toBe(
      402,
    );
    expect(rig.billedUsd()).toBe(0);
  });

  test("a document by URL holds the whole window", async () => {
    const rig = await withKey(1);
    const content = [{ type: "document", source: { type: "url", url: "https://example.test/a.pdf" } }];
    const { details } = await refusalOf(rig, ask({ model: SONNET, messages: [{ role: "user", content }] }));
    expect(details.worstCaseUsd).toBeGreaterThan(2.2);
    expect(rig.simulator.received).toBe(0);
  });

  test.each([true, false])("a hang-up during thinking counts, with stream: %s", async (stream) => {
    const rig = await withKey(1);
    const [gate, caller] = [new Gate(), new AbortController()];
    rig.simulator.script({ text: "Yes, it is.", thinkingTokens: 8000, deltas: 3, gate });
    const sent = post(rig, ask({ max_tokens: 16_000, stream }), { signal: caller.signal });
    const read = sent.then((response) => response.text()).catch(() => {});
    await gate.reached;
    later(40_000);
    caller.abort();
    await read;
    const views = await rig.views();
    // 8,000 tokens at 10 USD a million.
    expect(views.key / 0.08e9).toBeGreaterThan(1);
    expect(views.key / 0.08e9).toBeLessThan(1.5);
    expect(views).toEqual(everyView((await balanceOf(rig)).spent));
  });
});
