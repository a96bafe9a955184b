import { afterAll, beforeAll, expect, test } from "vitest";
import { INVOICE, invoices, jsonLines, project, readInvoice } from "../eval/project.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { startServer } from "../support/server.ts";
import { preamble } from "./preamble.ts";

let server;
beforeAll(async () => {
  server = await startServer();
  await server.client.prompts.create({ name: "house", system: "Be exact." });
  await server.client.prompts.create({ name: "greet", includes: ["house"], template: "Greet {{name}}." });
  await server.client.prompts.create({
    name: "read",
    system: "Read.",
    output: { type: "object", schema: INVOICE },
  });
});
afterAll(() => server?.close());

function run(line, env = { PREAMBLE_API_KEY: ADMIN_KEY }) {
  const { folder: cwd } = project({ "golden/read.jsonl": jsonLines(invoices(3)) });
  return preamble([...line.split(" "), "--url", server.url], { cwd, env });
}

test("eval scores a stored prompt, and says that the deployment is simulated", async () => {
  server.simulator.script(readInvoice, readInvoice, readInvoice);
  expect(JSON.parse((await run("eval read --json")).stdout)).toMatchObject({
    simulated: true,
    promptRef: (await server.client.prompts.resolve("read")).ref,
    summary: { right: 3, total: 3 },
  });
});

test("render shows a stored prompt with its includes, and run streams its answer", async () => {
  expect((await run("render greet --var name=A")).stdout).toMatch(
    /^greet@v1\+\w{8}\n\nBe exact.\n\nGreet A.\n$/,
  );
  server.simulator.script("Hello, A.");
  expect(await run("run greet --var name=A", { PREAMBLE_ADMIN_KEY: ADMIN_KEY })).toMatchObject({
    status: 0,
    stdout: "Hello, A.\n",
  });
});

test("a wrong key is status 2", async () => {
  expect(await run("eval read", { PREAMBLE_API_KEY: "wrong" })).toMatchObject({ status: 2, stdout: "" });
});

test("a schema alone keeps the stored prompt's cited fields, and --schema v1 brings only its own", async () => {
  const output = { type: "object", schema: INVOICE };
  const { id } = await server.client.prompts.create({ name: "cited", system: "Read.", output });
  await server.client.prompts.update(id, { output: { ...output, cite: ["total"] } });

  server.simulator.script({ json: { total: 501, due: null, citations: [] } });
  const documents = [{ text: "The total is 500." }];
  expect(await server.client.object({ promptId: "cited", schema: INVOICE, documents })).toMatchObject({
    object: { total: null },
    grounding: { dropped: ["total"] },
  });

  server.simulator.script(readInvoice, readInvoice, readInvoice);
  const { summary } = JSON.parse((await run("eval cited@v2 --schema v1 -d golden/read.jsonl --json")).stdout);
  expect(summary).toMatchObject({ right: 3, groundingRatio: null });
});

test("erase needs --yes, and then erases the user", async () => {
  const userId = "ann/é?";
  const { id } = await server.client.generate({ prompt: "Hello.", userId });
  expect(await run(`erase ${userId}`)).toMatchObject({ status: 2, stderr: expect.stringContaining("--yes") });
  expect((await server.client.runs.get(id)).userId).toBe(userId);
  expect(await run(`erase ${userId} --yes`)).toMatchObject({ status: 0, stdout: `Erased "${userId}".\n` });
  expect((await server.client.runs.get(id)).userId).toBe("");
});
