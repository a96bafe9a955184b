import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { compilePrompt, includedBy } from "../../../src/core/prompts/prompt.ts";
import { formatReference, LabelName, parseReference } from "../../../src/core/prompts/reference.ts";
import { compile, failure, renderTemplate } from "./support.ts";

const tool = (name) => ({ name, inputSchema: { type: "object" } });
const withSchema = (schema, more = {}) => ({ template: "t", output: { type: "object", schema, ...more } });

describe("the fingerprint", () => {
  test("is the start of the SHA-256 of the canonical JSON", async () => {
    const hash = createHash("sha256").update('{"system":"Be brief.","template":"Hi {{a}}"}').digest("hex");
    const prompt = await compile({ template: "Hi {{a}}", system: "Be brief." });
    expect(prompt).toMatchObject({ hash, ref: `greet@v2+${hash.slice(0, 8)}` });
  });

  test.each([
    [{ template: "\uFEFF t\n", system: " " }, { template: "t" }],
    [{ template: "t", syntax: "simple", output: { type: "text" } }, { template: "t" }],
    [
      { template: "t", untrusted: [], constant: [], includes: [], examples: [], tools: [] },
      { template: "t" },
    ],
    [
      withSchema({ a: 1, b: 2 }, { rules: [], cite: {}, maxAttempts: 3, groundingDrop: true }),
      withSchema({ b: 2, a: 1 }),
    ],
    [
      { template: "{{a}}{{b}}", untrusted: ["b", "a", "b"] },
      { template: "{{a}}{{b}}", untrusted: ["a", "b"] },
    ],
    [
      { template: "t", tools: [tool("b"), tool("a")] },
      { template: "t", tools: [tool("a"), tool("b")] },
    ],
  ])("is the same for %j and its plain form", async (spelt, plain) => {
    expect((await compile(spelt)).hash).toBe((await compile(plain)).hash);
  });

  test.each([
    [{ template: "t" }, { system: "t" }],
    [{ template: "t" }, { template: "t", syntax: "jinja" }],
    [{ template: "a\\r\nb" }, { template: "a\nb" }],
    [withSchema({ properties: { a: {}, b: {} } }), withSchema({ properties: { b: {}, a: {} } })],
  ])("differs between %j and %j", async (one, other) => {
    expect((await compile(one)).fingerprint).not.toBe((await compile(other)).fingerprint);
  });

  test("ignores line ends, which the full hash does not", async () => {
    const prompts = await Promise.all(["\n", "\r\n", "\r"].map((end) => compile({ template: `a${end}b` })));
    expect(new Set(prompts.map((prompt) => prompt.fingerprint)).size).toBe(1);
    expect(new Set(prompts.map((prompt) => prompt.hash)).size).toBe(3);
  });

  test("leaves included text to the full hash", async () => {
    const ref = "style@v1+00000000";
    const [one, other] = await Promise.all(
      ["a", "b"].map((system) => compile({ system: "s", includes: [ref] }, [{ ref, system }])),
    );
    expect(one.fingerprint).toBe(other.fingerprint);
    expect(one.hash).not.toBe(other.hash);
  });
});

describe("a definition", () => {
  const variables = (count) => Array.from({ length: count }, (_, index) => `{{v${index}}}`).join("");

  test.each([
    ["with no text", {}, "/template"],
    ["with a blank template", { system: "s", template: " \n" }, "/template"],
    ["one unit over the template limit", { template: `${"😀".repeat(5120)}x` }, "/template"],
    ["over the system limit", { system: "x".repeat(400_001) }, "/system"],
    ["that renders past the system limit", { syntax: "jinja", system: '{{ "x" * 400001 }}' }, "/system"],
    ["with eleven variables between its texts", { system: "{{a}}", template: variables(10) }, "/template"],
    ["with a misspelt untrusted name", { template: "{{mail}}", untrusted: ["mial"] }, "/untrusted"],
    ["with a misspelt constant", { system: "{{a}}", constant: ["b"] }, "/constant"],
    ["with two tools of one name", { system: "s", tools: [tool("a"), tool("b"), tool("a")] }, "/tools"],
    ["with a lone surrogate", { template: "a\ud800" }, "/template"],
    ["with a lone surrogate in a schema", withSchema({ title: "\udc00" }), "/output/schema/title"],
    ["with an infinite number", withSchema({ maximum: Number.POSITIVE_INFINITY }), "/output/schema/maximum"],
  ])("%s is refused", async (_, definition, param) => {
    expect(await failure(compile(definition))).toMatchObject({ code: "validation_failed", param });
  });

  test("at every limit is accepted, and limits apply only when given", async () => {
    const prompt = await compile({
      system: "x".repeat(400_000),
      template: ` ${variables(10).padEnd(10_240, "x")} `,
    });
    expect(prompt.variables).toHaveLength(10);
    const free = await compilePrompt({ name: "a", version: 1, definition: { template: variables(11) } });
    expect(free.variables).toHaveLength(11);
  });
});

test("including a prompt gives its rendered system text, after its own includes", async () => {
  const base = { ref: "base@v1+00000000", system: "Base." };
  const prompt = await compile({ syntax: "jinja", system: "{% raw %}{{a}}{% endraw %}", template: "{{b}}" }, [
    base,
  ]);
  expect(includedBy(prompt)).toEqual([base, { ref: prompt.ref, system: "{{a}}" }]);
});

test.each([
  [{ template: "t" }, "no system text"],
  [{ system: "{{a}}" }, 'the variable "a"'],
])("%j cannot be included", async (definition, reason) => {
  const prompt = await compile(definition);
  expect(() => includedBy(prompt)).toThrow(reason);
});

test.each([
  ["a", { name: "a" }],
  ["a@b@v3", { name: "a@b", version: 3 }],
  ["a@v3+0123abcd", { name: "a", version: 3, fingerprint: "0123abcd" }],
  ["a@staging", { name: "a", label: "staging" }],
  ["@v1", { name: "@v1" }],
  ["a@v3+012", { name: "a@v3+012" }],
])("the reference %s is read and written back", (text, reference) => {
  expect(parseReference(text)).toEqual(reference);
  expect(formatReference(reference)).toBe(text);
});

test.each(["v2", "V2", "2", "v2+0123abcd", "a@b", ""])("%j cannot be a label", (label) => {
  expect(LabelName.safeParse(label).success).toBe(false);
});

test("a tool's broken schema is refused by its place", async () => {
  const broken = { name: "a", inputSchema: { type: "object", properties: { q: { type: "strng" } } } };
  const tools = [{ name: "z", inputSchema: { type: "object" } }, broken];
  expect(await failure(compile({ system: "Hi", tools }))).toMatchObject({
    code: "validation_failed",
    param: "/tools/1/inputSchema/properties/q/type",
  });
});

test.each([
  [{ template: "{{ x }}" }, { x: 2 ** 64 }],
  [{ template: "{% if x.ids[0] > 1 %}a{% endif %}" }, { x: { ids: [-(2 ** 53)] } }],
  [{ template: "{{ x | int }}" }, { x: "12345678901234567890" }],
  [{ template: "{{ [x ** 64] }}" }, { x: 3 }],
  [{ template: "Hi", examples: [{ input: "a", output: { id: 2 ** 64 } }] }, {}],
])("%j with %j is refused, as a number lost digits", async (definition, values) => {
  await expect(renderTemplate({ ...definition, syntax: "jinja" }, values)).rejects.toThrow(/loses digits/);
});
