import { describe, expect, it } from "vitest";
import { ADMIN_KEY, PROVIDER_KEY } from "../../support/api.ts";
import { ask, markersIn, OPUS, prose, SONNET, startRoute } from "./rig.ts";

const message = (usage, fields = {}) =>
  Response.json({
    type: "message",
    content: [{ type: "text", text: "Hi." }],
    stop_reason: "end_turn",
    usage,
    ...fields,
  });

describe("keys", () => {
  it("need the messages scope, and come as x-api-key or Bearer", async () => {
    const { post, newAccount } = startRoute();
    const [old, allowed] = [await newAccount(["run", "read", "write"]), await newAccount(["messages"])];
    const refused = await post(ask(), { key: old.key });
    expect([refused.status, await refused.json()]).toMatchObject([
      403,
      { type: "error", error: { type: "permission_error", details: { error_code: "insufficient_scope" } } },
    ]);
    expect((await post(ask(), { key: allowed.key })).status).toBe(200);
    expect((await post(ask(), { key: "", headers: { authorization: `Bearer ${allowed.key}` } })).status).toBe(
      200,
    );
  });

  it("never reach the provider, nor do the caller's workspace and Preamble's headers", async () => {
    const { post, sent } = startRoute({ vars: { ANTHROPIC_WORKSPACE_ID: "wrkspc_ours" } });
    const headers = {
      "anthropic-beta": "a, b",
      "anthropic-workspace-id": "wrkspc_theirs",
      "x-ba-user-id": "u1",
      cookie: "c",
    };
    await post(ask(), {
      path: "/v1/messages?beta=true",
      headers: { ...headers, authorization: `Bearer ${ADMIN_KEY}` },
    });
    expect(sent[0].url).toMatch(/\/v1\/messages\?beta=true$/);
    expect(Object.fromEntries(sent[0].headers)).toEqual({
      authorization: `Bearer ${PROVIDER_KEY}`,
      "content-type": "application/json",
      "anthropic-version": "2026-10-21",
      "anthropic-beta": "a, b",
      "anthropic-workspace-id": "wrkspc_ours",
    });
  });
});

