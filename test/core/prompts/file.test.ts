import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hasUnsafeInteger } from "../../../src/core/lib/json-exact.ts";
import { formatPromptFile, parsePromptFile, promptFileName } from "../../../src/core/prompts/file.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";

const CLEAN =
  "---\nmodel: claude-haiku-5-5\nuntrusted: [mail]\n---\nSort mail.\nBe brief.\n\n<!-- user -->\n{{ mail }}\n";
const DEFINITION = {
  model: "claude-haiku-5-5",
  untrusted: ["mail"],
  syntax: "jinja",
  system: "Sort mail.\nBe brief.",
  template: "{{ mail }}",
};

test.each([
  ["as it is", CLEAN],
  ["with a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with CR", CLEAN.replaceAll("\n", "\r")],
  ["with blank lines around it", `\n\n${CLEAN}\n\n`],
  ["with spaces after the fences", CLEAN.replaceAll("---", "--- ")],
  ["with another spelling of the marker", CLEAN.replace("<!-- user -->", " <!--USER--> ")],
  ["with one name for a list", CLEAN.replace("[mail]", "mail")],
  ["with a comment and an empty key", CLEAN.replace("model", "# why\neffort:\nmodel")],
])("a file %s gives the same definition", (_, text) => {
  expect(parsePromptFile("triage@v3.md", text)).toMatchObject({ name: "triage", version: 3 });
  expect(parsePromptFile("triage@V03.MD", text).definition).toEqual(DEFINITION);
});

