import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { project } from "../eval/project.ts";
import { byDotprompt, converted } from "../support/converted.ts";
import { CORPUS, readCorpus } from "../support/corpus.ts";
import { preamble } from "./preamble.ts";

/** The file's first prompt. Its name says nothing of the format. */
function convert(text, files = {}, fileName = "a.txt") {
  return converted(project({ [fileName]: text, ...files }).path(fileName));
}

describe("Dotprompt", () => {
  it.each([
    '{{role "system"}}\nBe kind.\n{{role "user"}}\n2+2?\n{{role "model"}}\n4\n{{role "user"}}\n{{name}}',
    "{{! note }}\nHi {{#if vip}}dear {{vip}}{{else if name}}{{name}}{{else}}you{{/if}} {{vip}}.",
    "Go\n{{#each orders}}\n  {{@index}}. {{id}} for {{../name}}{{#unless @last}},{{/unless}}\n  {{#each tags as |tag n|}}{{n}}={{tag}} {{@root.name}}{{/each}}\n{{else}}\nnone\n{{/each}}",
    "{{#with user}}{{city}}{{/with}} {{#if user.home.street}}x{{/if}} {{#each user}}{{@key}}={{this}};{{/each}}.",
    '{{#ifEquals name "Ann"}}A{{else}}B{{/ifEquals}} {{~#unlessEquals vip 1}} C {{/unlessEquals~}} \\{{raw}} {% a {#',
    '{{#if orders}}{{orders.length}} {{orders.[0].id}} {{json orders}} {{json orders indent=2}}{{/if}} {"n": "{{name}}"}',
  ])("renders as its own library does: %#", async (source) => {
    const { turns } = await convert(source, {}, "a.prompt");
    const orders = [{ id: 0, tags: ["x", "y"] }, { tags: [] }];
    for (const input of [
      { name: "Ann" },
      { name: "<b>", vip: 1, orders, user: { city: "Oslo" } },
      { name: "", vip: 0, orders: [] },
    ])
      expect(await turns(input)).toEqual(await byDotprompt(source, input));
  });

  it("carries the schema, settings and defaults, from a file saved on Windows", async () => {
    const source = `---\nmodel: anthropic/claude-sonnet-4-5\nconfig:\n  temperature: 0.2\n  maxOutputTokens: 300\ninput:\n  default: {who: you}\noutput:\n  schema:\n    title: string\n---\nHi {{who}}`;
    const { prompt, turns, remarks } = await convert(`\uFEFF${source.replaceAll("\n", "\r\n")}`);
    expect(prompt.definition).toMatchObject({
      model: "claude-sonnet-4-5",
      maxTokens: 300,
      output: { schema: { required: ["title"] } },
    });
    expect(await turns({})).toEqual(["user: Hi you"]);
    expect(remarks).toEqual([expect.stringMatching(/^4 warning "config.temperature" \(0.2\)/)]);
  });
});

it("reads Langfuse's chat prompt", async () => {
  const source = {
    name: "team/critic",
    version: 3,
    type: "chat",
    prompt: [
      { role: "system", content: "Be {{tone}}. {{not a variable}}" },
      { type: "placeholder", name: "past" },
      { type: "chatmessage", role: "user", content: '{"film":{{film-name}}}' },
    ],
    config: { model: "gpt-4o", max_tokens: "50" },
    labels: ["production", "latest"],
    tags: ["films"],
    commitMessage: "Shorter",
  };
  const { prompt, turns, remarks } = await convert(JSON.stringify({ data: [source] }, null, "\t"));
  expect(prompt).toMatchObject({
    name: "team/critic",
    version: 3,
    details: { tags: ["films"], note: "Shorter" },
    definition: { maxTokens: 50 },
  });
  expect(await turns({ tone: "kind", film_name: "1" })).toEqual([
    "system: Be kind. {{not a variable}}",
    'user: {"film":1}',
  ]);
  expect(remarks.join("\n")).toMatch(/kept as text.*"past".*"film_name".*production.*gpt-4o/s);
});

