import { describe, expect, test } from "vitest";
import { formatPromptFile, parsePromptFile } from "../../../src/core/prompts/file.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";
import { plainText, render } from "../../../src/core/prompts/render.ts";
import { CORPUS, readCorpus } from "../../support/corpus.ts";
import { compile } from "./support.ts";

const PLACEHOLDER = /\{\{\s*([A-Za-z_]\w*)\s*\}\}/g;
const stand = (name) => `<$& {{${name}}}>`;

describe.skipIf(!CORPUS)("public prompts", () => {
  test.each([
    ["template", "simple"],
    ["system", "simple"],
    ["template", "jinja"],
    ["system", "jinja"],
  ])(
    "as %s in %s syntax, each renders byte for byte or is refused with a place and a cure",
    async (field, syntax) => {
      const counts = { exact: 0, withLogic: 0, refused: 0 };
      for (const { id, text } of readCorpus("prompts.jsonl")) {
        const prompt = await compile({ [field]: text, syntax }).catch((error) => error);
        if (prompt instanceof Error) {
          expect(prompt, id).toMatchObject({ code: "validation_failed", param: `/${field}` });
          expect(prompt.message, id).toMatch(/Line \d+, column \d+|the limit is/);
          expect(prompt.message, id).toMatch(/[Ww]rite|Move|Merge|Add|Use|put it between/);
          counts.refused++;
          continue;
        }
        const { definition } = parsePromptFile("greet@v2.md", formatPromptFile(prompt));
        expect((await compile(definition)).hash, id).toBe(prompt.hash);
        if (syntax === "jinja" && /\{[{%#]/.test(text.replace(PLACEHOLDER, ""))) {
          counts.withLogic++;
          continue;
        }
        const values = Object.fromEntries(prompt.variables.map((name) => [name, stand(name)]));
        expect(plainText(render(prompt, values)[field]), id).toBe(
          text.trim().replace(PLACEHOLDER, (_, name) => stand(name)),
        );
        counts.exact++;
      }
      console.info(field, syntax, counts);
      expect(counts.exact).toBeGreaterThan(counts.refused);
    },
  );

  test("each is kept byte for byte inside raw", async () => {
    for (const { id, text } of readCorpus("prompts.jsonl").filter((row) => !row.text.includes("endraw"))) {
      const definition = { syntax: "jinja", system: `{% raw %}${text}{% endraw %}` };
      expect(render(await compilePrompt({ name: "a", version: 1, definition }), {}).system.head, id).toBe(
        text,
      );
    }
  });
});
