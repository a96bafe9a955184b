import { afterAll, beforeAll, expect, test } from "vitest";
import { parseJson } from "../../src/client/index.ts";
import { batchProvider, run } from "../../src/library/index.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { preamble } from "../cli/preamble.ts";
import { project } from "../eval/project.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { startServer } from "../support/server.ts";
import { deployment } from "./chat/rig.ts";

const ID = "2512292042121000001";
const EXACT = `{"id":${ID},"2024":[-${ID}],"2023":{"b":1,"0":2}}`;
const OUTPUT = `{"id":${ID},"9":1,"8":2}`;
const schemaOf = (...names) =>
  `{"properties":{${names.map((name) => `"${name}":{"type":"integer"}`)}},"required":["id"],"type":"object"}`;
const tools = [{ name: "find", inputSchema: parseJson(schemaOf("id", 2024, 2023)) }];
const toolCalls = [{ name: "find", input: parseJson(EXACT) }];
const json = JSON.stringify;

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.close());

test("a tool call and its result stay exact through the stream, storage, replay, export and import", async () => {
  const app = deployment();
  const { id: agentId } = await app.client.agents.create({
    name: "Finder",
    tools,
    metadata: parseJson(EXACT),
  });
  app.simulator.script({ toolCalls });
  const messages = [
    { id: "m", role: "user", parts: [{ type: "text", text: "Find." }], metadata: parseJson(OUTPUT) },
  ];
  const first = await app.say({ agentId, messages, metadata: parseJson(EXACT) });
  const { sessionId } = first;
  expect(json(first.toolCalls[0].input)).toBe(EXACT);
  expect(json(app.lastRequest().tools[0].input_schema)).toBe(schemaOf("id", 2024, 2023));
  const toolResults = [{ toolCallId: first.toolCalls[0].id, output: parseJson(OUTPUT) }];
  await app.say({ agentId, sessionId, toolResults });
  await app.settle();

  const moved = deployment({ simulator: app.simulator });
  await moved.client.transfer.import((await Array.fromAsync(app.client.transfer.export())).join(""));
  for (const { client } of [app, app.isolate(), moved]) {
    await (await client.chat({ agentId, sessionId, message: "Again." })).result;
    const sent = json(app.lastRequest());
    for (const part of [`"input":${EXACT}`, json(OUTPUT).slice(1, -1), schemaOf("id", 2024, 2023)])
      expect(sent).toContain(part);
    const transcript = json(await client.sessions.transcript(sessionId, { agentId }));
    for (const part of [`"input":${EXACT}`, `"output":${OUTPUT}`]) expect(transcript).toContain(part);
    expect(json((await client.sessions.get(sessionId, { agentId })).metadata)).toBe(EXACT);
    expect(json((await client.agents.get(agentId)).metadata)).toBe(EXACT);
  }
});

test("a run's metadata stays exact in the ledger", async () => {
  const app = deployment();
  const { id } = await app.client.generate({ prompt: "Hello.", metadata: parseJson(EXACT) });
  await app.idle();
  expect(json((await app.client.runs.get(id)).metadata)).toBe(EXACT);
});

test("a batch's tool call stays exact", async () => {
  const simulator = new Simulator();
  simulator.script({ toolCalls });
  const provider = batchProvider({ apiKey: "test", fetch: simulator.fetch, gatherMs: 1, pollMs: 1 });
  const result = await run({ question: "Find.", agent: { tools } }, { provider });
  expect(json(result.toolCalls[0].input)).toBe(EXACT);
});

test("the client refuses a float that has lost digits", async () => {
  await expect(
    server.client.generate({ promptId: "any", variables: { id: Number(ID) } }),
  ).rejects.toMatchObject({
    code: "validation_failed",
    param: "/variables",
  });
});

test("in workerd, variables, a schema and an answer keep their digits and their order", async () => {
  const template = "{% for key, value in v.items() %}{{ key }}={{ value }};{% endfor %}";
  const output = (...names) => ({ type: "object", schema: parseJson(schemaOf(...names)) });
  const saved = await server.client.prompts.create({
    name: "years",
    syntax: "jinja",
    template,
    output: output("id", 9, 8),
  });
  server.simulator.script({ text: OUTPUT });
  const body = `{"promptId":"years","variables":{"v":${EXACT}}}`;
  const headers = { accept: "application/json" };
  const response = await server.send("POST", "/v1/agents/default/generation", body, { headers });
  expect(await response.text()).toContain(`"object":${OUTPUT}`);
  const sent = server.simulator.requests.at(-1);
  expect(sent.messages[0].content.at(-1).text).toBe(`id=${ID};2024=[-${ID}];2023={"b":1,"0":2};`);
  expect(Object.keys(sent.output_config.format.schema.properties)).toEqual(["id", "9", "8"]);

  const reordered = await server.client.prompts.update(saved.id, { output: output("id", 8, 9) });
  expect(reordered.version).toBe(2);
  expect(reordered.fingerprint).not.toBe(saved.fingerprint);
});

test("the command keeps them in files, --var, golden sets and reports", async () => {
  const file = `---\nsyntax: jinja\noutput:\n  schema: ${schemaOf("id", 9, 8)}\n---\n<!-- user -->\nOrder {{ v.id }}: {{ v }}\n`;
  const { folder: cwd } = project({
    "prompts/order@v1.md": file,
    "golden/order.csv": `v,expected.id\n"${EXACT.replaceAll('"', '""')}",${ID}\n"${OUTPUT.replaceAll('"', '""')}",2512292042121000000\n`,
  });
  const command = (...args) =>
    preamble([...args, "--url", server.url], { cwd, env: { PREAMBLE_API_KEY: ADMIN_KEY } });
  expect(await command("push")).toMatchObject({ status: 0 });
  server.simulator.script({ text: OUTPUT }, { text: OUTPUT }, { text: OUTPUT });
  expect((await command("run", "order", "--var", `v=${EXACT}`)).stdout.replace(/\s/g, "")).toBe(OUTPUT);
  expect(json(server.simulator.requests.at(-1).messages)).toContain(json(`Order ${ID}: ${EXACT}`));
  const { stdout } = await command("eval", "order", "--json");
  expect(parseJson(stdout).summary).toMatchObject({ right: 1, total: 2 });
  expect(stdout).toContain(ID);
});

test("push says when the deployment holds a file's keys in ascending order", async () => {
  const schema = schemaOf("id", 9, 8);
  await server.client.prompts.create({
    name: "old",
    syntax: "jinja",
    template: "Go.",
    output: { type: "object", schema: JSON.parse(schema) },
  });
  const { folder: cwd } = project({
    "prompts/old@v1.md": `---\noutput:\n  schema: ${schema}\n---\n<!-- user -->\nGo.\n`,
  });
  const pushed = await preamble(["push", "--url", server.url], { cwd, env: { PREAMBLE_API_KEY: ADMIN_KEY } });
  expect(pushed, pushed.stderr).toMatchObject({ status: 0, stdout: "0 new, 1 unchanged.\n" });
  expect(pushed.stderr).toMatch(/warning: The deployment has old@v1\+\w{8}, in which keys/);
});
