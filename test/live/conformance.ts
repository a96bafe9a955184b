import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";

const model = "claude-sonnet-5-6";
const question = { role: "user", content: "Reply with the word yes." };
const base = { model, max_tokens: 1024, output_config: { effort: "low" }, messages: [question] };

const marked = (text, ttl = "5m") => ({ type: "text", text, cache_control: { type: "ephemeral", ttl } });
const closed = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const format = (schema) => ({ output_config: { effort: "low", format: { type: "json_schema", schema } } });
const saying = (content) => ({ messages: [{ role: "user", content }] });

/** Over the cache minimum, and new each time, so that an earlier run cannot have cached it. */
const freshPrefix = () => `Run ${randomUUID()}. ${"Keep every answer short and plain. ".repeat(150)}`;

const REFUSED = {
  "a sampling field": { temperature: 1 },
  "an unknown field": { cache_key: "a" },
  "a fifth marker": { system: ["a", "b", "c", "d", "e"].map((text) => marked(text)) },
  "a 1h marker after a 5m one": { system: [marked("a"), marked("b", "1h")] },
  "an empty text block": saying([{ type: "text", text: "" }]),
  "a text block of white space": saying([{ type: "text", text: " \n" }]),
  "half an emoji": saying("cut \ud83d"),
  "no messages": { messages: [] },
  "a prefilled answer": { messages: [question, { role: "assistant", content: "{" }] },
  "max_tokens over the model's cap": { max_tokens: 128_001, stream: true },
  "effort on Haiku 4.5": { model: "claude-haiku-4-5" },
  "thinking turned off on 5.6": { thinking: { type: "disabled" } },
  "a tool result that answers nothing": saying([
    { type: "tool_result", tool_use_id: "toolu_1", content: "4" },
  ]),
  "a schema with an open object": format({ type: "object", properties: { a: { type: "string" } } }),
  "a schema with a bound": format(closed({ a: { type: "integer", minimum: 1 } })),
  "a recursive schema": format(closed({ children: { type: "array", items: { $ref: "#" } } })),
  "a warm-up with an output format": { max_tokens: 0, ...format(closed({ a: { type: "string" } })) },
};

