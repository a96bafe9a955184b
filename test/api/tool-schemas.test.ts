import { describe, expect, test } from "vitest";
import { compilePrompt } from "../../src/core/prompts/prompt.ts";
import { PromptRegistry, run } from "../../src/library/index.ts";
import { preamble } from "../cli/preamble.ts";
import { simulated } from "../core/output/rig.ts";
import { project, promptFile } from "../eval/project.ts";
import { deployment } from "./chat/rig.ts";

const text = { type: "string" };
const withField = (a, more = {}) => ({ type: "object", properties: { a }, ...more });
const toolsOf = (inputSchema) => [{ name: "find", inputSchema }];

/** The status that the simulator gives the schema as it stands. */
async function statusOf(simulator, input_schema) {
  const body = {
    model: "claude-sonnet-5-6",
    max_tokens: 2000,
    messages: [{ role: "user", content: "Hello." }],
    tools: [{ name: "find", input_schema }],
  };
  const headers = {
    "x-api-key": "test",
    "anthropic-version": "2023-06-01",
    "content-type": "application/json",
  };
  return (
    await simulator.fetch("http://127.0.0.1/v1/messages", {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    })
  ).status;
}

test.each([
  [
    withField({ minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false }),
    withField({ exclusiveMinimum: 0, maximum: 9 }),
  ],
  [
    withField(
      { items: [text], additionalItems: false },
      { $schema: "http://json-schema.org/draft-07/schema#" },
    ),
    withField({ prefixItems: [text], items: false }),
  ],
  [
    withField({ items: [text, { $ref: "#/properties/a/items/0" }] }),
    withField({ prefixItems: [text, { $ref: "#/properties/a/prefixItems/0" }] }),
  ],
  [
    withField({ $ref: "#/definitions/items" }, { definitions: { items: { anyOf: [{ items: [text] }] } } }),
    withField(
      { $ref: "#/definitions/items" },
      { definitions: { items: { anyOf: [{ prefixItems: [text] }] } } },
    ),
  ],
  [
    withField({ examples: "x" }, { required: ["a", "a"] }),
    withField({ examples: ["x"] }, { required: ["a"] }),
  ],
  [withField({ ...text, $id: "#/properties/a" }), withField(text)],
  [withField({ $id: "#a" }), withField({ $anchor: "a" })],
])("%j is stored as written, and sent in draft 2020-12", async (written, sent) => {
  const app = deployment();
  expect(await statusOf(app.simulator, written)).toBe(400);
  const { id: agentId, tools } = await app.client.agents.create({ name: "A", tools: toolsOf(written) });
  expect(tools).toEqual(toolsOf(written));
  await app.client.prompts.create({ name: "p", template: "Go.", tools: toolsOf(written) });
  for (const call of [{ agentId, prompt: "Go." }, { promptId: "p" }]) {
    await app.client.generate(call);
    expect(app.lastRequest().tools[0].input_schema).toEqual(sent);
  }
});

test("a schema that the provider takes is sent unchanged", async () => {
  const inner = { type: "object", properties: { "b[c]": { const: { items: [1], exclusiveMinimum: true } } } };
  const schema = withField(
    { anyOf: [inner, { ...text, nullable: true }] },
    { $schema: "http://json-schema.org/draft-07/schema#" },
  );
  const { simulator, provider } = simulated();
  await run({ question: "Go.", agent: { tools: toolsOf(schema) } }, { provider });
  expect(simulator.requests[0].tools[0].input_schema).toEqual(schema);
});

describe.each([
  [withField(text, { anyOf: [{ required: ["a"] }] }), "/anyOf", "inside a property"],
  [withField(text, { oneOf: [{ required: ["a"] }] }), "/oneOf", "inside a property"],
  [withField(text, { allOf: [{ required: ["a"] }] }), "/allOf", "Merge its parts"],
  [{ type: "object", properties: { "filter[id]": text } }, "/properties/filter[id]", 'as in "filter_id"'],
  [{ type: "object", properties: { ["a".repeat(65)]: text } }, `/properties/${"a".repeat(65)}`, "1 to 64"],
  [withField({ deprecated: "yes" }), "/properties/a/deprecated", "true or false"],
])("%j", (schema, place, cure) => {
  const tools = toolsOf(schema);
  const onCall = {
    code: "validation_failed",
    message: expect.stringContaining(`"find" cannot be sent. inputSchema${place}`),
  };

  test("is refused on save, with the place and the cure", async () => {
    const { client, simulator } = deployment();
    expect(await statusOf(simulator, schema)).toBe(400);
    const refusal = {
      status: 400,
      param: `/tools/0/inputSchema${place}`,
      message: expect.stringContaining(cure),
    };
    await expect(client.agents.create({ name: "A", tools })).rejects.toMatchObject(refusal);
    await expect(client.prompts.create({ name: "p", template: "Go.", tools })).rejects.toMatchObject(refusal);
  });

  test("opens from a file or an export that already holds it, and its calls fail before any spend", async () => {
    const prompt = await new PromptRegistry({ "p@v1.md": promptFile({ tools }) }).get("p");
    const { simulator, provider } = simulated();
    await expect(run({ prompt, question: "Go." }, { provider })).rejects.toMatchObject(onCall);

    const [source, app] = [deployment(), deployment({ simulator })];
    const fine = { template: "Go.", tools: toolsOf(withField(text)) };
    const { id: agentId } = await source.client.agents.create({ name: "A", tools: fine.tools });
    await source.client.prompts.create({ name: "p", ...fine });
    const hashOf = async (definition) => (await compilePrompt({ name: "p", version: 1, definition })).hash;
    const exported = (await Array.fromAsync(source.client.transfer.export()))
      .join("")
      .replaceAll('{"properties":{"a":{"type":"string"}},"type":"object"}', JSON.stringify(schema))
      .replaceAll(await hashOf(fine), await hashOf({ ...fine, tools }));
    await app.client.transfer.import(exported);
    expect((await app.client.agents.get(agentId)).tools).toEqual(tools);
    await expect(app.client.generate({ promptId: "p" })).rejects.toMatchObject(onCall);
    await expect(app.say({ agentId, message: "Go." })).rejects.toMatchObject(onCall);
    expect(simulator.received).toBe(0);
  });
});

test("check fails a file whose tool cannot be sent", async () => {
  const tools = toolsOf({ type: "object", properties: { "filter[id]": text } });
  const { status, stdout } = await preamble(["check"], {
    cwd: project({ "prompts/p@v1.md": promptFile({ tools }) }).folder,
  });
  expect(stdout).toMatch(/p@v1\.md:2: error: .*"find" cannot be sent.*filter_id/);
  expect(status).toBe(1);
});
