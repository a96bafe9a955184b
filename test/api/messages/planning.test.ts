import { expect, it } from "vitest";
import { ask, markersIn, prose, startRoute } from "./rig.ts";

const marker = { type: "ephemeral" };
const text = (words, fields = {}) => ({ type: "text", text: words, ...fields });
const user = (...content) => ({ role: "user", content });
const anything = () => Response.json({ content: [], stop_reason: "end_turn", usage: {} });

it("a conversation with no markers reads all of the turn before from the cache", async () => {
  const { create } = startRoute();
  const messages = [];
  let before = 0;
  for (let turn = 0; turn < 6; turn++) {
    messages.push({ role: "user", content: prose(`question ${turn}`, 20) });
    const { content, usage } = await create(ask({ system: prose("rules"), messages }));
    messages.push({ role: "assistant", content });
    expect(usage.cache_read_input_tokens).toBe(before);
    before += usage.cache_creation_input_tokens;
  }
  expect(before).toBeGreaterThan(3000);
});

it.each([
  [
    "a fixed system block ahead of a changing one",
    (n) => ({ system: [text(prose("rules")), text(`Call ${n}.`)] }),
  ],
  [
    "a document ahead of a changing question",
    (n) => ({ messages: [user(text(prose("lease")), text(`Question ${n}?`))] }),
  ],
  [
    "fixed example turns ahead of a changing question",
    (n) => ({
      messages: [
        user(text(prose("example"))),
        { role: "assistant", content: "Yes." },
        user(text(`Question ${n}?`)),
      ],
    }),
  ],
])("%s is read, although the caller marks only the end", async (_, fields) => {
  const { create } = startRoute();
  const usages = [];
  for (let n = 0; n < 4; n++) usages.push((await create(ask({ ...fields(n), cache_control: marker }))).usage);
  expect(usages.slice(1).map((usage) => usage.cache_read_input_tokens > 1000)).toEqual([true, true, true]);
});

it("a caller's marker is a hint, even in the middle of many blocks", async () => {
  const { create } = startRoute();
  const body = (n) => {
    const blocks = Array.from({ length: 14 }, (_, at) =>
      text(prose(at <= 7 ? `fixed ${at}` : `call ${n} ${at}`, 40)),
    );
    blocks[7].cache_control = marker;
    return ask({ messages: [user(...blocks)] });
  };
  await create(body(0));
  expect((await create(body(1))).usage.cache_read_input_tokens).toBeGreaterThan(8 * 500);
});

it.each([
  ["Preamble-Cache: keep", {}, { "preamble-cache": "keep" }],
  ["a call that only warms the cache", { max_tokens: 0 }, {}],
  ["a marker in an unknown place", { novel: [{ cache_control: marker }] }, {}],
  ["a body that cannot be planned", { messages: Array(10_001).fill(user(text("Hi"))) }, {}],
])("with %s the body is sent as it came", async (_, fields, headers) => {
  const { post, sent } = startRoute({ answer: anything });
  const body = JSON.stringify(
    ask({
      system: [text(prose("rules")), text("Hi", { cache_control: { ...marker, ttl: "1h" } })],
      ...fields,
    }),
  );
  await post(body, { headers });
  expect(sent[0].text).toBe(body);
});

it("a body that cannot be planned still gets the account's tag and its guards", async () => {
  const { post, newAccount, lastSent } = startRoute({ answer: anything });
  const account = await newAccount(["messages"]);
  const body = ask({ messages: Array(10_001).fill(user(text("Hi"))) });
  expect((await post({ ...body, container: "c" }, account)).status).toBe(403);
  await post(body, account);
  expect(lastSent().system).toHaveLength(1);
});

it("planning goes on past unknown blocks, and marks nothing that the provider would refuse", async () => {
  const { post, lastSent } = startRoute({ answer: anything });
  const tools = [
    { name: "later", description: prose("tool"), input_schema: { type: "object" }, defer_loading: true },
  ];
  const answer = {
    role: "assistant",
    content: [{ type: "thinking", thinking: prose("hm"), signature: "s" }],
  };
  const messages = [
    user({ type: "hologram" }),
    answer,
    user(text(prose("lease")), text(""), { type: "hologram" }),
  ];
  await post(ask({ tools, messages, novel: true }));
  expect(markersIn(lastSent())).toEqual(["messages.2.content.0 5m"]);
});

it("markers inside tool results are replaced too, so that there are never five", async () => {
  const { post, lastSent } = startRoute();
  const loop = [0, 1, 2, 3].flatMap((n) => [
    {
      role: "assistant",
      content: [{ type: "tool_use", id: `t${n}`, name: "read", input: { cache_control: n } }],
    },
    user({
      type: "tool_result",
      tool_use_id: `t${n}`,
      content: [text(prose(`file ${n}`), { cache_control: marker })],
    }),
  ]);
  const response = await post(ask({ system: prose("rules"), messages: [user(text("Read.")), ...loop] }));
  expect(response.status).toBe(200);
  expect(markersIn(lastSent())).toContain("messages.8.content.0 5m");
  expect(lastSent().messages[7].content[0].input).toEqual({ cache_control: 3 });
});