it("reads a Messages API body, and keeps any text that has no variable as it is", async () => {
  const tools = [{ name: "find", input_schema: { type: "object" } }];
  const pieces = fc.array(fc.constantFrom("{", "}", "%", "#", "-", '"', "\\", " x y ", "\n<!-- user -->\n"), {
    maxLength: 12,
  });
  await fc.assert(
    fc.asyncProperty(pieces, async (parts) => {
      const text = `a ${parts.join("")} b`;
      const messages = [{ role: "user", content: [{ type: "text", text }] }];
      const { prompt, turns } = await convert(JSON.stringify({ system: "S", messages, tools }));
      expect(await turns({})).toEqual(["system: S", `user: ${text}`]);
      expect(prompt.definition.tools).toEqual([{ name: "find", inputSchema: { type: "object" } }]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

it("reads Prompty's roles, defaults, outputs and history loop", async () => {
  const { prompt, turns, remarks } = await convert(
    "---\nmodel:\n  configuration: {api_key: hush}\ninputs:\n  - {name: who, kind: string, default: Ann}\noutputs:\n  - {name: score, kind: float}\n---\nsystem:\nHelp {{who}}.{% if note %} {{note}}{% endif %}\n{% for m in past %}\n{{m.role}}:\n{{m.content}}\n{% endfor %}\n# User:\n{{q}}\n",
  );
  expect(await turns({ q: "Why?" })).toEqual(["system: Help Ann.", "user: Why?"]);
  expect(prompt.definition.output.schema.properties).toEqual({ score: { type: "number" } });
  expect(remarks.at(-1)).toMatch(/^11 warning The conversation "past"/);
  expect(remarks.join()).not.toContain("hush");
});

it("reads Semantic Kernel's variables, messages and config.json", async () => {
  const config = {
    execution_settings: { default: { max_tokens: 60 } },
    input_variables: [{ name: "style", default: "dry" }],
  };
  const plugin = await convert(
    '{{$input}} {{ $INPUT }} {{$Style}} {{ "}}" }}',
    { "joke/config.json": JSON.stringify(config) },
    "joke/skprompt.txt",
  );
  expect(plugin.prompt).toMatchObject({ name: "joke", definition: { maxTokens: 60 } });
  expect(await plugin.turns({ input: "a" })).toEqual(["user: a a dry }}"]);
  const chat = await convert(
    'name: chat\ntemplate: |\n  <message role="system">A &amp; B</message>\n  <message role="user">{{$q}}</message>\n',
  );
  expect(await chat.turns({ q: "?" })).toEqual(["system: A & B", "user: ?"]);
});

it.each([
  ["Hi\n{{> footer}}", /^2 error \{\{> footer\}\} is a partial/],
  ['{{role "user"}}\n\n{{media url=a}}', /^3 error .*an image/],
  ["{{#if a}}\n{{role 'user'}}{{/if}}", /^2 error .*outside any block/],
  ["a\n{{#if a > 1}}{{/if}}", /^2 error Handlebars cannot parse/],
  ["user:\nHi\nassistant:\nWell", /^4 error .*ends in an assistant turn/],
  ["user:\nHi\nsystem:\nLate\nuser:\nHi", /^4 error System text comes after/],
  ["system:\nS\nuser:\n\na\n{{ a | wordwrap }}", /^6 error .*wordwrap/],
  ["{{$a}}\n{{time.now}}", /^2 error .*calls a function/],
  ['[{"role": "user",\n"content": [{"type": "image"}]}]', /^2 error .*"image"/],
  ['{"name": "a", "prompt": "@@@langfusePrompt:name=b|version=1@@@"}', /^1 error .*another prompt/],
  ['{"name": "a",\n"prompt": "b" "c"}', /^2 error/],
  ["---\nmodel: &a [*a]\n---\nHi", /^2 error .*an alias holds itself/],
  ['{"type": "chat",\n"prompt": "[]"}', /^2 error A chat prompt is a list/],
  ['[{"role": "assistant", "content": "",\n"tool_calls": [{"id": "1"}]}]', /^2 error .*a tool call/],
  ['{{role "user"}}{{a-b}}\n{{a_b}}', /^2 error .*both be the variable/],
])("names what stops %j, with its line", async (source, remark) => {
  const { file, remarks } = await convert(source);
  expect(file).toBeUndefined();
  expect(remarks).toContainEqual(expect.stringMatching(remark));
});

it.each([
  ["a.json", '{"prompt": "{{true}} {{not}}"}'],
  ["a.prompt", "{{[true]}} {{not}}"],
  ["skprompt.txt", "{{$true}} {{$not}}"],
])("renames a variable that Jinja would read as a keyword, in %s", async (fileName, source) => {
  const { turns, remarks } = await convert(source, {}, fileName);
  expect(await turns({ true_: "a", not_: "b" })).toEqual(["user: a b"]);
  expect(remarks.join()).toMatch(/"true" is now "true_".*"not" is now "not_"/);
});

it.each([
  [
    '{"prompt": "a", "config": {"response_format": {"json_schema": {\n"description": "D", "schema": {"type": "object", "properties": {}}}}}}',
    /^2 warning ".*json_schema.description" is left out/,
  ],
  ["---\noutput:\n  schema:\n    kind?(enum): a\n---\nHi", /^3 warning .*neither Picoschema nor/],
  ['{"prompt": "a",\n"tags": [1]}', /^2 warning "tags" .*cannot take this value/],
  ["---\noutputs:\n  n:\n    type: integer\n    maximum: 5\n---\nuser:\na", /^5 warning "outputs.n.maximum"/],
  ['\n<message role="user" name="Bob">a</message>', /^2 warning name="Bob" is left out/],
  ["a\n{{#each prices}}{{this}}{{/each}}", /^2 warning "prices" is taken to be a list/],
])("lists what %j loses, with its line", async (source, remark) => {
  const { file, remarks } = await convert(source);
  expect(file).toBeDefined();
  expect(remarks).toContainEqual(expect.stringMatching(remark));
});

it("prefers a setting to one of the same name in the metadata", async () => {
  const config = { metadata: { model: "claude-haiku-4-5" }, model: "claude-sonnet-4-5" };
  const { prompt, remarks } = await convert(JSON.stringify({ prompt: "a", config }));
  expect(prompt.definition.model).toBe("claude-sonnet-4-5");
  expect(remarks).toEqual([expect.stringMatching(/"config.metadata.model" .*given twice/)]);
});

it("leaves the text of a raw block in Prompty as it is", async () => {
  const raw = "{{q}}\n{% if a %}b{% endif %}";
  const { turns } = await convert(
    `---\ninputs: {q: Hi}\n---\nuser:\n{{q}} {% raw %}${raw}{% endraw %} {{q}}`,
  );
  expect(await turns({})).toEqual([`user: Hi ${raw} Hi`]);
});

it("converts what it can, overwrites nothing, and fails for the rest", async () => {
  const list = ["old", "new"].map((name) => ({ name, prompt: "Hi {{a}}" }));
  const { folder: cwd } = project({ "all.json": JSON.stringify(list), "prompts/old@v1.md": "Mine" });
  const { status, stderr } = await preamble(["convert", "all.json", "gone.json"], { cwd });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/not overwritten.*gone.json/s)]);
  const files = readdirSync(join(cwd, "prompts")).map((name) =>
    readFileSync(join(cwd, "prompts", name), "utf8"),
  );
  expect(files).toEqual(["<!-- user -->\nHi {{ a }}\n", "Mine"]);
});

it.skipIf(!CORPUS)("converts the public prompts, and Dotprompt's as its library renders them", async () => {
  const rows = readCorpus("prompts.jsonl").filter(({ id }) => /^(dotprompt|prompty|contoso|sk)-/.test(id));
  const needsMore = /\{\{#?>|\{\{(media|section|add|json this|date|[\w.]*recall)\b/;
  const inScope = [];
  for (const { id, text } of rows) {
    const { file, prompt, turns, remarks } = await convert(text);
    if (!needsMore.test(text)) inScope.push(file !== undefined);
    if (!file) expect(remarks.join(), id).toMatch(/\d+ error /);
    if (!file || !id.startsWith("dotprompt")) continue;
    const user = { name: "A", preferences: { notifications: true } };
    const lists = { user, orders: [{ id: 1, items: [{ name: "pen", price: 2 }] }] };
    for (const names of [prompt.variables, prompt.requiredVariables]) {
      const input = Object.fromEntries(names.map((name) => [name, lists[name] ?? `<${name}>`]));
      expect(await turns(input), id).toEqual(await byDotprompt(text, input));
    }
  }
  const converted = inScope.filter(Boolean).length;
  console.log(`${converted} of ${inScope.length} in scope, of ${rows.length}`);
  expect(converted / inScope.length).toBeGreaterThanOrEqual(0.9);
});
