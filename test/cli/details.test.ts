import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { hasRefinements } from "../../src/core/output/zod.ts";
import { project } from "../eval/project.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { startServer } from "../support/server.ts";
import { preamble } from "./preamble.ts";

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.close());

const BODY = "Add.\n\n<!-- user -->\n2+2?\n\n<!-- assistant -->\n4\n\n<!-- user -->\n{{ sum }}?\n";

test("push and pull carry turns, a description, tags and notes", { timeout: 120_000 }, async () => {
  const { folder: cwd } = project({
    "a/sums@v1.md": `---\n# Ours\ndescription: Adds.\nnote: First\n---\n${BODY}`,
  });
  const run = (line) =>
    preamble([...line.split(" "), "--url", server.url], { cwd, env: { PREAMBLE_API_KEY: ADMIN_KEY } });
  const read = (folder) => readFileSync(join(cwd, folder, "sums@v1.md"), "utf8");
  await run("push --prompts a");
  const { promptId, note } = await server.client.prompts.resolve("sums");
  expect(note).toBe("First");

  await server.client.prompts.update(promptId, { tags: ["maths"], description: "Theirs." });
  writeFileSync(join(cwd, "a/sums@v1.md"), read("a").replace("First", "Reworded"));
  expect(await run("pull --prompts a")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"Theirs."'),
  });
  expect(read("a")).toBe(`---\n# Ours\ndescription: Adds.\nnote: Reworded\ntags:\n  - maths\n---\n${BODY}`);

  expect((await run("push --prompts a")).stdout).toContain("the description of sums");
  await run("pull --prompts b");
  expect(read("b")).toBe(`---\ndescription: Adds.\ntags:\n  - maths\nnote: Reworded\n---\n${BODY}`);
  expect((await run("diff --prompts b")).status).toBe(0);
});

test.each([
  [z.object({ n: z.int().min(1), t: z.string().default("a") }), false],
  [z.object({ n: z.array(z.number().refine(Boolean)) }), true],
  [z.object({ n: z.number() }).superRefine(() => {}), true],
  [z.object({ s: z.string().regex(/a/i) }), true],
])("push knows whether a Zod schema checks more than its JSON Schema: %#", (schema, expected) => {
  expect(hasRefinements(schema)).toBe(expected);
});

test("push warns of the callers that a version which is live at once breaks", {
  timeout: 120_000,
}, async () => {
  const { client, key } = await server.newAccount();
  await client.prompts.create({ name: "greet", template: "Hi {{name}}" });
  await client.generate({ promptId: "greet", variables: { name: "Ann" } });
  const { folder: cwd } = project({ "a/greet@v2.md": "<!-- user -->\nHi {{ who }}\n" });
  const pushed = await preamble(["push", "--prompts", "a", "--url", server.url], {
    cwd,
    env: { PREAMBLE_API_KEY: key },
  });
  expect(pushed).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/warning: .*"who".* 1 call by "Test"/),
  });
});
