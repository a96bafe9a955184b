import { writeFileSync } from "node:fs";
import { beforeAll, expect, vi } from "vitest";
import { PreambleError } from "../../src/core/errors.ts";
import { hasTooManyValues } from "../../src/core/lib/json-size.ts";
import { run } from "../../src/core/run.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { anthropicProvider } from "../../src/provider/anthropic.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { invoices, jsonLines, objectPrompt, project } from "../eval/project.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { mutateValue, ODD_TEXTS, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz } from "./parser.ts";
import { CONTRACT, JINJA_TEMPLATES, OUTPUTS, SAMPLES } from "./samples.ts";

const TEXT = "Zoë 中文 😀\n\ndata: and the end.";
const tools = [{ name: "lookup", inputSchema: SAMPLES.inputSchema[0] }];
const deploy = () => startIsolate({ DB: memoryD1(), KV: lazyKv().location() });
const said = (id, text) => ({ message: { id, role: "user", parts: [{ type: "text", text }] } });
let events;
let exported;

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

  const { call, send } = deploy();
  const agent = (await call("POST", "/v1/agents", { name: "Tools", tools })).body;
  await call("POST", "/v1/prompts", { name: "style", system: "Be brief." });
  const { id } = (
    await call("POST", "/v1/prompts", {
      name: "old",
      system: "Read it.",
      includes: ["style"],
      output: OUTPUTS[0],
    })
  ).body;
  await call("PATCH", `/v1/prompts/${id}`, { name: "topic", template: JINJA_TEMPLATES[0], syntax: "jinja" });
  await call("PUT", `/v1/prompts/${id}/labels/production`, {
    version: 1,
    canary: { version: 2, percent: 5 },
  });
  const first = await call("POST", `/v1/agents/${agent.id}/sessions`, {
    ...said("a", "Hello"),
    documents: [{ text: CONTRACT }],
  });
  await call("POST", first.headers.get("location"), said("b", "Please use lookup."));
  exported = [];
  for (let query = ""; query !== undefined; ) {
    const lines = (await (await send("GET", `/v1/export${query}`)).text())
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const { cursor } = lines.pop();
    exported.push(...lines);
    query = cursor && `?cursor=${cursor}`;
  }
  expect(exported.map(({ type }) => type)).toEqual(expect.arrayContaining(["label", "session", "turn"]));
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
    const { costUsd, usage } = await answerFrom(framed(list), roll);
    expect(
      [costUsd, ...Object.values(usage)].filter((count) => !Number.isFinite(count) || count < 0),
    ).toEqual([]);
  },
);

const GOLDEN = {
  "cases.csv": 'id,document,total,due\na,"Café, ""one"";\nsecond line",1250,2027-03-03\nb,Two,,\n',
  "cases.jsonl": jsonLines(invoices(2)),
  "cases.json": JSON.stringify(invoices(2)),
};
let folder;

fuzz(
  "a golden set is read or refused",
  400,
  (roll) => {
    const name = roll.pick(Object.keys(GOLDEN));
    if (name.endsWith("csv") || roll.chance(0.3))
      return {
        name,
        text: spoilt(roll, GOLDEN[name], [...words(', ; " \n \r \t [ { . expected.'), ...ODD_TEXTS]),
      };
    const cases = invoices(2).map((one) => toJson(repeatedly(roll, 1, one, mutateValue)));
    return { name, text: name.endsWith("jsonl") ? cases.join("\n") : `[${cases}]` };
  },
  async ({ name, text }) => {
    folder ??= { ...project({}), prompt: await new PromptRegistry({ "p@v1.md": objectPrompt() }).get("p") };
    writeFileSync(folder.path(name), text);
    const set = await openGoldenSet(folder.path(name), { prompt: folder.prompt });
    expect(await Array.fromAsync(set.cases())).toHaveLength(set.size);
  },
);

fuzz(
  "whatever an import accepts can be read, run and exported",
  80,
  (roll) => {
    const spoil = roll.between(1, exported.length - 1);
    return exported.map((line, at) => toJson(at === spoil ? mutateValue(roll, line) : line)).filter(Boolean);
  },
  async (lines) => {
    const logged = vi
      .spyOn(console, "error")
      .mockImplementation(() => {})
      .mockClear();
    const { call, send } = deploy();
    const headers = { "content-type": "application/x-ndjson" };
    const { status } = await call("POST", "/v1/import?line=1", lines.join("\n"), { headers });
    for (const { id } of (await call("GET", "/v1/agents")).body.data ?? []) {
      await call("POST", `/v1/agents/${id}/generation`, { promptId: "topic@v1", question: "Hello" });
      for (const session of (await call("GET", `/v1/agents/${id}/sessions`)).body.data ?? []) {
        await call("GET", `/v1/agents/${id}/sessions/${session.id}/messages`);
        await call("POST", `/v1/agents/${id}/sessions/${session.id}`, said("c", "Go on."));
      }
    }
    for (const { id } of (await call("GET", "/v1/prompts")).body.data ?? [])
      await call("GET", `/v1/prompts/${id}/labels`);
    await send("GET", "/v1/export");
    // Every server error is logged.
    if (logged.mock.calls.length > 0) throw new Error(logged.mock.calls[0][0]);
    if (status >= 400) throw new PreambleError("validation_failed", "The import was refused.");
  },
);

const countValues = (value) =>
  typeof value === "object" && value
    ? Object.values(value).reduce(
        (sum, child) => sum + 1 + countValues(child),
        Object.keys(value).length === 0 ? 1 : 0,
      )
    : 0;

fuzz(
  "the count of a body's values ignores what its strings hold",
  1000,
  (roll) =>
    repeatedly(
      roll,
      3,
      { a: [1, spoilt(roll, '\\",[{\\\\', [...'\\",[{']), {}], b: OUTPUTS[0] },
      mutateValue,
    ),
  (value) => {
    const [json, count] = [JSON.stringify([value]), countValues([value])];
    expect([hasTooManyValues(json, count - 1), hasTooManyValues(json, count)]).toEqual([true, false]);
  },
);
