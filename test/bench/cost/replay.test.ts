import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { findModel } from "../../../src/core/models/catalog.ts";
import { replay } from "./replay.ts";
import { parseTrace, sessionOf } from "./trace.ts";
import { traceOf, WORKLOADS } from "./workloads.ts";

const model = findModel("claude-sonnet-5-6");
const call = (at, fields) => ({
  at,
  prompt: "p",
  systemTokens: 4000,
  questionTokens: 100,
  answerTokens: 200,
  ...fields,
});
const usd = (tokens) => expect.closeTo((tokens * 2) / 1e6, 4);

test("the fixed policies and the bound cost what the price list gives", async () => {
  expect(await replay([call(0), call(60), call(900)], { model })).toMatchObject({
    none: usd(12_300),
    automatic: usd(12_300 * 1.25),
    system: usd(4000 * (1.25 + 0.05 + 1.25) + 300),
    systemAndLast1h: usd(4000 * (2 + 0.05 + 0.05) + 300 * 2),
    bound: usd(4000 * (2 + 0.05 + 0.05) + 300),
  });
});

test("the bound cannot cache what is under the model's minimum", async () => {
  const calls = [0, 60].map((at) => call(at, { systemTokens: 450 }));
  expect((await replay([...calls, call(90, { systemTokens: 0 })], { model })).bound).toEqual(usd(1200));
});

test("the pipeline is billed for the trace's own token counts", async () => {
  const documents = [{ id: "lease", tokens: 3000 }];
  expect((await replay([call(0, { documents })], { model })).planner).toEqual(usd(4000 * 1.25 + 3100));
  const chat = await replay(
    [0, 30, 60].map((at) => call(at, { session: "s" })),
    { model },
  );
  // The first answer is written for an hour, which keeps all before it too.
  expect(chat.planner).toEqual(usd(4500 * 1.25 + 200 * 2 + (4100 + 4400) * 0.05));
});

test("the planner is within 1.15 of the bound as a mean, and within 1.35 on every workload", async () => {
  const ratios = [];
  for (const workload of WORKLOADS) {
    const { planner, bound } = await replay(traceOf(workload, 2), { model, window: workload.window });
    ratios.push(planner / bound);
  }
  expect(Math.max(...ratios)).toBeLessThan(1.35);
  expect(ratios.reduce((a, b) => a * b) ** (1 / ratios.length)).toBeLessThan(1.15);
}, 120_000);

test("a byte-order mark, CRLF, blank lines, nulls, other fields and any order change nothing", () => {
  const clean = [call(1), call(2)].map((line) => JSON.stringify(line)).join("\n");
  const saved = `\uFEFF${JSON.stringify(call(2, { session: null, documents: null, user: 7 }))}\r\n\r\n${JSON.stringify(call(1))}\r\n`;
  const calls = (text) =>
    parseTrace(text).map(({ line, session, ...rest }) => ({ ...rest, session: session ?? null }));
  expect(calls(saved)).toEqual(calls(clean));
});

test("ids of any type stay apart, 64-bit numbers among them", () => {
  const ids = ["0", "false", '["a", 1]', '{"a": 1}', "9007199254740992", "9007199254740993"];
  const lines = ids.map((id) => JSON.stringify(call(0, { session: "ID" })).replace('"ID"', id));
  expect(new Set(parseTrace(lines.join("\n")).map(sessionOf)).size).toBe(ids.length);
});

test.each([
  ["", /no calls/],
  [JSON.stringify(call(0, { prompt: undefined })), /Line 1, prompt/],
  ["[\n{}\n]", /Line 1 opens a JSON array/],
  [`${JSON.stringify(call(0))}\n{"at": 1,`, /Line 2 is not JSON/],
  [JSON.stringify(call("noon")), /Line 1, at: .*number/],
  [JSON.stringify(call(0, { documents: [{ id: "a", tokens: -1 }] })), /Line 1, documents\[0\]\.tokens/],
  [Buffer.from(JSON.stringify(call(0)), "utf16le").toString(), /UTF-8/],
])("a bad trace is refused with its cause: %#", (text, message) => {
  expect(() => parseTrace(text)).toThrow(message);
});

test("--trace --json prints JSON alone, and finds the file from where npm was run", async () => {
  const folder = mkdtempSync(join(tmpdir(), "trace-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "calls.jsonl"), JSON.stringify(call(0)));
  const args = [fileURLToPath(new URL("main.ts", import.meta.url)), "--trace", "calls.jsonl", "--json"];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...process.env, INIT_CWD: folder },
  });
  expect(JSON.parse(stdout).inputCostUsd).toMatchObject({ planner: usd(5100), none: usd(4100) });
}, 30_000);
