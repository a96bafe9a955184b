import Anthropic from "@anthropic-ai/sdk";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { Gate } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { BASE, rig, textIn, user } from "./rig.ts";

test("plays the queue in order, then the standing responder, and a refused request takes no step", async () => {
  const { create, simulator } = rig();
  simulator.script("first", { json: { a: null } }, (request) => request.model);
  simulator.respondWith(async ({ messages }) =>
    messages[0].content[0].text === "Hi" ? "standing" : undefined,
  );
  await expect(create({ top_p: 1 })).rejects.toThrow("top_p");
  const texts = [];
  for (const text of ["Hi", "Hi", "Hi", "Hi", "Bye"])
    texts.push(textIn(await create({ messages: [user(text)] })));
  expect(texts).toEqual([
    "first",
    '{"a":null}',
    BASE.model,
    "standing",
    "This is a simulated answer to: Bye",
  ]);

  simulator.reset();
  expect([simulator.requests, simulator.bill().costNano]).toEqual([[], 0]);
  expect(textIn(await create())).toBe("This is a simulated answer to: Hi");
});

test.each([
  [
    { text: "", stopReason: "schema_enforcement_failed" },
    {},
    { stop_reason: "schema_enforcement_failed", stop_details: null },
  ],
  [
    { refusal: { category: "cyber" } },
    {},
    { content: [], stop_reason: "refusal", stop_details: { category: "cyber" } },
  ],
  [
    { text: "a. END b" },
    { stop_sequences: ["b", "END"] },
    { stop_sequence: "END", content: [{}, { text: "a. " }] },
  ],
  [
    { text: "ab😀cd", thinkingTokens: 0 },
    { max_tokens: 3 },
    { stop_reason: "max_tokens", content: [{ text: "ab" }] },
  ],
  [{ text: "ab", thinkingTokens: 5000 }, {}, { stop_reason: "max_tokens", content: [{ type: "thinking" }] }],
  [
    { toolCalls: [{ name: "f", input: { é: [1, "😀"] } }] },
    {},
    { stop_reason: "tool_use", content: [{}, { input: { é: [1, "😀"] } }] },
  ],
])("%j comes out the same, streamed or whole", async (step, changes, expected) => {
  const { create, client, simulator } = rig();
  simulator.script(step, step);
  const whole = await create(changes);
  const streamed = await client.messages.stream({ ...BASE, ...changes }).finalMessage();
  expect(whole).toMatchObject(expected);
  expect(streamed).toMatchObject({ ...expected, usage: whole.usage });
});

test("frames a stream with a ping, a signature and the asked number of deltas", async () => {
  const { create, simulator } = rig();
  simulator.script({ text: "😀😀😀", deltas: 3, delayMs: 1 });
  const body = await (await create({ stream: true }).asResponse()).text();
  expect(body).toMatch(/^(event: (\w+)\ndata: \{"type":"\2".*\}\n\n)+$/);
  expect(body.match(/event: ping|signature_delta|"text":"[^"]+"/g)).toEqual([
    "event: ping",
    "signature_delta",
    ...Array(3).fill('"text":"😀"'),
  ]);
});

test("an HTTP error carries its code and retry-after, and costs nothing", async () => {
  const { create, simulator } = rig();
  simulator.script({ error: { status: 429, errorCode: "ramp_limit_exceeded", retryAfter: 7 } });
  const error = await create({ stream: true }).catch((thrown) => thrown);
  expect(error).toMatchObject({ status: 429, type: "rate_limit_error", errorCode: "ramp_limit_exceeded" });
  expect(error.headers.get("retry-after")).toBe("7");
  expect(simulator.bill().calls).toBe(0);
});

const { simulator, client: inProcess } = rig();
const server = await serveSimulator(simulator);
afterAll(() => server.close());

describe.each([
  ["in process", inProcess],
  ["over HTTP", new Anthropic({ apiKey: "key", baseURL: server.url, maxRetries: 0 })],
])("faults %s", (_, client) => {
  beforeEach(() => simulator.reset());
  const answer = { text: "abcd", deltas: 4, after: 2 };

  async function listen(onText = (_text, _stream) => {}) {
    const heard = { text: "", last: "", error: undefined };
    try {
      const stream = await client.messages.create({ ...BASE, stream: true });
      for await (const event of stream) {
        heard.last = event.type;
        heard.text += event.delta?.text ?? "";
        onText(heard.text, stream);
      }
    } catch (error) {
      heard.error = error;
    }
    await simulator.idle();
    return heard;
  }

  test.each([
    ["error", expect.objectContaining({ status: undefined, type: "overloaded_error" })],
    ["close", undefined],
    ["drop", expect.any(Error)],
  ])("%s ends the stream early, billed for what it had reported", async (fault, error) => {
    simulator.script({ ...answer, fault });
    expect(await listen()).toEqual({ text: "ab", last: "content_block_delta", error });
    expect(simulator.bill()).toMatchObject({ inputTokens: 8, outputTokens: 1, costNano: 26_000 });
    expect(simulator.cancelled).toBe(0);
  });

  test("a stall lasts until the caller hangs up, which is recorded", async () => {
    simulator.script({ ...answer, fault: "stall" });
    const heard = await listen((text, stream) => text === "ab" && stream.controller.abort());
    expect([heard.text, simulator.cancelled, simulator.bill().outputTokens]).toEqual(["ab", 1, 1]);
  });

  test("a gate holds the rest of the answer until it is opened", async () => {
    const gate = new Gate();
    simulator.script({ ...answer, gate, thinkingTokens: 0 });
    const heard = listen();
    await gate.reached;
    expect(simulator.bill().outputTokens).toBe(1);
    gate.open();
    expect(await heard).toEqual({ text: "abcd", last: "message_stop", error: undefined });
    expect([simulator.bill().outputTokens, simulator.cancelled]).toEqual([4, 0]);
  });

  test("a caller that leaves before any response is not billed", async () => {
    const [gate, caller] = [new Gate(), new AbortController()];
    simulator.script({ gate, after: "request" });
    const reply = client.messages.create({ ...BASE, stream: true }, { signal: caller.signal });
    await gate.reached;
    caller.abort();
    await expect(reply).rejects.toBeInstanceOf(Anthropic.APIUserAbortError);
    await simulator.idle();
    expect([simulator.cancelled, simulator.bill().calls]).toEqual([1, 0]);
  });

  test("a drop before any response is a connection error", async () => {
    simulator.script({ fault: "drop", after: "request" });
    expect((await listen()).error).toBeInstanceOf(Anthropic.APIConnectionError);
  });
});