test.each([
  ["Be brief.\n<!-- user --> {{ x }}", /:2: Write <!-- user --> exactly/],
  ["Be brief. <!-- user -->\n{{ x }}", /:1: Write <!-- user --> exactly/],
  ["Be brief.\n<!-- User message: -->\n{{ x }}", /:2: Write <!-- user --> exactly/],
  ["Be brief.\n<!— user —>\n{{ x }}", /:2: Write <!-- user --> exactly/],
  ["<!-- user -->\n2+2?\n<!— assistant —>\n4\n<!-- user -->\n3+3?", /:3: .* starts no turn/],
  ["Be brief.\n<!-- User: -->\na\n<!-- user -->\nb\n<!-- user -->\nc", /:2: .* starts no turn/],
  ["---\nexamples:\n  - input: Order #123 is late\n    output: late\n---\nSort.", /:3: YAML drops the #/],
  ["---\nexamples:\n  - input: a\n    output:\n      tag: #late\n---\nSort.", /:5: YAML drops the #/],
  ["---\noutput:\n  schema:\n    description: The order # as printed\n---\nSort.", /:4: YAML drops the #/],
])("%j is refused rather than misread", (text, message) => {
  expect(() => parsePromptFile("p@v1.md", text)).toThrow(message);
});

test("a comment beside a setting or quoted text, and a mention of the marker beside a real one, are fine", () => {
  const text =
    '---\nmaxTokens: 9 # short\nexamples: # two\n  - input: "Order #1" # why\n    # more\n    output: C#\n    # last\n---\nNo <!-- user --> here.\n<!-- user -->\nHi';
  expect(parsePromptFile("p@v1.md", text).definition).toMatchObject({
    maxTokens: 9,
    examples: [{ input: "Order #1", output: "C#" }],
    system: "No <!-- user --> here.",
  });
});

test("lines of the definition map to lines of the file", () => {
  const { lineOf } = parsePromptFile("a@v1.md", `\n${CLEAN}`);
  expect([lineOf("/untrusted/0"), lineOf("/system", 2), lineOf("/template"), lineOf("/tools")]).toEqual([
    4, 7, 10, 1,
  ]);
});

test.each([
  ["---\nmodel: x\nText", /^a@v1.md:1: .*never closed/],
  ["---\nmodel: x\nmax_tokens: 5\n---\nT", /:3: Unknown key "max_tokens". Write "maxTokens"/],
  ["---\ntemperature: 1\n---\nT", /:2: Unknown key "temperature". The keys are/],
  ["---\nschema: a.json\n---\nT", /:2: .*under "output:"/],
  ["---\noutput:\n  schema: {}\n  cites: [a]\n---\nT", /:4: Unknown key "output.cites". Write "cite"/],
  ["---\n\nmaxTokens: many\n---\nT", /:3: maxTokens: .*number/],
  ["---\nmodel: a\nmodel: b\n---\nT", /:3: .*not valid YAML/],
  ["---\noutput:\n\tschema: {}\n---\nT", /:3: .*Indent with spaces/],
  ["---\nmodel: *x\n---\nT", /alias/],
  ["---\nA heading\n---\nT", /:2: .*key: value/],
  ["---\nmodel: “x”\n---\nT", /:2: .*curly quotes/],
  ["---\noutput:\n\u00a0\u00a0schema: {}\n---\nT", /:3: .*no-break space/],
  ["---\nname: b\n---\nT", /:2: The name "b"/],
  ["---\nsystem: S\n---\nT", /:2: "system" is given here and again/],
  ["S\n<!-- user -->\nT\n<!-- assistant -->\nU", /:4: .*ends in an assistant turn/],
  ["S\n<!-- user -->\n<!-- user -->\nU", /:2: This turn is blank/],
  ["T\0e\0", /UTF-16/],
])("%j is refused with its line", (text, message) => {
  expect(() => parsePromptFile("a@v1.md", text)).toThrow(message);
});

test("a plain prompt is written as a person would write it", () => {
  expect(formatPromptFile({ name: "a", definition: { syntax: "jinja", system: "S", template: "T" } })).toBe(
    "S\n\n<!-- user -->\nT\n",
  );
  expect(promptFileName("extract_contract", 2)).toBe("extract_contract@v2.md");
  expect(promptFileName("Release notes", 1, ["Release notes", "other"])).toBe("Release notes@v1.md");
  expect(promptFileName("Notes", 1, ["Notes", "notes"])).toMatch(/^notes~\w+@v1\.md$/);
});

describe("any prompt", () => {
  const awkward = (...parts) =>
    fc
      .array(fc.oneof(fc.constantFrom(...parts), fc.string({ unit: "binary", maxLength: 2 })), {
        minLength: 1,
        maxLength: 8,
      })
      .map((list) => list.join(""));
  const text = awkward(
    "---",
    "\n",
    "\n",
    "\r\n",
    "<!-- user -->",
    " ",
    "\t",
    "\0",
    "\uFEFF",
    "\u2028",
    "\u0085",
    "#",
    ": ",
    "'",
    '"',
    "\\",
    "...",
    "null",
    "1e3",
    "“",
    "x".repeat(50),
  );
  const name = awkward(
    "/",
    "..",
    "@",
    "@v1",
    ":",
    "%",
    "\\",
    "con",
    "NUL",
    ".",
    " ",
    "a",
    "A",
    "é",
    "e\u0301",
    "~",
    "\n",
    "契".repeat(10),
    ".md",
  )
    .map((value) => value.trim())
    .filter((value) => value && value.length <= 80);
  const object = fc.dictionary(
    fc.oneof(text, fc.constantFrom("__proto__", "<<", "properties", "1", "")),
    fc.oneof(text, fc.jsonValue({ maxDepth: 2 })),
    { maxKeys: 3 },
  );
  const definition = fc
    .record(
      {
        system: text,
        template: text.filter((value) => value.trim()),
        syntax: fc.constantFrom("simple", "jinja"),
        examples: fc.array(
          fc.record({
            input: text.filter(Boolean),
            output: fc.oneof(
              text.filter(Boolean),
              object.filter((value) => !hasUnsafeInteger(value)),
            ),
          }),
          { maxLength: 2 },
        ),
        output: fc.record({ type: fc.constant("object"), schema: object }),
      },
      { requiredKeys: [] },
    )
    .filter(
      ({ system = "", template = "" }) => (system + template).trim() && !/\{[{%#]/.test(system + template),
    );

  test("comes back from its file with the same name and hash, also after git turns LF into CRLF", async () => {
    await fc.assert(
      fc.asyncProperty(name, definition, fc.constantFrom("\n", "\r\n"), async (name, definition, lineEnd) => {
        const prompt = await compilePrompt({ name, version: 7, definition });
        const file = parsePromptFile(
          promptFileName(name, 7).normalize("NFD"),
          formatPromptFile(prompt).replaceAll("\n", lineEnd),
        );
        expect(await compilePrompt(file)).toMatchObject({ ref: prompt.ref, hash: prompt.hash });
      }),
      { seed: 1, numRuns: 400 },
    );
  });

  test("has a file name of its own that every system allows", async () => {
    const names = new Set([
      ...(await fc.sample(name, { seed: 1, numRuns: 1000 })),
      "a",
      "A",
      "con",
      "con.txt",
      "aux .x",
      "契".repeat(80),
    ]);
    const fileNames = [...names].map((value) => promptFileName(value, 1));
    expect(new Set(fileNames.map((value) => value.normalize("NFD").toUpperCase())).size).toBe(names.size);
    for (const fileName of fileNames) {
      expect(fileName).not.toMatch(/[<>:"/\\|?*\p{Cc}]|^[. -]|^(con|nul|aux) *\./iu);
      expect(Buffer.byteLength(fileName)).toBeLessThanOrEqual(255);
    }
  });
});
