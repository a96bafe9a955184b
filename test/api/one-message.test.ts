import { expect, test } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { ask, startRoute } from "./messages/rig.ts";

const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

function start(vars = {}) {
  const simulator = new Simulator();
  const server = startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { simulator, vars });
  return {
    ...server,
    generate: (body = {}, accept = "application/json") =>
      server.send(
        "POST",
        "/v1/agents/default/generation",
        { prompt: "Hello?", ...body },
        { headers: { accept } },
      ),
    streamed: () => simulator.requests.map(({ stream }) => stream === true),
    async lastRun() {
      await server.idle();
      return (await server.client.runs.list()).data[0];
    },
  };
}

test.each([
  ["a JSON reply of the default size", false, {}],
  ["a JSON reply at the SDK's limit", false, { maxTokens: 21_333 }],
  ["a JSON reply past that limit", true, { maxTokens: 21_334 }],
  ["streamed text", true, {}, "text/plain"],
  ["an object, which is held back", false, { output: { type: "object", schema } }, "text/event-stream"],
  [
    "a call that writes a long new document to the cache",
    true,
    { documents: [{ text: "Clause 12. ".repeat(4000) }] },
  ],
])("for %s, the provider is asked to stream: %s", async (_, streams, body, accept) => {
  const { generate, streamed, lastRun, simulator } = start();
  const response = await generate(body, accept);
  await response.text();
  expect([response.status, streamed()]).toEqual([200, [streams]]);
  expect(await lastRun()).toMatchObject({ status: "succeeded", costUsd: simulator.bill().costNano / 1e9 });
});

test.each([
  ["a dropped connection", { fault: "drop" }, "provider_stream_failed"],
  ["half a body", { fault: "close" }, "provider_stream_failed"],
  ["silence until the deadline", { fault: "stall" }, "provider_timeout"],
])("after %s the call is not sent again, to any model, and is estimated", async (_, reply, code) => {
  const { client, generate, streamed, lastRun, simulator } = start({
    PREAMBLE_PROVIDER_REPLY_TIMEOUT_MS: "300",
  });
  await client.agents.update("default", { fallbackModels: ["claude-haiku-4-5"] });
  simulator.script(reply);
  const { error } = await (await generate()).json();
  expect([error.code, streamed()]).toEqual([code, [false]]);
  const run = await lastRun();
  expect(run).toMatchObject({ status: "failed", usageComplete: false });
  expect(run.unreportedCostUsd).toBeGreaterThan(0.002);
});

test.each([504, 520, 524])("a gateway's %i is not taken for a refusal, on either route", async (status) => {
  const { client, call, post, runOf, sent } = startRoute({
    answer: () => new Response("<html>No answer</html>", { status }),
  });
  await client.agents.update("default", { fallbackModels: ["claude-haiku-4-5"] });
  const { body } = await call("POST", "/v1/agents/default/generation", { prompt: "Hello?" });
  expect([body.error.code, sent.length]).toEqual(["provider_stream_failed", 1]);
  expect(body.error.details.unreportedCostUsd).toBeGreaterThan(0.002);

  const response = await post(ask());
  expect([response.status, await response.text(), sent.length]).toEqual([
    status,
    "<html>No answer</html>",
    2,
  ]);
  expect((await runOf(response)).unreportedCostUsd).toBeGreaterThan(0.002);
});

test("a refusal with a status is retried, and nothing is estimated for it", async () => {
  const { generate, streamed, lastRun, simulator } = start({ PREAMBLE_PROVIDER_MAX_WAIT_MS: "0" });
  simulator.script({ error: { status: 529 } }, "Hello.");
  expect([(await (await generate()).json()).text, streamed()]).toEqual(["Hello.", [false, false]]);
  expect(await lastRun()).toMatchObject({ usageComplete: true, firstTokenMs: null });
});

test("a tool call that maxTokens cut short is not handed over", async () => {
  const { client, generate, simulator } = start();
  const tools = [{ name: "pay", inputSchema: { type: "object", properties: {} } }];
  await client.prompts.create({ name: "pay", template: "Pay the invoice.", tools });
  simulator.script({ text: "Paying.", toolCalls: [{ name: "pay" }], stopReason: "max_tokens" });
  const result = await (await generate({ prompt: undefined, promptId: "pay", maxTokens: 500 })).json();
  expect([result.text, result.toolCalls]).toEqual(["Paying.", undefined]);
});