describe("the reply", () => {
  it.each([200, 400, 429, 529])(
    "of status %i comes back byte for byte with its headers, and is not retried",
    async (status) => {
      const text =
        '{ "content":[], "stop_reason":"end_turn","usage":{"input_tokens":1,"output_tokens":1}, "n": 1.10 }\n';
      const passed = {
        "request-id": "req_1",
        "retry-after": "3",
        "anthropic-ratelimit-tokens-remaining": "9000",
      };
      const headers = { ...passed, "anthropic-organization-id": "org", "set-cookie": "a=b" };
      const { post, sent, runOf } = startRoute({ answer: () => new Response(text, { status, headers }) });
      const response = await post(ask());
      expect([response.status, await response.text(), sent.length]).toEqual([status, text, 1]);
      expect(Object.fromEntries(response.headers)).toMatchObject(passed);
      expect([response.headers.get("anthropic-organization-id"), response.headers.get("set-cookie")]).toEqual(
        [null, null],
      );
      expect((await runOf(response)).status).toBe(status === 200 ? "succeeded" : "failed");
    },
  );

  const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
  const block = (index, content_block, delta) =>
    event("content_block_start", { index, content_block }) + event("content_block_delta", { index, delta });
  const words = { type: "text_delta", text: "Hi." };

  it.each([
    [
      "a tool's input that is not JSON, as eager streaming allows",
      block(0, { type: "tool_use", input: {} }, { type: "input_json_delta", partial_json: '{"a": oops' }),
    ],
    ["text in a new type of block", block(0, { type: "commentary" }, words)],
    ["blocks that do not start at 0", block(2, { type: "text", text: "" }, words)],
    ["a ping with no JSON", "event: ping\ndata: \n\n"],
  ])("is metered to its end after %s", async (_, middle) => {
    const text = [
      event("message_start", { message: { usage: { input_tokens: 1000, output_tokens: 1 } } }),
      middle,
      event("message_delta", { delta: { stop_reason: "tool_use" }, usage: { output_tokens: 3000 } }),
      event("message_stop"),
    ].join("");
    const answer = () => new Response(text, { headers: { "content-type": "text/event-stream" } });
    const { post, runOf } = startRoute({ answer });
    const response = await post(ask({ stream: true }));
    expect(await response.text()).toBe(text);
    expect(await runOf(response)).toMatchObject({ status: "succeeded", usageComplete: true, costUsd: 0.032 });
  });

  it("streams events that Preamble does not know, and is metered all the same", async () => {
    const text = [
      ': a comment\n\nevent: message_start\ndata: {"type":"message_start","message":{"usage":{"input_tokens":1000,"output_tokens":1}}}',
      'event: novel\r\ndata: {"type":"novel", "n": 1.10}',
      'event: content_block_start\ndata: {"type":"content_block_start","index":0,"content_block":{"type":"hologram"}}',
      'event: content_block_delta\ndata: {"type":"content_block_delta","index":0,"delta":{"type":"beam_delta"}}',
      'event: message_delta\ndata: {"type":"message_delta","delta":{"stop_reason":"pause_turn"},"usage":{"output_tokens":100}}',
      'event: message_stop\ndata: {"type":"message_stop"}\n\n',
    ].join("\n\n");
    const answer = () =>
      new Response(text, { headers: { "content-type": "text/event-stream; charset=utf-8" } });
    const { post, runOf } = startRoute({ answer });
    const response = await post(ask({ stream: true }));
    expect(await response.text()).toBe(text);
    expect(await runOf(response)).toMatchObject({
      status: "succeeded",
      stopReason: "pause_turn",
      costUsd: 0.003,
    });
  });

  it.each([
    ["close", "provider_stream_failed"],
    ["drop", "provider_stream_failed"],
    ["error", "provider_overloaded"],
    ["stall", "provider_timeout"],
  ])("stays cut after a %s, and the run has failed", async (fault, errorCode) => {
    const { post, simulator, runOf } = startRoute({ vars: { PREAMBLE_PROVIDER_IDLE_TIMEOUT_MS: "300" } });
    simulator.script({ text: prose("answer", 5), fault });
    const response = await post(ask({ stream: true }));
    const text = await response.text().catch(() => "broken");
    expect(text).toMatch({ close: /text_delta.*\n\n$/, error: /overloaded_error/ }[fault] ?? /^broken$/);
    expect(await runOf(response)).toMatchObject({ status: "failed", errorCode, usageComplete: false });
  });

  it.each([
    ["not JSON", '{"model": "x", "messages": [}', 400, "invalid_request_error"],
    ["a list", "[]", 400, "invalid_request_error"],
    ["no model", { max_tokens: 1, messages: [] }, 400, "invalid_request_error"],
    [
      "two models",
      '{"model":"a","max_tokens":1,"messages":[],"mod\\u0065l":"b"}',
      400,
      "invalid_request_error",
    ],
    ["an unknown prompt", ask({ preamble: { promptId: "none" } }), 404, "not_found_error"],
    ["a misspelt preamble", ask({ preamble: { prompt_id: "none" } }), 400, "invalid_request_error"],
    ["too many values", ask({ extra: Array(200_000).fill(0) }), 413, "request_too_large"],
  ])("to a body with %s is an error in the provider's envelope", async (_, body, status, type) => {
    const { post, sent } = startRoute();
    const response = await post(body);
    expect([response.status, response.headers.get("x-should-retry"), sent]).toEqual([status, "false", []]);
    expect(await response.json()).toMatchObject({
      type: "error",
      error: { type },
      request_id: response.headers.get("request-id"),
    });
  });
});

