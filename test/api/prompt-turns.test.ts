import { expect, it } from "vitest";
import { formatPromptFile, parsePromptFile } from "../../src/core/prompts/file.ts";
import { prefixSignature } from "../../src/core/request/signature.ts";
import { PromptRegistry } from "../../src/library/index.ts";
import { compile, failure } from "../core/prompts/support.ts";
import { deployment, user, words } from "./chat/rig.ts";
import { ask, startRoute } from "./messages/rig.ts";

const messages = [
  { role: "user", text: "2+2?" },
  { role: "assistant", text: "4" },
];
const sums = { name: "sums", system: "Add.", messages, template: "{{ sum }}?" };
const call = { promptId: "sums", variables: { sum: "3+3" } };
const turnsOf = (request) =>
  request.messages.map(({ role, content }) => `${role}: ${content.map(({ text }) => text).join("")}`);

it("sends a prompt's turns as real turns, and reads the fixed ones from the cache", async () => {
  const { client, lastRequest } = deployment();
  const long = words(3000);
  await client.prompts.create({ ...sums, messages: [{ role: "user", text: long }, messages[1]] });
  await client.generate(call);
  const { usage } = await client.generate({ ...call, variables: { sum: "1+1" } });
  expect(turnsOf(lastRequest())).toEqual([`user: ${long}`, "assistant: 4", "user: 1+1?"]);
  expect(usage.cacheReadTokens).toBeGreaterThan(3000);
});

it("signs the fixed turns with their roles, and no turn that has a variable", async () => {
  const { client } = deployment();
  const signed = async (name, turns, sum = "1") => {
    await client.prompts.create({ ...sums, name, messages: turns });
    return client.preview({ promptId: name, variables: { sum } });
  };
  const plain = await signed("plain", messages);
  expect(await prefixSignature(plain.request, messages)).toBe(plain.prefixSignature);
  const varying = await signed("varying", [...messages, { role: "user", text: "{{ sum }}" }], "2");
  expect(varying.prefixSignature).toBe(plain.prefixSignature);
  const swapped = await signed("swapped", [{ ...messages[0], role: "assistant" }, messages[1]]);
  expect(swapped.prefixSignature).not.toBe(plain.prefixSignature);
});

it("keeps a session's turns as they were at its start, and out of its transcript", async () => {
  const { client, say, lastRequest, texts, simulator } = deployment();
  const { id } = await client.prompts.create(sums);
  simulator.script("6", "Yes");
  const { sessionId } = await say(call);
  await client.prompts.update(id, { messages: null });
  await say({ sessionId, messages: [user("Sure?")] });
  expect(turnsOf(lastRequest())).toEqual([
    "user: 2+2?",
    "assistant: 4",
    "user: 3+3?",
    "assistant: 6",
    "user: Sure?",
  ]);
  expect(await texts(sessionId)).toEqual(["3+3?", "6", "Sure?", "Yes"]);
});

it("puts them ahead of the caller's own on the Messages route", async () => {
  const { client, post, lastSent } = startRoute();
  await client.prompts.create({ ...sums, template: undefined });
  await post(ask({ preamble: { promptId: "sums" } }));
  expect(lastSent().messages).toMatchObject([
    { role: "user", content: [{ text: "2+2?" }] },
    { role: "assistant", content: [{ text: "4" }] },
    { role: "user", content: "Hello?" },
  ]);
});

it("keeps the fingerprint of a definition that has none", async () => {
  expect((await compile({ template: "Hi", messages: [] })).hash).toBe(
    (await compile({ template: "Hi" })).hash,
  );
});

it.each([
  [{ messages: [{ role: "user", text: " " }] }, /messages\/0\/text.*blank/],
  [{ messages: [{ role: "user", text: "{{ a }}" }], untrusted: ["a"] }, /cannot be in an earlier turn/],
  [{ messages: [0, 1].map(() => ({ role: "user", text: "a".repeat(200_001) })) }, /400,002 characters/],
])("refuses turns that cannot be sent: %#", async (definition, message) => {
  expect((await failure(compile(definition))).message).toMatch(message);
});

it.each([
  { system: "S", messages, template: "T" },
  { messages },
  { messages: [{ role: "user", text: "a\n<!-- assistant -->\nb" }], template: "T" },
  { messages, template: "a\r\nb" },
  { system: "S", messages: [{ role: "assistant", text: "Hello." }, ...messages], template: "T" },
])("writes a file that gives the same turns back: %#", (fields) => {
  const definition = { ...fields, syntax: "jinja" };
  expect(parsePromptFile("a@v1.md", formatPromptFile({ name: "a", definition })).definition).toEqual(
    definition,
  );
});

it("keeps an assistant line above the first user line as system text, as version 0.1 did, and warns", async () => {
  const system = "Start each answer with:\n<!-- assistant -->\nThen answer.";
  const { definition } = parsePromptFile("a@v1.md", `${system}\n<!-- user -->\nT`);
  expect(definition).toEqual({ syntax: "jinja", system, template: "T" });
  const { warnings } = await deployment().client.prompts.check(definition);
  expect(warnings).toContainEqual(expect.objectContaining({ code: "role_line_in_text", line: 2 }));
});

it("renders a file's turns, and places a fault in one", async () => {
  const registry = new PromptRegistry({
    "a@v1.md": "S\n<!-- user -->\n{{ n }}\n<!-- assistant -->\n{{ '<!-- assistant -->' }}\n<!-- user -->\nT",
    "b@v1.md": "<!-- user -->\nU\n<!-- assistant -->\n\nA\n{{ $x }}\n<!-- user -->\nT",
  });
  expect((await registry.render("a", { n: 1 })).messages).toEqual([
    { role: "user", text: "1" },
    { role: "assistant", text: "<!-- assistant -->" },
  ]);
  expect((await failure(registry.get("b"))).message).toMatch(/^b@v1.md:6: /);
});

it("warns of a role line left in a text, and of a variable ahead of fixed turns", async () => {
  const { warnings } = await deployment().client.prompts.check({
    system: "Be kind.\nuser:\nHi",
    messages: [
      { role: "user", text: "{{ a }}" },
      { role: "assistant", text: words(3000) },
    ],
    template: "User: {{ a }}",
  });
  expect(warnings.filter(({ line }) => line)).toMatchObject([
    { code: "variable_in_message", path: "/messages/0/text" },
    { code: "role_line_in_text", path: "/system", line: 2 },
  ]);
});

it("keeps a description, tags and notes outside the fingerprint, and in an export", async () => {
  const { client } = deployment();
  const { id, ref } = await client.prompts.create({
    ...sums,
    description: "Adds.",
    tags: ["a"],
    note: "First",
  });
  await client.prompts.create({ name: "other", template: "Hi" });
  expect(await client.prompts.update(id, { tags: ["maths"] })).toMatchObject({
    ref,
    description: "Adds.",
    note: "First",
  });
  expect((await client.prompts.update(id, { system: "Sum." })).note).toBeUndefined();
  await client.prompts.update(id, { note: "Second" });

  const copy = deployment().client;
  await copy.transfer.import((await Array.fromAsync(client.transfer.export())).join(""));
  expect((await copy.prompts.list({ tag: "maths" })).data).toMatchObject([
    { description: "Adds.", tags: ["maths"], note: "Second", version: 2, messages },
  ]);
  expect(await copy.prompts.versions.get(id, 1)).toMatchObject({ ref, note: "First" });
});
