import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { compilePatterns } from "../../../src/core/output/pattern/compile.ts";
import { StepBudget } from "../../../src/core/output/step-budget.ts";
import { generateStructured } from "../../../src/library/index.ts";
import { compile, complaints, object, simulated, text } from "./rig.ts";

async function ask(schema, json, more = {}) {
  const { simulator, provider } = simulated();
  simulator.script({ json }, { json }, { json });
  const call = { schema, question: "Go.", provider, maxTokens: 60_000, ...more };
  return { simulator, result: await generateStructured(call).catch((error) => error) };
}

test("a pattern matches what JavaScript's own engine matches", async () => {
  const count = fc.constantFrom("", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}");
  const patternWith = (openings) =>
    fc.letrec((tie) => ({
      term: fc.oneof(
        { maxDepth: 3 },
        fc
          .tuple(fc.constantFrom("a", "b", "😀", ".", "[^a]", "\\d", "[|(]"), count)
          .map((parts) => parts.join("")),
        fc.constantFrom("^", "$", "\\b", "a{0,300}"),
        fc.tuple(tie("pattern"), count).map(([inner, times]) => `(${inner})${times}`),
        fc
          .tuple(fc.constantFrom(...openings), tie("pattern"))
          .map(([opening, inner]) => `${opening}${inner})`),
      ),
      pattern: fc
        .array(fc.array(tie("term"), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 })
        .map((branches) => branches.map((terms) => terms.join("")).join("|")),
    })).pattern;
  const patterns = fc.oneof(patternWith(["(?=", "(?!"]), patternWith(["(?<=", "(?<!"]));
  const texts = fc.array(fc.string({ unit: fc.constantFrom(..."aab1 (é"), maxLength: 5 }), { minLength: 8 });
  const agrees = (source, samples) => {
    fc.pre(source.split("{0,300}").length < 3 && !/300.*\)\{/.test(source));
    const matches = compilePatterns([{ source, pointer: "" }]).get(source);
    const native = new RegExp(source, "u");
    for (const sample of samples)
      expect(matches(sample, new StepBudget(1e6)), sample).toBe(native.test(sample));
  };
  await fc.assert(fc.property(patterns, texts, agrees), { seed: 16, numRuns: 400 });
});

test.each([
  ["^(?=.😀)a.b$", "a😀b", "ab😀"],
  ["^a(?i)b(?=c)|^d", "aBC", "ABC"],
  ["(?i)^(?!no)(?-i:x)y", "xY", "XY"],
  ["^(?=\\Qa.\\E)[[:alpha:]]\\pP\\z", "a.", "a,"],
  ["\\Aa+\\Z", "aa", "aaZ"],
  ["^(?P<n>a){2}{$", "aa{", "a{"],
])("%s takes %s and not %s", async (pattern, valid, invalid) => {
  expect(await complaints({ ...text, pattern }, valid)).toEqual([]);
  expect(await complaints({ ...text, pattern }, invalid)).toEqual([expect.stringMatching(/Must match/)]);
});

describe("a long count", () => {
  test.each(["^[^<>]{1,10000}$", "^\\s*[^<>]{1,10000}$", "[^<>]{1,10000}", "^(?!\\s*$)[^<>]{1,10000}$"])(
    "in %s takes long texts at the first attempt",
    async (pattern) => {
      const notes = [4500, 10_000, 9000].map((length) => "word ".repeat(length / 5));
      const { result } = await ask(object({ notes: { type: "array", items: { ...text, pattern } } }), {
        notes,
      });
      expect(result).toMatchObject({ object: { notes }, attempts: 1 });
    },
  );

  test.each(["a".repeat(10_001), `${"a".repeat(4500)}<`, ""])(
    "still finds a wrong text (%#)",
    async (note) => {
      expect(await complaints({ ...text, pattern: "^[^<>]{1,10000}$" }, note)).toEqual([
        expect.stringMatching(/Must match/),
      ]);
    },
  );
});

test.each([
  `(?i)[${"B-\u{1e942}".repeat(490)}]`,
  `(?i)[${"\\S".repeat(990)}]`,
  `(?i:${"[B-\\u{1e942}]".repeat(100)})`,
  "\\pL".repeat(660),
])("classes that would take seconds to build are refused (%#)", async (pattern) => {
  await expect(compile({ ...text, pattern })).rejects.toThrow(/classes take too long to build/);
});

test.each([
  [
    "a pattern",
    object({ v: { ...text, pattern: "(a{1,30}b?){1,30}(a{1,30}c?){1,30}$" } }),
    "a".repeat(40_000),
    {},
  ],
  [
    "a rule",
    object({ v: { type: "array", items: { type: "integer" } } }),
    Array(2000).fill(1),
    { rules: [{ rule: "v.all(a, v.all(b, a == b))", message: "All equal." }] },
  ],
  ["depth", object({ v: { type: "array" } }), JSON.parse("[".repeat(70) + "]".repeat(70)), {}],
])("our limit on %s is not called the model's mistake, and is not repaired", async (_, schema, v, more) => {
  const { result, simulator } = await ask(schema, { v }, more);
  expect(result).toMatchObject({ code: "output_unchecked", details: { attempts: 1 } });
  expect(simulator.requests).toHaveLength(1);
});