/** What the simulator and the real API must both do. Nothing here depends on what the model chooses to say. */
export function conformance(connect) {
  const create = (changes) => connect().messages.create({ ...base, ...changes });

  test.each(Object.entries(REFUSED))("refuses %s", async (_, changes) => {
    await expect(create(changes)).rejects.toMatchObject({ status: 400, type: "invalid_request_error" });
  });

  test("does not know a made-up model", async () => {
    await expect(create({ model: "claude-none-0" })).rejects.toMatchObject({ status: 404 });
  });

  test("gives its own count of a prompt that is over the window", async () => {
    const long = { model: "claude-haiku-4-5", output_config: undefined, ...saying("a b ".repeat(250_000)) };
    await expect(create(long)).rejects.toThrow(/prompt is too long: \d+ tokens > 200000 maximum/);
  });

  test("streams a start, whole blocks, the stop reason and a stop", async () => {
    const events = [];
    for await (const event of await create({ stream: true })) events.push(event);
    expect(events.map((event) => event.type).join(" ")).toMatch(
      /^message_start (content_block_start (content_block_delta )*content_block_stop )+(message_delta )+message_stop$/,
    );
    expect(events[0].message).toMatchObject({ content: [], stop_reason: null });
    expect(events[0].message.usage.cache_creation).toMatchObject({ ephemeral_5m_input_tokens: 0 });
    expect(events.at(-2).delta.stop_reason).toBe("end_turn");
    expect(events.at(-2).usage.output_tokens).toBeGreaterThan(0);
  });

  test("stops at max_tokens", async () => {
    const reply = await create({ max_tokens: 5, ...saying("Write three paragraphs about rivers.") });
    expect(reply.stop_reason).toBe("max_tokens");
    expect(reply.usage.output_tokens).toBeLessThanOrEqual(5);
  });

  test("writes a marked prefix once and reads it under another question", async () => {
    const system = [marked(freshPrefix())];
    const first = await create({ system });
    const second = await create({ system, ...saying("Reply with the word no.") });
    expect(first.usage.cache_read_input_tokens).toBe(0);
    expect(first.usage.cache_creation.ephemeral_5m_input_tokens).toBeGreaterThan(512);
    expect(second.usage.cache_read_input_tokens).toBe(first.usage.cache_creation_input_tokens);
    expect(second.usage.cache_creation_input_tokens).toBe(0);
  });

  test("splits a write between the two lifetimes", async () => {
    const { usage } = await create({ system: [marked(freshPrefix(), "1h"), marked(freshPrefix())] });
    const { ephemeral_1h_input_tokens: hour, ephemeral_5m_input_tokens: minutes } = usage.cache_creation;
    expect(Math.min(hour, minutes)).toBeGreaterThan(512);
    expect(hour + minutes).toBe(usage.cache_creation_input_tokens);
  });

  test("caches nothing below the minimum", async () => {
    const { usage } = await create({ system: [marked("Be brief.")] });
    expect(usage).toMatchObject({ cache_creation_input_tokens: 0, cache_read_input_tokens: 0 });
  });

  test("never reads stable text that sits behind a changing marked block", async () => {
    const stable = { type: "text", text: freshPrefix() };
    await create({ system: [stable, marked("Today is Monday.")] });
    const { usage } = await create({ system: [stable, marked("Today is Tuesday.")] });
    expect(usage.cache_read_input_tokens).toBe(0);
  });

  test("warms the cache with max_tokens 0", async () => {
    const system = [marked(freshPrefix())];
    const warm = await create({ system, max_tokens: 0 });
    expect(warm).toMatchObject({ content: [], stop_reason: "max_tokens", usage: { output_tokens: 0 } });
    expect((await create({ system })).usage.cache_read_input_tokens).toBeGreaterThan(512);
  });

  test("counts a prompt to within 5% of what it bills", async () => {
    const system = freshPrefix();
    const { max_tokens: _, ...countable } = { ...base, system };
    const counted = await connect().messages.countTokens(countable);
    const { usage } = await create({ system });
    expect(Math.abs(counted.input_tokens / usage.input_tokens - 1)).toBeLessThan(0.05);
  });

  test("answers an output format with JSON of that shape", async () => {
    const reply = await create(
      format(closed({ word: { enum: ["yes", "no"] }, letters: { type: "integer" } })),
    );
    const value = JSON.parse(reply.content.find((block) => block.type === "text").text);
    expect(value).toEqual({ word: expect.stringMatching(/^(yes|no)$/), letters: expect.any(Number) });
  });

  test("takes a tool call back untouched, and refuses its thinking after the system text changes", async (context) => {
    const tools = [
      { name: "lookup", description: "Looks a number up.", input_schema: closed({ n: { type: "integer" } }) },
    ];
    const ask = { role: "user", content: "Work out the 12th prime, then call lookup with it." };
    const settings = { tools, system: "Think first.", max_tokens: 4096, output_config: { effort: "high" } };
    const call = await create({ ...settings, messages: [ask] });
    expect(call.stop_reason).toBe("tool_use");

    const result = { type: "tool_result", tool_use_id: call.content.at(-1).id, content: "found" };
    const messages = [ask, { role: "assistant", content: call.content }, { role: "user", content: [result] }];
    expect((await create({ ...settings, messages })).stop_reason).toBe("end_turn");

    context.skip(call.content[0].type !== "thinking", "the model chose not to think");
    await expect(create({ ...settings, system: "Think twice.", messages })).rejects.toThrow(
      /bound to a different conversation/,
    );
  });

  test("accepts a batch and lets it be cancelled", async () => {
    const { batches } = connect().messages;
    const batch = await batches.create({ requests: [{ custom_id: "only", params: base }] });
    expect(batch).toMatchObject({ processing_status: "in_progress", results_url: null });
    expect((await batches.cancel(batch.id)).cancel_initiated_at).toEqual(expect.any(String));
  });
}
