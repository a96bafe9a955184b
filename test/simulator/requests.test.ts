import { describe, expect, test } from "vitest";
import { assistant, BASE, block, closed, format, rig, user } from "./rig.ts";

const tool = (name, extra = {}) => ({ name, input_schema: closed({}), ...extra });
const call = (id) => ({ type: "tool_use", id, name: "f", input: {} });
const result = (id) => ({ type: "tool_result", tool_use_id: id, content: "ok" });
const many = (count, schema) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, schema]));
const field = (schema) => format(closed({ a: schema }));
const turns = (...messages) => ({ messages });
const ephemeral = { type: "ephemeral" };
const document = { type: "document", source: { type: "text", media_type: "text/plain", data: "d" } };
const nullable = { type: ["string", "null"] };

describe("headers and bodies", () => {
  const good = { "x-api-key": "secret", "anthropic-version": "2026-10-21" };
  const post = (headers, body = JSON.stringify(BASE), path = "/v1/messages") =>
    rig({ apiKey: "secret" }).simulator.fetch(
      new Request(`http://localhost${path}`, { method: "POST", headers, body }),
    );

  test.each([
    [200, "x-api-key", good],
    [200, "a bearer key", { authorization: "Bearer secret", "anthropic-version": "2023-06-01" }],
    [401, "no key", { "anthropic-version": "2026-10-21" }],
    [401, "another key", { ...good, "x-api-key": "guess" }],
    [400, "no version", { "x-api-key": "secret" }],
    [400, "an unknown version", { ...good, "anthropic-version": "2020-01-01" }],
  ])("answers %i to %s, with a request id", async (status, _, headers) => {
    const response = await post(headers);
    expect(response.status).toBe(status);
    expect(response.headers.get("request-id")).toMatch(/^req_/);
  });

  test("refuses broken JSON, an oversized body and an unknown route", async () => {
    expect(await (await post(good, "{")).json()).toMatchObject({
      type: "error",
      error: { type: "invalid_request_error" },
    });
    expect((await post(good, " ".repeat(32_000_001))).status).toBe(413);
    expect((await post(good, "{}", "/v1/complete")).status).toBe(404);
  });

  test("the old version takes a temperature on old models only", async () => {
    const old = { ...good, "anthropic-version": "2023-06-01" };
    const body = (model) => JSON.stringify({ ...BASE, model, temperature: 0 });
    expect((await post(old, body("claude-sonnet-4-6"))).status).toBe(200);
    expect((await post(old, body("claude-opus-4-7"))).status).toBe(400);
  });
});

