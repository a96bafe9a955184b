import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { paragraph, pdfBytes, wordBytes } from "../support/files.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { preamble, ROOT } from "./preamble.ts";

const QUESTIONS = ["Who pays?", "When, and how?", "Which law?", "Any cap?"];
const ARGS = ["batch", "review", "docs", "--questions", "questions.txt", "--out", "out.jsonl"];
const contract = (name) =>
  `Contract ${name}. ${"The supplier shall deliver the goods on time. ".repeat(200)}`;
const isCreate = (url, init) => init.method === "POST" && url.endsWith("/batches");

/** A folder with three contracts, and a provider on loopback. `around` stands between the command and the simulator. */
async function workspace({ around = (_url, _init, pass) => pass(), files = {}, ...settings } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "preamble-batch-"));
  const simulator = new Simulator(settings);
  simulator.respondWith(
    ({ messages: [{ content }] }) => `${/Contract \w/.exec(content[0].text)}: ${content.at(-1).text}`,
  );
  const server = await serveSimulator({
    fetch: (url, init) => around(url, init, () => simulator.fetch(url, init)),
  });
  onTestFinished(() => server.close().then(() => rmSync(cwd, { recursive: true })));
  for (const folder of ["docs", "prompts"]) mkdirSync(join(cwd, folder));
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  const all = {
    "prompts/review@v1.md": "Answer from the contract. ".repeat(300),
    "questions.txt": QUESTIONS.join("\n"),
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`docs/${name}.txt`, contract(name)])),
    ...files,
  };
  for (const [name, text] of Object.entries(all)) write(name, text);
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  return {
    cwd,
    simulator,
    url: server.url,
    write,
    read,
    rows: () => read("out.jsonl").trim().split("\n").map(JSON.parse),
    run: (args = ARGS, env = { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_BASE_URL: server.url }) =>
      preamble(args, { cwd, env }),
  };
}

const ANSWERS = ["a", "b", "c"].flatMap((name) =>
  QUESTIONS.map((question) => `Contract ${name}: ${question}`),
);

