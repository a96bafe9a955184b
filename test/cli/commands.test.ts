import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { Gate, Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { invoices, jsonLines, objectPrompt, project, readInvoice } from "../eval/project.ts";
import { paragraph, pdfBytes, wordBytes } from "../support/files.ts";
import { preamble, ROOT } from "./preamble.ts";

const FILES = {
  "prompts/read@v1.md": objectPrompt(),
  "prompts/greet@v1.md": "Be kind.\n<!-- user -->\nGreet {{ name }}.",
  "golden/read.jsonl": jsonLines(invoices(4)),
};

/** A project whose provider is a simulator on a port, which the command takes for a real one. */
async function withProvider(files = {}, simulator = new Simulator()) {
  const { url, close } = await serveSimulator(simulator);
  onTestFinished(close);
  simulator.respondWith(readInvoice);
  const made = project({ ...FILES, ...files });
  const env = { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: url };
  const run = (line, options = {}) => preamble(line.split(" "), { cwd: made.folder, env, ...options });
  return { ...made, simulator, url, run };
}

test("a passed gate is 0 and a failed one is 1, with the reports written either way", async () => {
  const { run, simulator, path } = await withProvider();
  const passed = await run("eval read --live --min-field-accuracy 100% --max-mean-attempts 1 -o main.json");
  expect(passed.status).toBe(0);
  expect(passed.stdout + passed.stderr).not.toMatch(/simulated/i);

  simulator.script({ json: { total: 0, due: null } });
  const failed = await run("eval read --baseline main.json -o new.json -o out/r.md -o out/r.xml");
  expect(failed).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/FAILED +baseline +Fell: total \(100.0% to 75.0%\)/),
  });
  expect(readFileSync(path("out/r.md"), "utf8")).toContain("### Broke (1)");
  expect(readFileSync(path("out/r.xml"), "utf8")).toContain('gates" tests="1" failures="1"');

  const compared = await run("compare main.json new.json --max-drop 0.2 --json");
  expect([compared.status, JSON.parse(compared.stdout).broke[0].id]).toEqual([1, "invoice-1"]);
});

test("PDF and Word files are read by their bytes, as inputs and in a golden set", async () => {
  const [{ document, expected }] = invoices(1);
  const { run, path, simulator } = await withProvider({
    "golden/read.jsonl": jsonLines([{ documentPath: "../a.pdf", expected }]),
    "fake.pdf": "<html>Sign in</html>",
  });
  writeFileSync(path("a.pdf"), pdfBytes([document]));
  writeFileSync(path("b"), wordBytes(paragraph("From Word.")));
  expect((await run("run read --input a.pdf --input b")).status).toBe(0);
  expect(simulator.requests.at(-1).messages[0].content[1].text).toContain('id="b">\nFrom Word.\n');
  expect((await run("eval read --live --min-field-accuracy 100%")).status).toBe(0);
  expect((await run("run read --input fake.pdf")).stderr).toContain("fake.pdf is not a PDF file");
});

test("each side of a comparison can have its own model", async () => {
  const { run } = await withProvider();
  const { stdout } = await run(
    "compare read read --model claude-haiku-5-5 --candidate-model claude-haiku-4-5 --json",
  );
  expect(JSON.parse(stdout)).toMatchObject({
    baseline: { model: "claude-haiku-5-5" },
    candidate: { model: "claude-haiku-4-5" },
  });
});

test("when every call gets 401 the status is 2, whatever the gate", async () => {
  const { run } = await withProvider({}, new Simulator({ apiKey: "another" }));
  const { status, stdout } = await run("eval read --min-field-accuracy 0 --json");
  expect([status, JSON.parse(stdout).error.message]).toEqual([
    2,
    expect.stringContaining("ANTHROPIC_API_KEY"),
  ]);
});

describe("the status is 2, and nothing is spent, for", () => {
  const rows = Array.from({ length: 9 }, (_, index) => ({
    name: index === 6 ? undefined : "A",
    expected: "Hi",
  }));
  test.each([
    ["an empty golden set", "eval read -d empty.csv", /empty.csv has no cases/],
    ["a row that lacks a variable", "eval greet -d g.jsonl", /g.jsonl, row 7: .*needs the variable "name"/],
    ["a report of no known format", "eval read -o report.txt", /\.json, \.md, \.csv or \.xml/],
    [
      "a report in place of the golden set",
      "eval read -d golden/read.jsonl -o ./golden/read.jsonl",
      /would replace/,
    ],
    ["a model for a finished report", "compare other.json read --baseline-model m", /finished report/],
    ["a floor on a misspelt field", "eval read --min-field-accuracy totl=0.5", /does not score "totl"/],
    ["a baseline that is no report", "eval read --baseline other.json", /other.json is not a report/],
    ["a missing candidate", "compare read read@v9", /no prompt "read@v9"/],
    ["an unknown option", "eval read --limt 3", /Did you mean --limit/],
  ])("%s", async (_, line, message) => {
    const { run, simulator } = await withProvider({
      "empty.csv": "",
      "g.jsonl": jsonLines(rows),
      "other.json": "{}",
    });
    expect(await run(line)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(simulator.received).toBe(0);
  });
});

test.each([
  "eval",
  "eval a --prompt b",
  "eval a --limit 0",
  "eval a --min-field-accuracy 90",
  "eval a --min-field-accuracy total=",
  "eval a --max-cost free",
  "eval a --max-drop 0.1",
  "eval a --batch --url",
  "run a --var name",
  "compare a",
])("%s is a usage error", async (line) => {
  const program = createProgram();
  for (const command of program.commands) command.configureOutput({ writeErr() {} });
  await expect(program.parseAsync(line.split(" "), { from: "user" })).rejects.toMatchObject({
    name: "CommanderError",
    exitCode: 1,
  });
});

test("--help is 0, and loads no package but commander", async () => {
  const hook = `import { registerHooks } from "node:module";
    registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) });`;
  const { path } = project({ "hook.mjs": hook });
  const { status, stdout, stderr } = await preamble(["--help"], {
    env: { NODE_OPTIONS: `--import ${path("hook.mjs")}` },
  });
  expect([status, stdout]).toEqual([0, expect.stringContaining("compare")]);
  expect(new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))).toEqual(new Set(["commander"]));
});

