import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { formatPromptFile, promptFileName } from "../../src/core/prompts/file.ts";
import { compilePrompt } from "../../src/core/prompts/prompt.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";

function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), "preamble-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

const including = (includes, text = "Own.") => `---\nincludes: [${includes}]\n---\n${text}`;
const pointingTo = (schema) => `---\noutput:\n  schema: ${schema}\n---\nExtract.`;

test("a file renders to text and the reference that the API would give", async () => {
  const registry = new PromptRegistry(
    folderOf({ "sum@v2.md": "\uFEFFBe brief.\r\n<!-- user -->\r\nIn {{ n }} words.\r\n" }),
  );
  const definition = { syntax: "jinja", system: "Be brief.", template: "In {{ n }} words." };
  const { ref } = await compilePrompt({ name: "sum", version: 2, definition });
  expect(await registry.render("sum@v2", { n: 180 })).toMatchObject({
    ref,
    text: "Be brief.\n\nIn 180 words.",
  });
});

test("rendered text has untrusted values wrapped", async () => {
  const registry = new PromptRegistry({ "a@v1.md": "---\nuntrusted: mail\n---\n<!-- user -->\n{{ mail }}" });
  expect((await registry.render("a", { mail: "hi" })).text).toMatch(
    /^<untrusted_document id="mail">\s*hi\s*<\/untrusted_document>$/,
  );
});

test("an edit without a version bump keeps the version and changes the fingerprint", async () => {
  const folder = folderOf({ "a@v1.md": "One." });
  const before = await new PromptRegistry(folder).get("a");
  writeFileSync(join(folder, "a@v1.md"), "Two.");
  const registry = new PromptRegistry(folder);
  const after = await registry.get("a");
  expect(after.version).toBe(1);
  expect(after.fingerprint).not.toBe(before.fingerprint);
  await expect(registry.get(before.ref)).rejects.toMatchObject({ code: "prompt_fingerprint_mismatch" });
});

test("a bare name is the newest version, and an exact name beats a reference", async () => {
  const registry = new PromptRegistry({
    "a@v9.md": "9",
    "a@V10.md": "10",
    "a@v9@v1.md": "x",
    "README.md": "{{",
    "._a@v11.md": "",
  });
  expect((await registry.get("a")).version).toBe(10);
  expect((await registry.get("a@v9")).name).toBe("a@v9");
  expect((await registry.list()).map((prompt) => prompt.file.path)).toEqual([
    "a@v9.md",
    "a@V10.md",
    "a@v9@v1.md",
  ]);
});

test("names that no file could carry are found by name", async () => {
  const names = ["../up", "Team/Notes", "team/notes", "CON", "a:b%20"];
  const files = names.map((name) => [
    promptFileName(name, 1),
    formatPromptFile({ name, definition: { system: name } }),
  ]);
  const registry = new PromptRegistry(folderOf(Object.fromEntries(files)));
  for (const name of names)
    expect(await registry.get(`${name}@v1`)).toMatchObject({ name, definition: { system: name } });
});

test("includes are pinned, and text that two of them share is sent once", async () => {
  const registry = new PromptRegistry({
    "base@v1.md": "Old.",
    "base@v2.md": "Base.",
    "tone@v1.md": including("base", "Tone."),
    "a@v1.md": including("tone, base@v2"),
  });
  const [a, tone, base] = await Promise.all(["a", "tone", "base"].map((name) => registry.get(name)));
  expect(a.definition.includes).toEqual([tone.ref, base.ref]);
  expect((await registry.render("a")).system).toBe("Base.\n\nTone.\n\nOwn.");
});