describe("the run", () => {
  it("is attributed by the headers, and the agent's instructions are not added", async () => {
    const { client, post, runOf, lastSent, call } = startRoute();
    const agent = await client.agents.create({ name: "Support", instructions: "Be brief." });
    const headers = {
      "preamble-agent": agent.id,
      "preamble-session": "ticket 42",
      "preamble-metadata": '{"customer": "Zo\\u00eb"}',
      "x-ba-user-id": "u1",
    };
    const run = await runOf(await post(ask(), { headers }));
    expect(run).toMatchObject({
      agentId: agent.id,
      sessionId: "ticket 42",
      userId: "u1",
      metadata: { customer: "Zoë" },
    });
    expect(lastSent()).toEqual(ask());
    expect((await call("GET", "/v1/usage?sessionId=ticket%2042")).body.totals.costUsd).toBe(run.costUsd);
    expect((await post(ask(), { headers: { "preamble-metadata": "acme" } })).status).toBe(400);
  });

  it("keeps the newest text and the answer for an account that asks, under any session name", async () => {
    const { call, post, runOf, simulator } = startRoute();
    await call("PATCH", "/v1/account", { keepText: true });
    simulator.script("Hello.");
    const run = await runOf(await post(ask(), { headers: { "preamble-session": "ticket 42" } }));
    expect(run.text).toMatchObject({ input: "Hello?", output: "Hello." });
  });

  it("costs what the provider bills, web searches included", async () => {
    const { post, simulator, runOf } = startRoute();
    simulator.respondWith(() => ({ text: "Found it.", webSearches: 3 }));
    const body = ask({
      system: prose("rules"),
      tools: [{ type: "web_search_20260318", name: "web_search", max_uses: 3 }],
    });
    const runs = [await runOf(await post(body)), await runOf(await post({ ...body, stream: true }))];
    expect(runs[0].costUsd).toBeGreaterThan(0.03);
    expect(runs[0].costUsd + runs[1].costUsd).toBeCloseTo(simulator.bill().costNano / 1e9, 9);
  });

  const pass = (type, input_tokens, output_tokens, model) => ({ type, model, input_tokens, output_tokens });
  const handover = (category) => ({
    content: [
      { type: "fallback", trigger: { category } },
      { type: "text", text: "Hi." },
    ],
  });
  const declined = [pass("message", 1e5, 0, SONNET), pass("fallback_message", 1e5, 1000, OPUS)];
  it.each([
    [
      "a compaction on demand",
      { input_tokens: 0, output_tokens: 0, iterations: [pass("compaction", 1e5, 1000)] },
      {},
      0.21,
    ],
    [
      "a compaction and a message",
      {
        input_tokens: 1000,
        output_tokens: 100,
        iterations: [pass("compaction", 1e5, 1000), pass("message", 1000, 100)],
      },
      {},
      0.213,
    ],
    [
      "an advisor at its own price",
      { iterations: [pass("message", 1000, 100), pass("advisor_message", 1000, 100, OPUS)] },
      {},
      0.009,
    ],
    ["a free refusal and its fallback", { iterations: declined }, handover("cyber"), 0.42],
    ["a charged refusal and its fallback", { iterations: declined }, handover("bio"), 0.62],
    [
      "fast mode, whose price is unknown",
      { input_tokens: 1000, output_tokens: 100, speed: "fast" },
      {},
      null,
    ],
  ])("adds up %s", async (_, usage, fields, costUsd) => {
    const { post, runOf } = startRoute({ answer: () => message(usage, fields) });
    expect(await runOf(await post(ask()))).toMatchObject({
      costUsd,
      model: usage.iterations === declined ? OPUS : SONNET,
    });
  });
});