test("a prompt that is compared with itself is sampled twice", async () => {
  const { run, simulator } = await withProvider();
  expect((await run("compare read read")).status).toBe(0);
  expect(simulator.received).toBe(8);
});

test("--max-cost covers both runs of a comparison", async () => {
  const { run, simulator } = await withProvider();
  const one = JSON.parse((await run("eval read --json")).stdout).summary.costUsd;
  expect((await run(`compare read read --max-cost ${(one * 1.6).toFixed(6)}`)).status).toBe(2);
  expect(simulator.received).toBe(4 + 6);
});

test("check passes a prompt that cites, though it has no document to quote from", async () => {
  const { run } = await withProvider({ "prompts/read@v1.md": objectPrompt({ cite: ["total"] }) });
  expect((await run("check")).status).toBe(0);
});

test("a closed pipe changes neither the verdict nor the files", async () => {
  const { run, path } = await withProvider();
  const running = run("eval read --json --max-mean-attempts 0.5 -o r.json");
  running.child.stdout.destroy();
  expect(await running).toMatchObject({ status: 1, stderr: expect.not.stringContaining("EPIPE") });
  expect(JSON.parse(readFileSync(path("r.json"), "utf8")).cases).toHaveLength(4);
});

test("Ctrl-C keeps the call that is under way, and the same command goes on from there", async () => {
  const { run, simulator } = await withProvider();
  const gate = new Gate();
  simulator.script(readInvoice, (request) => ({ ...readInvoice(request), gate }));
  const running = run("eval read --concurrency 1");
  await gate.reached;
  running.child.stderr.on("data", (chunk) => String(chunk).includes("Waiting") && gate.open());
  running.child.kill("SIGINT");
  expect(await running).toMatchObject({ status: 2, stdout: expect.stringContaining("INCOMPLETE: 2 of 4") });
  expect(JSON.parse((await run("eval read --json")).stdout).summary).toMatchObject({ right: 4, resumed: 2 });
  expect(simulator.received).toBe(4);
});

test("run prints the answer alone, with settings from .dev.vars at the project's root", async () => {
  const { run, simulator, write, url, path } = await withProvider({ "package.json": "{}" });
  write(".dev.vars", `\uFEFFANTHROPIC_API_KEY="key"\r\nANTHROPIC_BASE_URL=${url}\r\n`);
  simulator.script("Hello.");
  const env = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined };
  expect(await run("run greet --prompts . --var name=a=b", { cwd: path("prompts"), env })).toMatchObject({
    status: 0,
    stdout: "Hello.\n",
  });
  expect(JSON.stringify(simulator.requests)).toContain("Greet a=b.");
});

test("a refused answer is status 2", async () => {
  const { run, simulator } = await withProvider();
  simulator.script({ refusal: {} });
  expect(await run("run greet --var name=A")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("declined"),
  });
});

test("extract takes standard input and a Zod schema, whose refinement it repairs to", async () => {
  const schema =
    'import { z } from "zod"; export default z.object({ total: z.int().refine((n) => n > 0), due: z.null() });';
  const { run, simulator } = await withProvider({ "s.ts": schema });
  simulator.script({ json: { total: -1, due: null } });
  const { stdout, stderr } = await run("extract read -i - --schema s.ts", { input: "This invoice is 12." });
  expect([JSON.parse(stdout), stderr]).toEqual([
    { total: 12, due: null },
    expect.stringContaining("2 attempts"),
  ]);
});

test("with no key, run says that it is simulated, and --live refuses", async () => {
  const { folder: cwd } = project(FILES);
  const args = ["run", "greet", "--var", "name=A"];
  expect(await preamble(args, { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^SIMULATED/),
  });
  expect(await preamble([...args, "--live"], { cwd })).toMatchObject({ status: 2, stdout: "" });
});

test("paths are the user's under npm run in the checkout, and the script's under another package's", async () => {
  const viaNpm = { cwd: `${ROOT}examples/contracts`, command: ["npm", "run", "-s", "preamble", "--"] };
  expect((await preamble(["render", "summarize", "--var", "max_words=7"], viaNpm)).stdout).toMatch(
    /^summarize@v1\+[0-9a-f]{8}\n[\s\S]*at most 7 words/,
  );

  const { folder, path } = project(FILES);
  const env = {
    INIT_CWD: path("golden"),
    npm_lifecycle_event: "preamble",
    npm_package_json: path("package.json"),
  };
  expect((await preamble(["render", "greet", "--var", "name=A"], { cwd: folder, env })).stdout).toContain(
    "Greet A.",
  );
});