describe("preamble batch", { timeout: 60_000 }, () => {
  it("answers in order, writes each document and the prompt to the cache once, and says what that costs", async () => {
    const { run, rows, simulator, cwd } = await workspace();
    const { status, stderr } = await run();
    expect([status, rows().map(({ text }) => text)]).toEqual([0, ANSWERS]);
    expect(rows()[5]).toMatchObject({ file: join("docs", "b.txt"), question: "When, and how?" });
    const written = rows().map(({ usage }) => usage.cacheWrite1hTokens);
    expect(written.map(Boolean)).toEqual(ANSWERS.map((_, index) => index % 4 === 0));
    expect(written[0]).toBeGreaterThan(written[4] + 1000);
    expect(Math.max(...rows().map(({ usage }) => usage.inputTokens))).toBeLessThan(50);

    const billed = simulator.bill().costNano / 1e9;
    expect(rows().reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(billed, 8);
    const [input, per100] = /Estimate: \$([\d.]+) of input, and \$([\d.]+)/.exec(stderr).slice(1).map(Number);
    expect((input + (per100 * rows()[0].usage.outputTokens) / 100) / billed).toBeCloseTo(1, 1);
    expect(readdirSync(join(cwd, ".preamble/batches"))).toEqual([]);
  });

  it.each([
    ["the provider has a batch whose id never came back", isCreate],
    ["it waits for results", (url) => url.endsWith("/results")],
  ])("pays for nothing twice when it is killed while %s", async (_, isMoment) => {
    let running;
    let moments = 0;
    const { run, rows, simulator } = await workspace({
      async around(url, init, pass) {
        const response = await pass();
        if (isMoment(url, init) && ++moments === 2) {
          running.child.kill("SIGKILL");
          await running;
        }
        return response;
      },
    });
    running = run();
    expect((await running).status).toBe(null);
    expect((await run()).status).toBe(0);
    expect([rows().map(({ text }) => text), simulator.received]).toEqual([ANSWERS, 12]);
  });

  it("gets past a lost upload, a full queue and an overloaded request", async () => {
    let creates = 0;
    const { run, rows, simulator } = await workspace({
      async around(url, init, pass) {
        const nth = isCreate(url, init) && ++creates;
        if (nth === 2) throw await pass();
        return nth === 3 ? Response.json({ error: { type: "rate_limit_error" } }, { status: 429 }) : pass();
      },
    });
    simulator.script({ error: { status: 529 } });
    expect((await run()).status).toBe(0);
    expect([rows().map(({ text }) => text), simulator.received]).toEqual([ANSWERS, 13]);
  });

  it("goes on past a bad file, and asks only about that one once it is mended", async () => {
    const { run, rows, write, simulator } = await workspace({
      files: { "docs/a.txt": Buffer.of(0xff, 0xfe) },
    });
    const first = await run();
    expect([first.status, first.stderr]).toEqual([1, expect.stringContaining("8 answered and 4 failed")]);
    expect(rows()[0].error.message).toContain("not UTF-8");
    write("docs/a.txt", contract("a"));
    expect((await run()).status).toBe(0);
    expect([rows().map(({ text }) => text), simulator.received]).toEqual([ANSWERS, 12]);
  });

  it("writes a document again, with one request, when its entry has grown too old for the rest", async () => {
    let creates = 0;
    // The first batch is an hour in the past.
    const { run, rows } = await workspace({
      now: () => Date.now() - (creates <= 1 ? 3_700_000 : 0),
      around(url, init, pass) {
        if (isCreate(url, init)) creates++;
        return pass();
      },
    });
    await run(["batch", "review", "docs/a.txt", ...ARGS.slice(3)]);
    expect(rows().map(({ usage }) => usage.cacheWrite1hTokens > 0)).toEqual([true, true, false, false]);
  });

  it("reads PDF and Word files, and goes on past a damaged one", async () => {
    const { run, rows } = await workspace({
      files: {
        "p.pdf": pdfBytes(["Contract p."]),
        "bad.pdf": "%PDF-1.4 and no more",
        "w.docx": wordBytes(paragraph("Contract w.")),
      },
    });
    await run(["batch", "review", "p.pdf", "bad.pdf", "w.docx", "--question", "Who?", "--out", "out.jsonl"]);
    expect(rows().map(({ text, error }) => text ?? error.code)).toEqual([
      "Contract p: Who?",
      "validation_failed",
      "Contract w: Who?",
    ]);
  });

  it("refuses to run beside itself", async () => {
    const { run, simulator } = await workspace({ batchMs: 3_600_000 });
    const first = run();
    onTestFinished(() => first.child.kill());
    await vi.waitFor(() => expect(simulator.received).toBe(1), 30_000);
    expect(await run()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`Process ${first.child.pid} is still`),
    });
  });

  it("repairs and grounds an object, and keeps text as text in CSV", async () => {
    const output = {
      type: "object",
      schema: {
        type: "object",
        properties: { name: { type: "string" }, total: { type: "number" } },
        required: ["name", "total"],
      },
      rules: [{ rule: "total < 0", message: "It is a refund." }],
    };
    const { run, read, simulator } = await workspace({
      files: {
        "prompts/terms@v1.md": `---\noutput: ${JSON.stringify(output)}\n---\nRead it.`,
        "=1+1.txt": "Refund.",
      },
    });
    simulator.script('{"name":"x","total":5}', JSON.stringify({ name: '=HYPERLINK("a"),\né', total: -5 }));
    expect((await run(["batch", "terms", "=1+1.txt", "--out", "new/out.csv"])).status).toBe(0);
    expect(parse(read("new/out.csv"), { columns: true, bom: true })).toMatchObject([
      { file: "'=1+1.txt", "answer.name": '\'=HYPERLINK("a"),\né', "answer.total": "-5", error: "" },
    ]);

    const example = join(ROOT, "examples/contracts");
    const args = [
      "batch",
      "extract_contract",
      join(example, "golden/documents/hosting.txt"),
      "--prompts",
      join(example, "prompts"),
      "-o",
      "out.jsonl",
    ];
    expect((await run(args, {})).stderr).toContain("SIMULATED");
    expect(JSON.parse(read("out.jsonl"))).toMatchObject({ simulated: true, grounding: { ratio: 1 } });
  });

  it("fills a template from the columns of a sheet, and checks every row before it sends anything", async () => {
    const { run, rows, write, simulator, cwd } = await workspace({
      files: {
        "prompts/review@v1.md": "Be brief.\n<!-- user -->\nFind {{ clause_name }}.",
        "q.csv": "\ufeffID;Clause name\r\n7;the cap\r\n8;\r\n",
      },
    });
    const args = ["batch", "review", "docs/a.txt", "--questions", "q.csv", "--out", "out.jsonl"];
    expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("q.csv, row 3") });
    write("q.csv", "clause\nthe cap\n");
    expect((await run(args)).stderr).toContain('"clause" is not a column');
    write("q.csv", "\ufeffID;Clause name;Remarks\r\n7;the cap;From legal\r\n");
    expect((await run([...args, "--dry-run"])).stderr).toContain("Estimate: $");
    expect([simulator.received, existsSync(join(cwd, "out.jsonl"))]).toEqual([0, false]);
    await run(args);
    expect(rows()).toMatchObject([
      { question: "7", text: expect.stringContaining("the cap."), usage: { cacheWrite1hTokens: 0 } },
    ]);
  });

  it("runs a stored prompt through a deployment, whose ledger gets each request", async () => {
    let app;
    const { run, rows, simulator, url } = await workspace({
      async around(address, { method, headers, body }) {
        const response = await app.send(method, address.slice(url.length), body || undefined, {
          key: null,
          headers: Object.fromEntries(headers),
        });
        const text = (await response.text()).replaceAll(app.url, url);
        return new Response(text, {
          status: response.status,
          headers: { "content-type": response.headers.get("content-type") },
        });
      },
    });
    app = startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { simulator });
    await app.client.prompts.create({ name: "review", system: "Answer from the stored prompt." });
    const { key } = await app.client.keys.create({
      name: "Small",
      scopes: ["read", "messages"],
      monthlyLimitUsd: 0.01,
    });
    expect((await run([...ARGS, "--url", url], { PREAMBLE_API_KEY: key })).stderr).toContain(
      "error: This batch could cost",
    );

    expect((await run([...ARGS, "--url", url], { PREAMBLE_API_KEY: ADMIN_KEY })).status).toBe(0);
    await app.idle();
    const { totals } = await app.client.usage.get();
    expect([rows().map(({ text }) => text), (await app.client.runs.list()).data.length]).toEqual([
      ANSWERS,
      12,
    ]);
    expect(totals.costUsd).toBeCloseTo(simulator.bill().costNano / 1e9, 8);
    expect(JSON.stringify(simulator.requests[0].system)).toContain("stored prompt");
  });
});
