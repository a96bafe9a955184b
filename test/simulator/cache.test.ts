import { describe, expect, test } from "vitest";
import { Gate } from "../../src/simulator/index.ts";
import { assistant, BASE, block, closed, format, MINUTE, rig, user } from "./rig.ts";

const system = [block("s", 1000, "5m")];
const reads = async (reply) => (await reply).usage.cache_read_input_tokens;
const split = ({ usage }) => [
  usage.cache_read_input_tokens,
  usage.cache_creation.ephemeral_1h_input_tokens,
  usage.cache_creation.ephemeral_5m_input_tokens,
  usage.input_tokens,
];

test("splits and prices a prompt with both lifetimes: cold, warm, and after ten idle minutes", async () => {
  const { create, clock, simulator } = rig({ thinkingTokens: 0 });
  simulator.respondWith(() => "0123456789");
  const request = {
    system: [block("a", 2000, "1h"), block("b", 3000, "5m")],
    messages: [user("q".repeat(94))],
  };
  expect(split(await create(request))).toEqual([0, 2000, 3000, 100]);
  clock.now += MINUTE;
  expect(split(await create(request))).toEqual([5000, 0, 0, 100]);
  clock.now += 10 * MINUTE;
  expect(split(await create(request))).toEqual([2000, 0, 3000, 100]);
  expect(simulator.bill()).toEqual({
    calls: 3,
    inputTokens: 300,
    cacheReadTokens: 7000,
    cacheWrite5mTokens: 6000,
    cacheWrite1hTokens: 2000,
    outputTokens: 30,
    // $0.0006 plain, $0.0007 read, $0.015 and $0.008 written, $0.0003 output.
    costNano: 24_600_000,
  });
});

test("Haiku 5.5 reprices the whole request above 100,000 tokens", async () => {
  const cost = async (tokens) => {
    const { create, simulator } = rig();
    simulator.script({ text: "a", outputTokens: 100 });
    await create({ model: "claude-haiku-5-5", messages: [user("a".repeat(tokens - 6))] });
    return simulator.bill().costNano;
  };
  expect([await cost(100_000), await cost(100_001)]).toEqual([10_050_000, 50_250_500]);
});

test.each([
  ["claude-sonnet-5-6", 512],
  ["claude-sonnet-5", 1024],
  ["claude-haiku-4-5", 4096],
])("%s caches from %i tokens", async (model, minimum) => {
  const written = async (tokens) =>
    split(await rig().create({ model, system: [block("a", tokens, "5m")] }))[2];
  expect([await written(minimum - 1), await written(minimum)]).toEqual([0, minimum]);
});

test("an entry lasts five minutes from its last read", async () => {
  const { create, clock } = rig();
  const seen = [];
  for (const gap of [0, 5 * MINUTE - 1, 5 * MINUTE - 1, 5 * MINUTE]) {
    clock.now += gap;
    seen.push(await reads(create({ system })));
  }
  expect(seen).toEqual([0, 1000, 1000, 0]);
});

test("a slow response uses up its own entry's lifetime", async () => {
  const { create, clock, simulator } = rig();
  const gate = new Gate();
  simulator.script({ gate });
  const slow = create({ system });
  await gate.reached;
  clock.now += 5 * MINUTE;
  gate.open();
  await slow;
  expect(await reads(create({ system }))).toBe(0);
});

test("requests that start before a response begins each pay for a write", async () => {
  const together = rig();
  await Promise.all([1, 2, 3].map(() => together.create({ system })));
  expect(together.simulator.bill()).toMatchObject({ cacheWrite5mTokens: 3000, cacheReadTokens: 0 });

  const { create, clock } = rig({ firstByteMs: 800 });
  const seen = [];
  for (clock.now of [0, 799, 800]) seen.push(await reads(create({ system })));
  expect(seen).toEqual([0, 0, 1000]);
});

describe("the look-back", () => {
  const first = [block("a", 1000)];
  async function readsAfter(...later) {
    const { create } = rig();
    await create({ cache_control: { type: "ephemeral" }, messages: [user(first)] });
    return reads(create({ cache_control: { type: "ephemeral" }, messages: [user(first), ...later] }));
  }
  const filler = (count) => user(Array.from({ length: count }, () => block("b", 1)));

  test("reaches 19 blocks behind a marker and no further", async () => {
    expect([await readsAfter(filler(19)), await readsAfter(filler(20))]).toEqual([1003, 0]);
  });

  test("counts a run of tool calls, or of results, as one", async () => {
    const ids = Array.from({ length: 30 }, (_, n) => `t${n}`);
    const calls = assistant(ids.map((id) => ({ type: "tool_use", id, name: "f", input: {} })));
    const results = user(ids.map((id) => ({ type: "tool_result", tool_use_id: id, content: "ok" })));
    expect(await readsAfter(calls, results)).toBe(1003);
  });

  test("does not start without a marker, or run ahead of one", async () => {
    const { create } = rig();
    await create({ system: [block("a", 600), block("b", 600, "5m")] });
    expect(await reads(create({ system: [block("a", 600), block("b", 600)] }))).toBe(0);
    expect(await reads(create({ system: [block("a", 600, "5m"), block("b", 600)] }))).toBe(0);
  });
});

