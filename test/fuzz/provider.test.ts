import { beforeAll, expect } from "vitest";
import { run } from "../../src/core/run.ts";
import { anthropicProvider } from "../../src/provider/anthropic.ts";
import { readResults } from "../../src/provider/forward-batch.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { ask, startRoute } from "../api/messages/rig.ts";
import { mutateValue, repeatedly, toJson } from "./mutate.ts";
import { fuzz, refused } from "./parser.ts";
import { SAMPLES } from "./samples.ts";

const TEXT = "Zoë 中文 😀\n\ndata: and the end.";
const tools = [{ name: "lookup", inputSchema: SAMPLES.inputSchema[0] }];
let events;

beforeAll(async () => {
  const simulator = new Simulator();
  simulator.script({ text: TEXT, deltas: 5, toolCalls: [{ name: "lookup", input: { city: "Oslo" } }] });
  const record = async (input, init) => {
    const text = await (await simulator.fetch(input, init)).text();
    events = [...text.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data));
    return new Response(text);
  };
  await run(
    { question: "Hello", agent: { tools } },
    { provider: anthropicProvider({ apiKey: "a", fetch: record }) },
  );
});

function streamOf(bytes, roll) {
  let at = 0;
  return new ReadableStream({
    pull(stream) {
      const from = at;
      at += roll.pick([1, 2, 7, 50, 2000]);
      if (from < bytes.length) stream.enqueue(bytes.subarray(from, at));
      else stream.close();
    },
  });
}

function answerFrom(bytes, roll) {
  const provider = anthropicProvider({ apiKey: "a", fetch: async () => new Response(streamOf(bytes, roll)) });
  return run({ question: "Hello", agent: { tools } }, { provider });
}

function expectCounts({ costUsd, usage }) {
  const counts = [costUsd ?? 0, ...Object.values(usage)];
  expect(counts.filter((count) => !Number.isFinite(count) || count < 0)).toEqual([]);
}

const framed = (list, newline = "\n") =>
  Buffer.from(
    list
      .map(
        (event) =>
          `event: ${event?.type?.toString?.call ? event.type : ""}${newline}data: ${toJson(event)}${newline}${newline}`,
      )
      .join(""),
  );

fuzz(
  "the provider's stream gives the whole answer however it is split, and fails wherever it is cut",
  200,
  (roll) => ({ newline: roll.pick(["\n", "\r\n"]), cut: roll.pick([0, roll.between(4, 1500)]) }),
  async ({ newline, cut }, roll) => {
    const bytes = framed(events, newline);
    const answer = answerFrom(bytes.subarray(0, bytes.length - cut), roll);
    if (cut > 0) await expect(answer).rejects.toMatchObject({ code: "provider_stream_failed" });
    else
      await expect(answer).resolves.toMatchObject({ text: TEXT, toolCalls: [{ input: { city: "Oslo" } }] });
  },
);

fuzz(
  "a malformed event never makes a run succeed with a cost that is not a number",
  500,
  (roll) =>
    repeatedly(roll, 2, events, (_, list) =>
      list.map((event, at, { length }) =>
        roll.chance(at / length / 100 + 0.08) ? mutateValue(roll, event) : event,
      ),
    ),
  async (list, roll) => {
    expectCounts(await answerFrom(framed(list), roll));
  },
);

const MESSAGE = {
  content: [
    { type: "text", text: TEXT },
    { type: "tool_use", id: "toolu_1", name: "lookup", input: { city: "Oslo" } },
  ],
  stop_reason: "tool_use",
  usage: {
    input_tokens: 20,
    output_tokens: 9,
    cache_read_input_tokens: 1000,
    cache_creation: { ephemeral_5m_input_tokens: 5, ephemeral_1h_input_tokens: 0 },
    server_tool_use: { web_search_requests: 1 },
  },
};
const malformed = (roll) => toJson(repeatedly(roll, 2, MESSAGE, mutateValue));

let reply;
let route;
beforeAll(() => {
  route = startRoute({ answer: () => new Response(reply) });
});

fuzz(
  "a reply in one message gives the whole answer however it is split, and fails wherever it is cut",
  60,
  (roll) => roll.pick([0, roll.between(1, 300)]),
  async (cut, roll) => {
    const bytes = Buffer.from(JSON.stringify(MESSAGE));
    const fetch = async () => new Response(streamOf(bytes.subarray(0, bytes.length - cut), roll));
    const provider = anthropicProvider({ apiKey: "a", fetch, replyTimeoutMs: 60_000 });
    const answer = provider.send(ask(), { whole: true });
    if (cut > 0) await expect(answer).rejects.toMatchObject({ code: "provider_stream_failed" });
    else await expect(answer).resolves.toMatchObject({ text: TEXT, content: MESSAGE.content });
  },
);

for (const [path, body] of [
  ["/v1/agents/default/generation", { prompt: "Hello" }],
  ["/v1/messages", ask()],
]) {
  fuzz(`a malformed message leaves a run of ${path} in the ledger`, 100, malformed, async (json) => {
    const { send, idle, env } = route;
    reply = json;
    const countRuns = () => env.DB.prepare("SELECT count(*) AS runs FROM runs").first("runs");
    const before = await countRuns();
    const response = await send("POST", path, body, {
      headers: { accept: "application/json", "anthropic-version": "2026-10-21" },
    });
    await response.text().finally(idle);
    // A tool call that is nested 20,000 deep is recorded, but cannot be written out again.
    if (!/(\[|\{"a":){1000}/.test(json)) expect(response.status).not.toBe(500);
    expect(await countRuns()).toBe(before + 1);
    if (!response.ok) throw refused();
  });
}

fuzz(
  "a malformed result of a batch fails alone, and has no usage that is not a count",
  500,
  (roll) => {
    const results = [
      { type: "succeeded", message: MESSAGE },
      { type: "errored", error: { type: "error", error: { type: "overloaded_error", message: "Busy." } } },
    ];
    return toJson({ custom_id: "odd", result: repeatedly(roll, 2, roll.pick(results), mutateValue) });
  },
  async (line, roll) => {
    const next = JSON.stringify({ custom_id: "next", result: { type: "succeeded", message: MESSAGE } });
    const response = new Response(streamOf(Buffer.from(`${line}\n${next}\n`), roll));
    const [odd, { outcome }] = await Array.fromAsync(readResults(response, "a"));
    expect(outcome.text).toBe(TEXT);
    if (odd.outcome instanceof Error) throw odd.outcome;
    expectCounts(odd.outcome);
  },
);
