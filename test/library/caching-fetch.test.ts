import Anthropic from "@anthropic-ai/sdk";
import { expect, test, vi } from "vitest";
import {
  anthropicProvider,
  cachingFetch,
  generateStructured,
  preview,
  run,
} from "../../src/library/index.ts";
import { Simulator } from "../../src/simulator/index.ts";

const BASE_URL = "http://127.0.0.1:1";
const MESSAGES = `${BASE_URL}/v1/messages`;
const prose = (label) => `${label}. ${"Keep every answer short and plain. ".repeat(300)}`;
const ask = (fields) => ({
  model: "claude-sonnet-5-6",
  max_tokens: 100,
  system: prose("Rules"),
  messages: [{ role: "user", content: "Well?" }],
  ...fields,
});
const post = (body, headers) => ({ method: "POST", body: JSON.stringify(body), headers });
const answering = () => vi.fn(async () => Response.json({ content: [], usage: {} }));

function start() {
  const clock = { ms: 0 };
  const now = () => clock.ms;
  const simulator = new Simulator({ now });
  const fetch = cachingFetch({ fetch: simulator.fetch, now });
  return { clock, client: new Anthropic({ apiKey: "made-up", baseURL: BASE_URL, fetch }) };
}

test.each([
  ["whole replies", (client) => client.messages.create(ask())],
  ["streams", (client) => client.messages.stream(ask()).finalMessage()],
  ["the beta client", (client) => client.beta.messages.create(ask())],
])("it learns from %s that calls 15 minutes apart need an hour", async (_, create) => {
  const { clock, client } = start();
  const reads = [];
  for (; reads.length < 6; clock.ms += 900_000)
    reads.push((await create(client)).usage.cache_read_input_tokens);
  expect(Math.min(...reads.slice(3))).toBeGreaterThan(2000);
});

test.each([
  ["another path", `${MESSAGES}/count_tokens`, post(ask())],
  ["a batch", `${MESSAGES}/batches`, post({ requests: [{ params: ask() }] })],
  ["another method", MESSAGES, undefined],
  ["a relative address", "/v1/messages", post(ask())],
  ["a body that is not JSON", MESSAGES, { method: "POST", body: '{"model": ' }],
  ["a body with no model", MESSAGES, post(ask({ model: undefined }))],
  ["a streamed body", MESSAGES, { method: "POST", body: new Blob(["{}"]).stream() }],
])("%s goes as it came", async (_, url, init) => {
  const fetch = answering();
  await cachingFetch({ fetch })(url, init);
  expect(fetch.mock.calls[0][0]).toBe(url);
  expect(fetch.mock.calls[0][1]).toBe(init);
});

test("a fault in planning sends the call as it came", async () => {
  const [fetch, init] = [answering(), post(ask())];
  await cachingFetch({ fetch, now: () => JSON.parse("") })(MESSAGES, init);
  expect(fetch.mock.calls[0][1]).toBe(init);
});

test("a refused marker sends the call again as it came, and no other refusal does", async () => {
  const refusal = (message) => Response.json({ error: { message } }, { status: 400 });
  const fetch = answering().mockResolvedValueOnce(refusal("system.0.cache_control: not permitted"));
  const [send, init] = [cachingFetch({ fetch }), post(ask())];
  expect((await send(MESSAGES, init)).status).toBe(200);
  expect(fetch.mock.calls[1][1]).toBe(init);

  fetch.mockResolvedValueOnce(refusal("too long"));
  expect(await (await send(MESSAGES, init)).json()).toEqual({ error: { message: "too long" } });
  expect(fetch).toHaveBeenCalledTimes(3);
});

test("a Request is planned, and keeps its headers but not its old length", async () => {
  const fetch = answering();
  const request = new Request(MESSAGES, post(ask(), { "x-api-key": "made-up", "content-length": "7" }));
  await cachingFetch({ fetch })(request);
  const sent = new Request(...fetch.mock.calls[0]);
  expect([sent.headers.get("x-api-key"), sent.headers.get("content-length")]).toEqual(["made-up", null]);
  expect((await sent.json()).system[0].cache_control).toEqual({ type: "ephemeral" });
});

test("preamble-cache: keep leaves the body alone", async () => {
  const [fetch, init] = [answering(), post(ask(), { "preamble-cache": "keep" })];
  await cachingFetch({ fetch })(MESSAGES, init);
  expect(fetch.mock.calls[0][1].body).toBe(init.body);
});

test("a reply that cannot be read reaches the caller", async () => {
  const response = await cachingFetch({ fetch: async () => new Response("<html>") })(MESSAGES, post(ask()));
  expect(await response.text()).toBe("<html>");
});

test("a stream is handed over at once, and hanging up on it reaches the provider", async () => {
  const cancel = vi.fn();
  const opening = 'data: {"type":"message_start","message":{"usage":{"input_tokens":9}}}\n\n';
  const body = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from(opening)), cancel });
  const fetch = async () => new Response(body, { headers: { "content-type": "text/event-stream" } });
  const reader = (await cachingFetch({ fetch })(MESSAGES, post(ask({ stream: true })))).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe(opening);
  await reader.cancel();
  expect(cancel).toHaveBeenCalledOnce();
});

test("run, preview and generateStructured learn from the calls to one provider", async () => {
  const provider = anthropicProvider({ apiKey: "made-up", baseUrl: BASE_URL, fetch: new Simulator().fetch });
  const call = (n) => ({ documents: [{ text: prose("Lease") }], question: `Question ${n}?` });
  const record = vi.fn();
  for (const n of [1, 2]) await run(call(n), { provider, record });
  expect(record).toHaveBeenCalledTimes(2);
  expect((await preview(call(3), { provider })).cache.markers.at(-1).reason).toMatch(/^Reads/);

  const schema = { type: "object", properties: { term: { type: "string" } } };
  for (const n of [1, 2]) await generateStructured({ ...call(n), schema, provider });
  const { usage } = await generateStructured({ ...call(3), schema, provider });
  expect(usage.cacheReadTokens).toBeGreaterThan(2000);
});