test.each([
  [{ "a@v1.md": including("b"), "b@v1.md": including("a") }, /cycle: a@v1.md -> b@v1.md -> a@v1.md/],
  [{ "a@v1.md": including("b") }, /^a@v1.md:2: There is no prompt "b"/],
  [{ "a@v1.md": including("b@production"), "b@v1.md": "B" }, /Labels live on a deployment/],
  [{ "a@v1.md": including("b"), "b@v1.md": "{{ x }}" }, /^a@v1.md:2: .*variable "x"/],
  [
    { "a@v1.md": "---\nmodel: m\n---\n\nS\n<!-- user -->\n\nT\n{{ a | b }}" },
    /^a@v1.md:9: \{\{ a \| b \}\} uses/,
  ],
  [{ "a@v1.md": "" }, /^a@v1.md:1: A prompt needs/],
  [{ "a@v1.md": "A", "a@v01.md": "B" }, /same version/],
  [{ "a@v1.md": "A", "a@2.md": "B" }, /^a@2.md:1: .*Rename it/],
  [{ "a@v1.md": pointingTo("s.json") }, /^a@v1.md:3: Cannot read s.json/],
  [{ "a@v1.md": pointingTo("s.json"), "s.json": "{,}" }, /^a@v1.md:3: s.json: It is not a JSON Schema/],
])("folder %# is refused with the file and the cause", async (files, message) => {
  await expect(new PromptRegistry(files).list()).rejects.toThrow(message);
});

test("a broken file does not stop another from loading", async () => {
  expect((await new PromptRegistry({ "a@v1.md": "A", "b@v1.md": "{{" }).get("a")).name).toBe("a");
});

test.each(["latin1", "utf16le"])("a file in %s is refused, not garbled", async (encoding) => {
  const registry = new PromptRegistry(folderOf({ "a@v1.md": Buffer.from("Café menu", encoding) }));
  await expect(registry.get("a")).rejects.toThrow("Save it as UTF-8");
});

describe("a schema file", () => {
  test("in JSON gives the same fingerprint as the schema written inline", async () => {
    const json = '{"type": "object", "properties": {"b": {}, "a": {}}}';
    const registry = new PromptRegistry(
      folderOf({ "a@v1.md": pointingTo("./s.json"), "a@v2.md": pointingTo(json), "s.json": `\uFEFF${json}` }),
    );
    const [one, two] = await registry.list();
    expect(one.hash).toBe(two.hash);
  });

  const module = (field) => `import { z } from "zod";
    export const Day: z.ZodType = z.int();
    export const Term = z.object({ ${field}: Day }).refine((term) => term.${field} !== 13, "Unlucky.");`;

  test("in TypeScript gives its schema and refinements, and is read again by a new registry", async () => {
    const folder = folderOf({
      "a@v1.md": pointingTo("s.ts#Term"),
      "a@v2.md": pointingTo("s.ts"),
      "s.ts": module("days"),
    });
    const prompt = await new PromptRegistry(folder).get("a@v1");
    expect(prompt.definition.output.schema.required).toEqual(["days"]);
    expect(prompt.file.schemaSource).toBe(module("days"));
    expect(await prompt.refine({ days: 13 })).toMatchObject([
      { message: expect.stringContaining("Unlucky.") },
    ]);
    await expect(new PromptRegistry(folder).get("a@v2")).rejects.toThrow("It exports Day, Term");

    writeFileSync(join(folder, "s.ts"), module("weeks"));
    expect((await new PromptRegistry(folder).get("a@v1")).definition.output.schema.required).toEqual([
      "weeks",
    ]);
  });

  test.each([
    ["s.mjs", 'import { z } from "zod"; export default z.object({ a: z.string() });'],
    ["s.js", 'import * as z from "zod"; export const S = z.object({ a: z.string() });'],
    ["s.cjs", 'const { z } = require("zod"); module.exports = z.object({ a: z.string() });'],
  ])("in %s is found without naming the export", async (name, source) => {
    const prompt = await new PromptRegistry(folderOf({ "a@v1.md": pointingTo(name), [name]: source })).get(
      "a",
    );
    expect(prompt.definition.output.schema.required).toEqual(["a"]);
  });
});

test("the registry bundles for a platform without Node's modules", async () => {
  const options = { bundle: true, write: false, metafile: true, format: "esm", platform: "browser" };
  const { metafile } = await build({ entryPoints: ["src/library/registry/registry.ts"], ...options });
  expect(Object.keys(metafile.inputs).filter((path) => path.includes("jiti"))).toEqual([]);
});