describe("what a change leaves cached", () => {
  const tool = {
    name: "f",
    description: "d".repeat(600),
    input_schema: closed({}),
    cache_control: { type: "ephemeral" },
  };
  const request = { tools: [tool], system, messages: [user([block("m", 1000, "5m")])] };
  const toolTokens = JSON.stringify({ ...tool, cache_control: undefined }).length;
  const KEPT = { nothing: 0, tools: toolTokens, system: toolTokens + 1000, everything: toolTokens + 2003 };
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };

  test.each([
    ["the model", "nothing", { model: "claude-opus-5-6" }],
    ["a tool", "nothing", { tools: [{ ...tool, name: "g" }] }],
    ["effort", "nothing", { output_config: { effort: "high" } }],
    ["the output format", "nothing", format(closed({}))],
    ["system text", "tools", { system: [block("t", 1000, "5m")] }],
    ["tool_choice", "system", { tool_choice: { type: "none" } }],
    ["a later image", "system", { messages: [...request.messages, user([image])] }],
    ["a message", "system", { messages: [user([block("n", 1000, "5m")])] }],
    ["naming the default effort", "everything", { output_config: { effort: "medium" } }],
    ["max_tokens", "everything", { max_tokens: 77 }],
  ])("%s: %s", async (_, kept, change) => {
    const { create } = rig();
    await create(request);
    expect(await reads(create({ ...request, ...change }))).toBe(KEPT[kept]);
  });
});

describe("each undocumented rule saves nothing until it is switched on", () => {
  const nested = [block("a", 600, "5m"), block("b", 600, "5m")];
  const sibling = [block("a", 600, "5m"), block("c", 600, "5m")];
  const hour = [block("s", 1000, "1h")];

  test.each([
    [
      { hitRenewsNested: true },
      600,
      [
        [0, { system: nested }],
        [4, { system: nested }],
        [8, { system: sibling }],
      ],
    ],
    [
      { remarkExtendsTtl: true },
      1000,
      [
        [0, { system }],
        [1, { system: hour }],
        [30, { system: hour }],
      ],
    ],
    [
      { writesBeforeHit: true },
      600,
      [
        [0, { system: [block("a", 600), nested[1]] }],
        [0, { system: nested }],
        [0, { system: sibling }],
      ],
    ],
    [
      { settingsKeepSystem: true },
      1000,
      [
        [0, { system }],
        [0, { system, output_config: { effort: "low" } }],
      ],
    ],
  ])("%o", async (setting, saved, calls) => {
    const lastRead = async (options) => {
      const { create, clock } = rig(options);
      let read = 0;
      for (const [minute, request] of calls) {
        clock.now = minute * MINUTE;
        read = await reads(create(request));
      }
      return read;
    };
    expect([await lastRead({}), await lastRead(setting)]).toEqual([0, saved]);
  });

  test.each([
    [false, 0],
    [true, 1000],
  ])("failureLeavesEntries: %s", async (failureLeavesEntries, read) => {
    const { create, client, simulator } = rig({ failureLeavesEntries });
    simulator.script({ fault: "error" });
    await expect(client.messages.stream({ ...BASE, system }).finalMessage()).rejects.toThrow("Overloaded");
    expect(await reads(create({ system }))).toBe(read);
  });
});

test("an output format's text is cached with the system text only if it sits ahead of it", async () => {
  const schema = closed({});
  const written = async (formatPosition) =>
    split(await rig({ formatPosition }).create({ system, ...format(schema) }))[2];
  expect(await written("before_system")).toBe(1000 + JSON.stringify(schema).length + 50);
  expect(await written("after_system")).toBe(1000);
});

test("counting tokens leaves the cache and the bill alone", async () => {
  const { create, client, simulator } = rig();
  const counted = await client.messages.countTokens({ model: BASE.model, messages: BASE.messages, system });
  expect(counted).toEqual({ input_tokens: 1008 });
  expect(simulator.bill().calls).toBe(0);
  expect(await reads(create({ system }))).toBe(0);
});

test("expired entries and old request bodies are let go", async () => {
  const { create, clock, simulator } = rig({ logLimit: 3 });
  for (let call = 0; call < 600; call++) {
    clock.now += MINUTE;
    await create({
      system: [`${call} `, "b", "c", "d"].map((letter) => block(letter, 600, "5m")),
      max_tokens: call,
    });
  }
  expect(simulator.cacheEntries).toBeLessThan(1100);
  expect(simulator.requests.map((body) => body.max_tokens)).toEqual([597, 598, 599]);
  expect(simulator.received).toBe(600);
});