describe("generated schemas work unedited", () => {
  // Each line is a model with one field, as Pydantic 2.14 or 2.13 wrote its schema and a value of it.
  const pydantic = readFileSync(new URL("pydantic-schemas.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const schemaOf = (name) => pydantic.find(({ type }) => type === name).schema;

  test.each(pydantic)("Pydantic's $type", async ({ schema, value }) => {
    expect((await ask(schema, value)).result).toMatchObject({ object: value, attempts: 1 });
  });

  test.each([
    ["Decimal(10,2) in 2.13", "."],
    ["Decimal in 2.13", "ten"],
    ["NaiveDatetime", "2024-02-30T09:30:00"],
    ["NaiveDatetime", "2024-03-14"],
    ["time", "25:00:00"],
    ["timedelta", "P"],
    ["timedelta", "P1DT"],
  ])("Pydantic's %s does not take %s", async (name, v) => {
    expect(await complaints(schemaOf(name), { v })).toHaveLength(1);
  });

  const ID = "123e4567-e89b-42d3-a456-426614174000";
  test.each([
    [z.email(), "ada@example.com", "ada"],
    [z.uuid(), ID, "1"],
    [z.guid(), ID.replace("-a", "-0"), "1"],
    [z.url(), "https://example.com/a?b", "example"],
    [z.hostname(), "a.example.com", "a..b"],
    [z.emoji(), "🇫🇷👍🏽", "12"],
    [z.nanoid(), "a".repeat(21), "a"],
    [z.cuid2(), "abc1", "A"],
    [z.ulid(), "01ARZ3NDEKTSV4RRFFQ69G5FAV", "1"],
    [z.ipv4(), "192.0.2.1", "192.0.2"],
    [z.ipv6(), "2001:db8::1", "2001"],
    [z.cidrv4(), "192.0.2.0/24", "192.0.2.0"],
    [z.cidrv6(), "2001:db8::/32", "2001:db8::"],
    [z.mac(), "00:1A:2B:3C:4D:5E", "00"],
    [z.base64(), "YWI=", "Y"],
    [z.e164(), "+14155550134", "415"],
    [z.hash("md5"), "a".repeat(32), "a"],
    [z.iso.date(), "2024-02-29", "2023-02-29"],
    [z.iso.time(), "09:30", "24:30"],
    [z.iso.datetime(), "2024-03-14T09:30:00Z", "2024-03-14T09:30:00"],
    [z.iso.datetime({ local: true }), "2024-03-14T09:30:00", "2024-03-14"],
    [z.iso.datetime({ offset: true }), "2024-03-14T09:30:00+01:00", "2024-03-14T09:30:00"],
    [z.iso.datetime({ precision: -1 }), "2024-03-14T09:30Z", "2024-03-14T09Z"],
    [z.iso.duration(), "P1Y2DT0.5S", "P1W2D"],
    [z.string().includes("b").startsWith("a").lowercase(), "abc", "aBc"],
    [z.templateLiteral([z.number(), "px"]), "1.5px", "px"],
    [z.number().multipleOf(0.01), 19.99, 0.001],
    [z.int().positive(), 1, 0],
    [z.tuple([z.string()], z.int()), ["a", 1], [1]],
    [z.record(z.enum(["a"]), z.int()), { a: 1 }, { b: 1 }],
    [z.literal(["a", 1, null]), 1, 2],
    [z.intersection(z.looseObject({ a: z.int() }), z.looseObject({ b: z.int() })), { a: 1, b: 2 }, { a: 1 }],
    [z.json(), { a: [null] }, undefined],
  ])("Zod's type %#", async (type, valid, invalid) => {
    expect([valid, invalid].map((v) => type.safeParse(v).success)).toEqual([true, false]);
    for (const target of ["draft-2020-12", "draft-7"]) {
      const schema = JSON.parse(JSON.stringify(z.toJSONSchema(z.object({ v: type }), { target })));
      expect((await ask(schema, { v: valid })).result).toMatchObject({ object: { v: valid }, attempts: 1 });
      expect(await complaints(schema, { v: invalid })).not.toEqual([]);
    }
  });
});

test("a rule reads times that have no offset", async () => {
  const time = { ...text, format: "date-time" };
  const rules = [{ rule: "a < b && daysBetween(a, b) == 2", message: "Two days." }];
  const check = (b) => complaints(object({ a: time, b: time }), { a: "2024-03-14T09:30:00", b }, { rules });
  expect(await check("2024-03-16T09:30:00")).toEqual([]);
  expect(await check("2024-03-16T09:29:00")).toHaveLength(1);
});