test.each([
  ["system.0.label: Extra inputs", { system: [{ ...block("a", 1), label: "x" }] }],
  ["top_k", { model: "claude-haiku-4-5", top_k: 5 }],
  ["no low surrogate", { tools: [tool("f", { description: "\udc00" })] }],
  ["non-empty content", turns(user([]))],
  ["64001 > 64000", { model: "claude-haiku-4-5", max_tokens: 64_001 }],
  ["thinking.type", { thinking: { type: "enabled", budget_tokens: 1024 }, max_tokens: 2000 }],
  ["thinking.type", { model: "claude-haiku-4-5", thinking: { type: "adaptive" } }],
  [
    "thinking.type",
    { model: "claude-opus-5", thinking: { type: "disabled" }, output_config: { effort: "max" } },
  ],
  ["budget_tokens", { model: "claude-haiku-4-5", thinking: { type: "enabled", budget_tokens: 1024 } }],
  ["tool_choice", { tools: [tool("f")], tool_choice: { type: "any" } }],
  ["must be unique", { tools: [tool("f"), tool("f")] }],
  ["tools.0.name", { tools: [tool("has space")] }],
  ["max_tokens: 0", { max_tokens: 0, stream: true }],
  ["trailing whitespace", { model: "claude-haiku-4-5", ...turns(user("a"), assistant("b ")) }],
  ["without `tool_result`", turns(user("a"), assistant([call("t")]), user("b"))],
  ["without `tool_result`", turns(user("a"), assistant([call("t")]), user([block("b", 1), result("t")]))],
  ["without `tool_result`", turns(user("a"), assistant([call("t"), call("u")]), user([result("t")]))],
  ["unexpected `tool_use_id`", turns(user("a"), assistant([call("t")]), user([result("t"), result("t")]))],
  ["ids must be unique", turns(user("a"), assistant([call("t"), call("t")]), user([result("t")]))],
  ["not permitted in assistant", turns(user("a"), assistant([document]), user("b"))],
  ["must follow a user turn", turns({ role: "system", content: "a" }, user("b"))],
  [
    "not supported on this model",
    { model: "claude-sonnet-5", ...turns(user("a"), { role: "system", content: "b" }) },
  ],
  ["Citations", { ...field(nullable), ...turns(user([{ ...document, citations: { enabled: true } }])) }],
  ["Found 5", { cache_control: ephemeral, system: [..."abcd"].map((letter) => block(letter, 1, "5m")) }],
  ["ttl differs", { cache_control: ephemeral, ...turns(user([block("a", 1, "1h")])) }],
  ["ttl='1h'", { tools: [tool("f", { cache_control: ephemeral })], system: [block("a", 1, "1h")] }],
  ["'oneOf'", field({ oneOf: [{ type: "string" }] })],
  ["'maxLength'", field({ type: "string", maxLength: 3 })],
  ["'nullable'", field({ type: "string", nullable: true })],
  ["'minItems'", field({ type: "array", items: { type: "string" }, minItems: 2 })],
  ["format 'regex'", field({ type: "string", format: "regex" })],
  ["'pattern'", field({ type: "string", pattern: "^(?!a)" })],
  ["'pattern'", field({ type: "string", pattern: "(a)\\1" })],
  ["'pattern'", field({ type: "string", pattern: "a{1,5000}" })],
  ["'enum'", field({ enum: [{}] })],
  ["next to 'type'", field({ type: "string", anyOf: [{ const: "a" }] })],
  ["conflict", field({ allOf: [{ type: "string" }, { type: "integer" }] })],
  ["external", field({ $ref: "other.json" })],
  ["must have a type", field({})],
  ["additionalProperties", field({ type: "object", additionalProperties: { type: "string" } })],
  ["union types (17)", format(closed(many(17, nullable)))],
  ["optional parameters (25)", format(closed(many(25, { type: "string" }), []))],
  [
    "union types (17)",
    { ...field(nullable), tools: [tool("f", { strict: true, input_schema: closed(many(16, nullable)) })] },
  ],
  ["strict tools (21)", { tools: Object.keys(many(21, 0)).map((name) => tool(name, { strict: true })) }],
])("refuses with %s, and charges nothing (%#)", async (message, changes) => {
  const { create, simulator } = rig();
  await expect(create(changes)).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(message),
  });
  expect(simulator.bill().calls).toBe(0);
});

test.each([
  ["a whole emoji, and the text of an escape", turns(user("😀 \\ud83d"))],
  ["two user messages in a row", turns(user("a"), user("b"))],
  [
    "results in another order, then text",
    turns(user("a"), assistant([call("t"), call("u")]), user([result("u"), result("t")]), user("b")),
  ],
  ["a prefill on Haiku 4.5", { model: "claude-haiku-4-5", ...turns(user("a"), assistant("b")) }],
  ["a system message after a user turn", turns(user("a"), { role: "system", content: "b" })],
  ["16 unions", format(closed(many(16, nullable)))],
  ["24 optional properties", format(closed(many(24, { type: "string" }), []))],
  ["properties named like keywords", format(closed({ minimum: nullable, not: nullable }))],
  ["an escaped bracket in a pattern", field({ type: "string", pattern: "^\\(?=[\\b]\\d{2,4}$" })],
  [
    "an unknown keyword before 5.6",
    { model: "claude-sonnet-5-5", ...field({ type: "string", nullable: true }) },
  ],
  [
    "bounds in a tool that is not strict",
    { tools: [tool("f", { input_schema: closed({ a: { minimum: 1 } }) })] },
  ],
])("accepts %s", async (_, changes) => {
  expect((await rig().create(changes)).stop_reason).toBe("end_turn");
});

test("takes a prompt that fills the window, and stops when the answer reaches its end", async () => {
  const { create } = rig();
  const sized = (tokens) => create({ model: "claude-haiku-4-5", ...turns(user("a".repeat(tokens - 6))) });
  await expect(sized(200_001)).rejects.toThrow("prompt is too long: 200001 tokens > 200000 maximum");
  expect(await sized(199_990)).toMatchObject({
    stop_reason: "model_context_window_exceeded",
    usage: { output_tokens: 10 },
  });
});
