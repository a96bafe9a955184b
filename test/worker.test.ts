import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { Simulator } from "../src/simulator/index.ts";
import { serveSimulator } from "../src/simulator/server.ts";
import { callers, secretsFor } from "./support/api.ts";
import { paragraph, pdf, SCAN, word } from "./support/files.ts";
import { productionBundle, startMiniflare } from "./support/miniflare.ts";

const simulator = new Simulator();
let bundle;
let provider;
let worker;
let api;

beforeAll(async () => {
  bundle = await productionBundle();
  provider = await serveSimulator(simulator);
  const secrets = secretsFor(provider);
  worker = await startMiniflare(bundle.modules, secrets);
  api = callers(worker.url, fetch);
});
afterAll(async () => {
  await worker.runtime.dispose();
  await provider.close();
});

it("deploys the pipeline, and none of the simulator or the command line", () => {
  expect(bundle.sources.filter((source) => source.endsWith("src/core/run.ts"))).toHaveLength(1);
  expect(bundle.sources.filter((source) => /src\/(simulator|cli|eval|library)\//.test(source))).toEqual([]);
});

it("starts without Jinja, CEL, dates, re2js, the file parsers, the schema validator or the management routes", () => {
  const atStart = new Set([bundle.modules[0]]);
  for (const { contents } of atStart) {
    for (const [, path] of contents.matchAll(/(?:from|import)"\.\/([^"]+)"/g)) {
      atStart.add(bundle.modules.find((module) => module.path === path));
    }
  }
  const holds = (modules, text) => [...modules].some(({ contents }) => contents.includes(text));
  for (const text of [
    "endfor",
    "no such overload",
    "ParsingComponents",
    "RE2JS",
    "InvalidPDFException",
    "w:tbl",
    "Instance does not",
    "/v1/keys",
  ]) {
    expect([text, holds(bundle.modules, text), holds(atStart, text)]).toEqual([text, true, false]);
  }
});

it("loads Jinja when a call first needs it, and marks no result as simulated", async () => {
  simulator.script("Done.");
  await api.client.prompts.create({
    name: "list",
    syntax: "jinja",
    template: "{% for x in xs %}{{ x }};{% endfor %}",
  });
  const result = await api.client.generate({ promptId: "list", variables: { xs: [1, 2] } });
  expect(result).toMatchObject({ text: "Done.", simulated: false });
  expect(simulator.requests.at(-1).messages[0].content[0].text).toBe("1;2;");
});

it("reads PDF and Word files in workerd", async () => {
  const files = [pdf(["From a PDF.", SCAN]), word(paragraph("From Word."))];
  const { documents } = await api.client.preview({ prompt: "Read.", documents: files });
  expect(documents).toMatchObject([
    { text: "From a PDF.\n\f\n\f", scannedPages: [2] },
    { text: "From Word." },
  ]);
});

it("cancels the provider and records the usage when the caller leaves", async () => {
  const { client } = await api.newAccount();
  simulator.script({ text: "word ".repeat(400), deltas: 400, delayMs: 50 });
  const answer = await client.completion({ prompt: "Go on." });
  for await (const _ of answer.textStream) break;
  await expect(answer.result).rejects.toMatchObject({ code: "request_aborted" });
  await vi.waitFor(async () => {
    expect(simulator.cancelled).toBe(1);
    const { data } = await client.runs.list();
    expect(data).toMatchObject([{ status: "cancelled", usageComplete: false }]);
    expect(data[0].usage.inputTokens).toBeGreaterThan(0);
  }, 10_000);
});

it("refuses an endless body at the limit", async () => {
  const megabyte = new Uint8Array(2 ** 20).fill(32);
  let sent = 0;
  const body = new ReadableStream({
    pull: (stream) => (++sent > 200 ? stream.close() : stream.enqueue(megabyte)),
  });
  const response = await api.send("POST", "/v1/prompts", {}, { body, duplex: "half" });
  expect(response.status).toBe(413);
});

it("does not read an endless body for a made-up key", async () => {
  const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(100).fill(32)) });
  const init = { key: "made-up", body, duplex: "half" };
  expect((await api.send("POST", "/v1/agents/default/generation", {}, init)).status).toBe(401);
});

it("gets its refusal through to a caller who is still sending, and to one who has stalled", async () => {
  const tooLarge = `"${"x".repeat(20 * 2 ** 20)}"`;
  for (let n = 0; n < 10; n++) expect((await api.call("POST", "/v1/prompts", tooLarge)).status).toBe(413);

  const stalled = new ReadableStream({ start: (stream) => stream.enqueue(Uint8Array.of(32)) });
  const response = await api.send("POST", "/v1/prompts", {}, { body: stalled, duplex: "half", key: "wrong" });
  expect(response.status).toBe(401);
});
