import { expect, test } from "vitest";
import { batchProvider } from "../../src/provider/batch.ts";
import { Simulator } from "../../src/simulator/index.ts";

const asking = (text, model = "claude-sonnet-5-6") => ({
  model,
  max_tokens: 100,
  messages: [{ role: "user", content: [{ type: "text", text }] }],
});

function setUp(settings = {}) {
  const simulator = new Simulator(settings);
  simulator.respondWith(({ messages }) => `Re: ${messages[0].content[0].text}`);
  const submitted = new Map();
  const onSubmit = (id, keys) => {
    for (const key of keys) submitted.set(key, id);
  };
  const options = { apiKey: "key", fetch: simulator.fetch, gatherMs: 5, submitted, onSubmit };
  return { simulator, submitted, provider: batchProvider(options) };
}

test("concurrent requests share a batch, and each gets its own answer or error", async () => {
  const { provider, submitted } = setUp();
  const requests = [asking("a"), asking("b", "claude-nothing"), asking("c")];
  expect(await Promise.allSettled(requests.map((request) => provider.send(request)))).toMatchObject([
    { value: { text: "Re: a" } },
    { reason: { code: "model_not_found" } },
    { value: { text: "Re: c" } },
  ]);
  expect(new Set(submitted.values()).size).toBe(1);
});

test("a known key is collected, unless its request failed or its batch is gone", async () => {
  const { provider, simulator, submitted } = setUp();
  simulator.script({ error: { status: 529 } });
  const send = (key) => provider.send(asking(key), { key });
  await expect(send("a")).rejects.toMatchObject({ code: "provider_overloaded" });
  await send("b");
  submitted.set("c", "msgbatch_gone");
  expect((await Promise.all(["a", "b", "c"].map(send))).map(({ text }) => text)).toEqual([
    "Re: a",
    "Re: b",
    "Re: c",
  ]);
  expect(simulator.received).toBe(4);
});

test("a batch that expires is a timeout", async () => {
  let now = 0;
  const { provider } = setUp({ now: () => (now += 86_400_000), batchMs: 1e9 });
  await expect(provider.send(asking("a"))).rejects.toMatchObject({ code: "provider_timeout" });
});

test("a refused key fails every request", async () => {
  const { provider } = setUp({ apiKey: "another" });
  const failure = { reason: { code: "provider_auth_failed" } };
  expect(await Promise.allSettled([provider.send(asking("a")), provider.send(asking("b"))])).toMatchObject([
    failure,
    failure,
  ]);
});

test("a request that is aborted while it is gathered is never sent", async () => {
  const { provider, simulator } = setUp();
  await expect(provider.send(asking("a"), { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "request_aborted",
  });
  expect(simulator.received).toBe(0);
});
