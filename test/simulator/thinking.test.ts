import { expect, test } from "vitest";
import { assistant, closed, rig, textIn, user } from "./rig.ts";

const tools = [{ name: "get_weather", input_schema: closed({ city: { type: "string" } }) }];
const withoutThinking = (message) => assistant(message.content.filter((part) => part.type !== "thinking"));

/** Three finished exchanges, each answer with its thinking block, and a fourth question. */
async function chat(create, changes = {}) {
  const messages = [user("one")];
  for (const next of ["two", "three", "four"]) {
    messages.push(assistant((await create({ ...changes, messages })).content), user(next));
  }
  return messages;
}

async function openLoop(create) {
  const ask = user("Use get_weather for Oslo.");
  const call = await create({ tools, messages: [ask] });
  const result = user([{ type: "tool_result", tool_use_id: call.content[1].id, content: "Sleet" }]);
  return { ask, call: assistant(call.content), result };
}

test("calls a tool that the user names, then answers from its result", async () => {
  const { create } = rig();
  const { ask, call, result } = await openLoop(create);
  expect(call.content[1]).toMatchObject({
    type: "tool_use",
    name: "get_weather",
    input: { city: expect.any(String) },
  });
  expect(textIn(await create({ tools, messages: [ask, call, result] }))).toContain(
    "The tool returned: Sleet",
  );
  expect((await create({ tools })).stop_reason).toBe("end_turn");
});

test("thinking must come back while the loop is open, and may go once it has closed", async () => {
  const { create } = rig();
  const { ask, call, result } = await openLoop(create);
  const stripped = [ask, withoutThinking(call), result];
  await expect(create({ tools, messages: stripped })).rejects.toThrow(
    "messages.1.content.0: Expected `thinking`",
  );
  expect((await create({ tools, messages: [...stripped, assistant("Sleet."), user("Thanks")] })).type).toBe(
    "message",
  );
});

test("refuses a block whose text or signature was altered, on any model", async () => {
  const { create } = rig();
  const model = "claude-sonnet-5";
  const [thinking, text] = (await create({ model })).content;
  for (const change of [{ thinking: "edited" }, { signature: `9${thinking.signature}` }]) {
    const messages = [user("Hi"), assistant([{ ...thinking, ...change }, text]), user("More")];
    await expect(create({ model, messages })).rejects.toThrow("Invalid `signature`");
  }
});

test("refuses thinking after a change to tools, system or an earlier message", async () => {
  const { create } = rig();
  const messages = await chat(create);
  for (const change of [
    { tools },
    { system: "New." },
    { messages: messages.with(0, user("uno")) },
    { messages: messages.slice(2) },
  ]) {
    await expect(create({ messages, ...change })).rejects.toThrow(
      /messages\.1\.content\.0: .*bound to a different conversation/,
    );
  }
});

test("markers, effort and the model are no part of the binding", async () => {
  const { create } = rig();
  const marked = user([{ type: "text", text: "one", cache_control: { type: "ephemeral" } }]);
  const messages = (await chat(create)).with(0, marked);
  expect((await create({ messages, model: "claude-opus-5-6", output_config: { effort: "low" } })).type).toBe(
    "message",
  );
});

test("the oldest, the newest or all blocks may be left out, but not one in the middle", async () => {
  const { create } = rig();
  const messages = await chat(create);
  const omit = (...at) =>
    create({
      messages: messages.map((message, index) => (at.includes(index) ? withoutThinking(message) : message)),
    });
  for (const at of [[1], [5], [1, 3, 5]]) expect((await omit(...at)).type).toBe("message");
  await expect(omit(3)).rejects.toThrow("messages.5.content.0");
});

test("restoring a block invalidates the one made in its absence", async () => {
  const { create } = rig();
  const first = assistant((await create()).content);
  const second = assistant(
    (await create({ messages: [user("Hi"), withoutThinking(first), user("two")] })).content,
  );
  await expect(create({ messages: [user("Hi"), first, user("two"), second, user("three")] })).rejects.toThrow(
    "messages.3.content.0",
  );
});

test.each([
  ["claude-sonnet-5", true, 200],
  ["claude-sonnet-5-5", false, 200],
  ["claude-sonnet-5-5", true, 400],
  ["claude-sonnet-5-6", false, 400],
])("%s with newAccount %s answers %i to an edited prefix", async (model, newAccount, status) => {
  const { create } = rig({ newAccount });
  const messages = await chat(create, { model });
  expect(
    await create({ model, messages, system: "New." }).then(
      () => 200,
      (error) => error.status,
    ),
  ).toBe(status);
});

test("a returned block is billed as input, though its text is empty", async () => {
  const { create, simulator } = rig();
  simulator.script({ text: "Hello", thinkingTokens: 300 });
  const reply = await create();
  expect(reply.content[0].thinking).toBe("");
  expect(reply.usage).toMatchObject({ output_tokens: 305, output_tokens_details: { thinking_tokens: 300 } });
  const input = async (answer) =>
    (await create({ messages: [user("Hi"), answer, user("More")] })).usage.input_tokens;
  expect((await input(assistant(reply.content))) - (await input(withoutThinking(reply)))).toBe(300);
});

test("drops another model's thinking, unbilled and with no error", async () => {
  const { create } = rig();
  const messages = await chat(create);
  const bare = messages.map((message) => (message.role === "user" ? message : withoutThinking(message)));
  const billed = async (model, sent) => (await create({ model, messages: sent })).usage.input_tokens;
  expect(await billed("claude-opus-5-6", messages)).toBe(await billed("claude-opus-5-6", bare));
  expect(await billed("claude-sonnet-5-6", messages)).toBe(
    (await billed("claude-sonnet-5-6", bare)) + 3 * 16,
  );
});