describe("another account", () => {
  const inMessage = (block) => ({ messages: [{ role: "user", content: [block] }] });
  const file = { type: "image", source: { type: "file", file_id: "file_1" } };

  it.each([
    ["a file", inMessage(file)],
    ["a file in a tool result", inMessage({ type: "tool_result", tool_use_id: "t", content: [file] })],
    ["an upload", inMessage({ type: "container_upload", file_id: "file_1" })],
    ["a container", { container: "container_1" }],
    ["a thread", { thread: { type: "create" } }],
    ["an earlier message", { diagnostics: { previous_message_id: "msg_1" } }],
  ])("may not refer to %s, however it is spelt, and the default account may", async (_, fields) => {
    const { post, newAccount, sent } = startRoute({ answer: () => message({}) });
    const { key } = await newAccount(["messages"]);
    const escaped = JSON.stringify(ask(fields)).replace(
      /"(file_id|container|thread|previous)/,
      (_, name) => `"\\u00${name.charCodeAt(0).toString(16)}${name.slice(1)}`,
    );
    for (const path of ["/v1/messages", "/v1/messages/count_tokens"]) {
      for (const body of [ask(fields), escaped]) expect((await post(body, { key, path })).status).toBe(403);
    }
    expect(sent).toEqual([]);
    expect((await post(ask(fields))).status).toBe(200);
  });

  it("may use those words in its own data, and opt in to diagnostics", async () => {
    const { post, newAccount } = startRoute({ answer: () => message({}) });
    const body = ask({
      diagnostics: { previous_message_id: null },
      tools: [
        { name: "open", input_schema: { type: "object", properties: { file_id: { type: "string" } } } },
      ],
      messages: [
        {
          role: "assistant",
          content: [{ type: "tool_use", id: "t", name: "open", input: { file_id: "7" } }],
        },
      ],
    });
    expect((await post(body, await newAccount(["messages"]))).status).toBe(200);
  });

  it.each([{}, { "preamble-cache": "keep" }])(
    "reads nothing that others wrote, with headers %o",
    async (headers) => {
      const { create, newAccount } = startRoute();
      const tools = [{ name: "search", description: prose("tool"), input_schema: { type: "object" } }];
      const body = ask({
        tools,
        system: [{ type: "text", text: prose("rules"), cache_control: { type: "ephemeral" } }],
      });
      const [one, other] = [await newAccount(["messages"]), await newAccount(["messages"])];
      const reads = [];
      for (const { key } of [one, one, other])
        reads.push((await create(body, { key, headers })).usage.cache_read_input_tokens > 0);
      expect(reads).toEqual([false, true, false]);
    },
  );

  it.each([
    ["are kept", {}, { "preamble-cache": "keep" }],
    ["only warm the cache", { max_tokens: 0 }, {}],
  ])("shares no entry through markers on its tools that %s", async (_, fields, headers) => {
    const { create, newAccount, lastSent } = startRoute();
    const tools = ["search", "open"].map((name) => ({
      name,
      description: prose(name),
      input_schema: { type: "object" },
      cache_control: { type: "ephemeral", ttl: "1h" },
    }));
    const [one, other] = [await newAccount(["messages"]), await newAccount(["messages"])];
    const reads = [];
    for (const { key } of [one, one, other])
      reads.push(
        (await create(ask({ tools, ...fields }), { key, headers })).usage.cache_read_input_tokens > 0,
      );
    expect(reads).toEqual([false, true, false]);
    expect(markersIn(lastSent())).toEqual(["system.0 1h"]);
  });
});

describe("a fallback", () => {
  it.each([
    [false, { error: { status: 529 } }],
    [true, { error: { status: 429 } }],
    [true, { fault: "error", after: 0 }],
  ])(
    "answers in place of a failing model (stream: %s, %o), and the caller sees only that",
    async (stream, failure) => {
      const { client, post, simulator, runOf, sent } = startRoute();
      await client.agents.update("default", { fallbackModels: [OPUS] });
      simulator.script(failure, "From the fallback.");
      const response = await post(ask({ stream }));
      const text = await response.text();
      expect([text.includes(OPUS), text.includes(SONNET), text.includes("error")]).toEqual([
        true,
        false,
        false,
      ]);
      expect(sent[1].text).toBe(sent[0].text.replace(SONNET, OPUS));
      expect(await runOf(response)).toMatchObject({
        status: "succeeded",
        model: OPUS,
        costUsd: simulator.bill().costNano / 1e9,
      });
    },
  );

  it("never follows output, and when it fails too the caller gets the first model's own error", async () => {
    const { client, post, simulator, sent } = startRoute();
    await client.agents.update("default", { fallbackModels: [OPUS] });
    simulator.script({ text: prose("answer", 5), fault: "error" });
    expect(await (await post(ask({ stream: true }))).text()).toMatch(/text_delta.*overloaded_error/s);
    expect(sent).toHaveLength(1);

    simulator.script({ error: { status: 529, message: "First" } }, { error: { status: 400 } });
    const response = await post(ask());
    expect([response.status, (await response.json()).error.message]).toEqual([529, "First"]);
  });
});

it("lists the provider's models for its SDKs, and the catalog for Preamble's client", async () => {
  const { call } = startRoute();
  const headers = { "anthropic-version": "2026-10-21" };
  expect((await call("GET", "/v1/models?limit=5", undefined, { headers })).body.data[0]).toMatchObject({
    type: "model",
  });
  expect((await call("GET", `/v1/models/${OPUS}`, undefined, { headers })).body.max_tokens).toBe(128_000);
  expect((await call("GET", "/v1/models")).body.defaultModel).toBe(SONNET);
  expect((await call("GET", "/v1/files", undefined, { headers })).body.error.type).toBe("not_found_error");
});
