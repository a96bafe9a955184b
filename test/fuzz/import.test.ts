import { beforeAll, expect } from "vitest";
import { memoryD1 } from "../support/d1.ts";
import { PIXEL, pdf } from "../support/files.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { mutateValue, toJson } from "./mutate.ts";
import { fuzz, refused, withoutLoggedErrors } from "./parser.ts";
import { CONTRACT, JINJA_TEMPLATES, OUTPUTS, SAMPLES, said } from "./samples.ts";

const tools = [{ name: "lookup", inputSchema: SAMPLES.inputSchema[0] }];
const deploy = () => startIsolate({ DB: memoryD1(), KV: lazyKv().location() });
let exported;

beforeAll(async () => {
  const { call, send } = deploy();
  const agent = (
    await call("POST", "/v1/agents", {
      name: "Tools",
      tools,
      fallbackModels: ["claude-haiku-5-5"],
      effort: "low",
    })
  ).body;
  await call("POST", "/v1/prompts", {
    name: "style",
    system: "Be brief.",
    description: "House style.",
    tags: ["shared"],
    note: "First.",
  });
  const { id } = (
    await call("POST", "/v1/prompts", {
      name: "old",
      system: "Read it.",
      includes: ["style"],
      output: OUTPUTS[0],
    })
  ).body;
  await call("PATCH", `/v1/prompts/${id}`, {
    name: "topic",
    template: JINJA_TEMPLATES[0],
    syntax: "jinja",
    messages: SAMPLES.messages[0],
  });
  await call("PUT", `/v1/prompts/${id}/labels/production`, {
    version: 1,
    canary: { version: 2, percent: 5, guard: true },
  });
  const first = await call("POST", `/v1/agents/${agent.id}/sessions`, {
    ...said("a", "Hello"),
    documents: [{ text: CONTRACT }, pdf(["One."]), PIXEL],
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
  expect(exported.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["promptVersion", "label", "session", "turn"]),
  );
});

fuzz(
  "whatever an import accepts can be read, run and exported",
  100,
  (roll) => {
    const spoil = roll.between(1, exported.length - 1);
    return exported.map((line, at) => toJson(at === spoil ? mutateValue(roll, line) : line)).filter(Boolean);
  },
  (lines) =>
    withoutLoggedErrors(async () => {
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
      return status;
    }).then((status) => status < 400 || Promise.reject(refused())),
);
