import { describe, expect, test } from "vitest";
import { z } from "zod";
import { compileOutput } from "../../../src/core/output/compile.ts";
import { isOverBudget } from "../../../src/core/output/problem.ts";
import { compile, complaints, nullableFields, object, orNull, read, text } from "./rig.ts";

const nothing = { type: "null" };
const closed = (properties) => ({ ...object(properties), additionalProperties: false });
const tree = object({ name: text, children: { type: "array", items: { $ref: "#" } } });

describe("the strict form", () => {
  test("closes objects, requires every field and makes optional ones nullable", async () => {
    const { format, instructions } = await compile(object({ a: text, b: object({ c: text }, []) }, ["b"]));
    expect(format).toEqual(
      closed({ a: { anyOf: [text, nothing] }, b: closed({ c: { anyOf: [text, nothing] } }) }),
    );
    expect(instructions).toBe("");
  });

  test("moves a bound into the description, and enforces it here", async () => {
    const schema = object({ n: { type: "integer", minimum: 1, description: "Seats." } });
    expect((await compile(schema)).format).toEqual(
      closed({ n: { type: "integer", description: "Seats.\n(minimum: 1)" } }),
    );
    expect(await complaints(schema, { n: 0 })).toEqual(["n: Must be at least 1. (got 0)"]);
  });

  test("keeps properties that are named like keywords or like built-ins", async () => {
    const names = ["minimum", "title", "format", "properties", "$ref", "id", "__proto__", "constructor"];
    const fields = Object.fromEntries(names.map((name) => [name, text]));
    const value = Object.fromEntries(names.map((name) => [name, "x"]));
    expect(JSON.stringify((await compile(object(fields))).format)).toBe(JSON.stringify(closed(fields)));
    expect(JSON.stringify((await read(object(fields), value)).value)).toBe(JSON.stringify(value));
    expect(await complaints(object(fields), {})).toHaveLength(names.length);
  });

  test("gives equal bytes for schemas that differ only in the order of keywords", async () => {
    const a = await compile({
      type: "object",
      additionalProperties: { type: "string", default: { x: 1, y: 2 } },
    });
    const b = await compile({
      additionalProperties: { default: { y: 2, x: 1 }, type: "string" },
      type: "object",
    });
    expect(a.instructions).toBe(b.instructions);
  });

  test("inlines references and merges allOf", async () => {
    const schema = {
      allOf: [{ $ref: "#/definitions/Base" }, object({ b: text })],
      definitions: { Base: object({ a: text }) },
    };
    expect((await compile(schema)).format).toEqual(closed({ a: text, b: text }));
  });

  test("turns a oneOf of titled constants into one enum", async () => {
    const grade = {
      oneOf: [
        { const: "a", title: "Good" },
        { const: "b", title: "Bad" },
      ],
    };
    const { format } = await compile(object({ grade }));
    expect(format.properties.grade).toEqual({
      type: "string",
      enum: ["a", "b"],
      description: '"a": Good\n"b": Bad',
    });
  });

  test("holds 16 nullable fields", async () => {
    expect((await compile(object(nullableFields(16)))).format).toBeDefined();
  });

  test("wraps a root that is not an object, and unwraps the answer", async () => {
    const list = { type: "array", items: text };
    expect((await compile(list)).format).toEqual(closed({ value: list }));
    expect((await read(list, { value: ["a"] })).value).toEqual(["a"]);
    expect((await read(list, ["a"])).value).toEqual(["a"]);
  });
});

test.each([
  ["17 nullable fields", object(nullableFields(17))],
  ["a map", { type: "object", additionalProperties: text }],
  ["a free-form object", object({ extra: { type: "object" } })],
  ["a recursive type", tree],
  ["a tuple", { type: "array", prefixItems: [text, { type: "number" }] }],
  ["a value of any type", object({ any: {} })],
  ["an enum of objects", object({ pick: { enum: [{ a: 1 }] } })],
  ["a required property that is not listed", object({ a: text }, ["a", "b"])],
  [
    "a property that only a condition adds",
    { ...object({ a: text }), if: object({ a: { const: "x" } }), else: object({ b: text }) },
  ],
])("%s goes into the system text, once, with a notice", async (_, schema) => {
  const { format, instructions, advice } = await compile(schema);
  expect(format).toBeUndefined();
  expect(instructions.match(/^\{.*\}$/gm)).toHaveLength(1);
  expect(advice[0].code).toBe("schema_not_enforced");
});

test.each([
  [
    "draft-04 exclusive bounds",
    { type: "number", minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
    5,
    0,
  ],
  ["a draft-07 tuple", { type: "array", items: [text], additionalItems: false }, ["a"], ["a", "b"]],
  [
    "draft-07 dependencies",
    { type: "object", dependencies: { a: ["b"], c: { required: ["d"] } } },
    { a: 1, b: 1 },
    { c: 1 },
  ],
  ["nullable beside an enum", { type: "string", enum: ["a"], nullable: true }, null, "b"],
  [
    "nullable beside a reference",
    {
      ...object({ a: { $ref: "#/components/schemas/T", nullable: true } }),
      components: { schemas: { T: text } },
    },
    { a: null },
    { a: 1 },
  ],
  [
    "a bound beside a reference",
    {
      $schema: "http://json-schema.org/draft-07/schema#",
      $ref: "#/definitions/T",
      maxLength: 1,
      definitions: { T: text },
    },
    "a",
    "ab",
  ],
  [
    "an anchor",
    { type: "array", items: { $ref: "#t" }, $defs: { T: { $anchor: "t", ...text } } },
    ["a"],
    [1],
  ],
  [
    "a reference by $id",
    {
      $id: "https://example.com/a",
      type: "array",
      items: { $ref: "b" },
      $defs: { B: { $id: "b", ...text } },
    },
    ["a"],
    [1],
  ],
  [
    "an escaped reference",
    { type: "array", items: { $ref: "#/$defs/a~1b%20c" }, $defs: { "a/b c": text } },
    ["a"],
    [1],
  ],
  ["$dynamicRef", { $dynamicAnchor: "n", type: "array", items: { $dynamicRef: "#n" } }, [[[]]], [[1]]],
  ["$recursiveRef", { $recursiveAnchor: true, type: "array", items: { $recursiveRef: "#" } }, [[[]]], [[1]]],
  ["oneOf", { oneOf: [{ type: "integer" }, { type: "number", minimum: 5 }] }, 1, 6],
  [
    "unevaluatedProperties",
    { allOf: [object({ a: text })], unevaluatedProperties: false },
    { a: "" },
    { a: "", b: 1 },
  ],
  [
    "patternProperties",
    { type: "object", patternProperties: { "^n\\.": { type: "number" } }, additionalProperties: false },
    { "n.(": 1 },
    { "n.a": 1, nxa: 1 },
  ],
  [
    "uniqueItems",
    { type: "array", items: {}, uniqueItems: true },
    [[1, 1], [2]],
    [{ properties: { a: 1, b: 2 } }, { properties: { b: 2, a: 1 } }],
  ],
  ["leading lookaheads", { type: "string", pattern: "^(?=.*\\d)(?!.*[ )]).{3,}$" }, "ab1", "a b1"],
  ["a count over 1,000", { type: "string", pattern: "^.{1,2000}$" }, "a".repeat(2000), "a".repeat(2001)],
  [
    "a least count over 1,000",
    { type: "string", pattern: "^\\p{L}{1500,}$" },
    "a".repeat(1600),
    "a".repeat(1499),
  ],
  ["a script property", { type: "string", pattern: "^\\p{Script=Greek}+$" }, "αβ", "ab"],
  ["a format that nobody defines", { type: "string", format: "__proto__", maxLength: 0 }, "", "a"],
  ["decimal multiples", { type: "number", multipleOf: 0.01 }, 19.99, 19.999],
])("%s is understood", async (_, schema, valid, invalid) => {
  expect((await read(schema, valid)).value).toEqual(valid);
  expect(await complaints(schema, invalid)).not.toEqual([]);
});

test.each([
  ["/properties/a/type", object({ a: { type: "strng" } })],
  ["/properties/a/required", object({ a: { type: "string", required: true } })],
  ["/properties/a", object({ a: "string" })],
  ["/properties/a~1b/minimum", object({ "a/b": { minimum: "1" } })],
  ["/properties/a/minLength", object({ a: { minLength: 5, maxLength: 2 } })],
  ["/properties/a/enum", object({ a: { enum: [] } })],
  ["/properties/a/$ref", object({ a: { $ref: "#/$defs/Missing" } })],
  ["/items/$ref", { type: "array", items: { $ref: "other.json" } }],
  ["/$defs/Unused/type", { ...text, $defs: { Unused: { type: 1 } } }],
  ["/anyOf", { anyOf: [] }],
  ["/pattern", { type: "string", pattern: "(a" }],
  ["/pattern", { type: "string", pattern: "(a)\\1" }],
  ["/pattern", { type: "string", pattern: "(?<=a)b(?=c)" }],
  ["/patternProperties/[", { type: "object", patternProperties: { "[": text } }],
  ["/$defs/A", { ...object({ a: { $ref: "#/$defs/A" } }), $defs: { A: { $ref: "#/$defs/A" } } }],
  ["", {}],
  ["", { allOf: [text, { type: "number" }] }],
])("a broken schema is refused at /output/schema%s", async (pointer, schema) => {
  await expect(compile(schema)).rejects.toMatchObject({
    code: "validation_failed",
    param: `/output/schema${pointer}`,
  });
});

describe("reading an answer", () => {
  test("removes a null that stands for an absent field, and keeps one that the schema allows", async () => {
    const row = object({ absent: text, empty: orNull("string") }, []);
    const answer = { rows: [{ absent: null, empty: null }] };
    expect((await read(object({ rows: { type: "array", items: row } }), answer)).value).toEqual({
      rows: [{ empty: null }],
    });
  });

  test("removes nulls by the branch of a union that the tag names", async () => {
    const pet = {
      oneOf: [
        object({ kind: { const: "cat" }, note: orNull("string") }),
        object({ kind: { const: "dog" }, note: text }, ["kind"]),
      ],
    };
    expect((await read(object({ pet }), { pet: { kind: "Dog", note: null } })).value).toEqual({
      pet: { kind: "dog" },
    });
  });

  test("removes an allowed null when only its absence is valid", async () => {
    const schema = { ...object({ a: orNull("string"), b: orNull("string") }, []), maxProperties: 1 };
    expect((await read(schema, { a: "x", b: null })).value).toEqual({ a: "x" });
  });

  test("restores an enum member's case, unless that is ambiguous", async () => {
    expect((await read(object({ r: { enum: ["High", "low"] } }), { r: "HIGH" })).value).toEqual({
      r: "High",
    });
    expect(await complaints(object({ r: { enum: ["mb", "MB"] } }), { r: "Mb" })).toEqual([
      'r: Must be "mb" or "MB". (got "Mb")',
    ]);
  });

  test.each([
    [object({ a: text }), {}, "a: Is required, and missing."],
    [closed({}), { b: 1 }, "b: Is not allowed here. Leave it out. (got 1)"],
    [object({ a: { anyOf: [text, nothing] } }), { a: 1 }, "a: Must be a string or null. (got 1)"],
    [
      object({ a: { anyOf: [{ ...text, format: "date" }, nothing] } }),
      { a: "2025-02-30" },
      'a: Must be a real date, written YYYY-MM-DD. (got "2025-02-30")',
    ],
    [
      tree,
      { name: "", children: [{ name: 7, children: [] }] },
      "children[0].name: Must be a string. (got 7)",
    ],
    [object({ "é/x y": text }), { "é/x y": 1 }, "é/x y: Must be a string. (got 1)"],
    [
      { type: "object", patternProperties: { "^a": text, "^b": { maximum: 1 } } },
      { b: 2 },
      "b: Must be at most 1. (got 2)",
    ],
    [
      { oneOf: [object({ k: { const: "a" } }), object({ k: { const: "b" }, x: text, y: text })] },
      { k: "b", x: "" },
      "y: Is required, and missing.",
    ],
    [
      { type: "array", contains: { const: 1 } },
      [2],
      '$: Must have at least 1 of its items match {"enum":[1]}. (got [2])',
    ],
    [
      { type: "object", propertyNames: { maxLength: 1 } },
      { ab: 1 },
      '$: The key "ab" must match {"maxLength":1}.',
    ],
    [
      object({ id: { type: "integer" } }),
      { id: 1e30 },
      "id: Is too large a number to keep exactly. Write a whole number in digits.",
    ],
  ])("an error gives the path, a sentence and the value (%#)", async (schema, value, expected) => {
    expect(await complaints(schema, value)).toEqual([expected]);
  });

  test("errors are few and short, however wrong the answer", async () => {
    const errors = await complaints(
      { type: "array", items: { type: "number" } },
      Array(500).fill("😀".repeat(500)),
    );
    expect(errors).toHaveLength(20);
    expect(errors.every((error) => error.length < 300 && error.isWellFormed())).toBe(true);
  });
});

// Each of these would outlast the test's timeout, by years, on a naive validator.
describe("bounded work", () => {
  const almost = `${"a".repeat(5000)}!`;

  test.each([
    ["pattern", { type: "string", pattern: "^(a+)+$" }, almost],
    [
      "patternProperties",
      { type: "object", patternProperties: { "^(a+)+$": text }, additionalProperties: false },
      { [almost]: "" },
    ],
    ["propertyNames", { type: "object", propertyNames: { pattern: "^(a+)+$" } }, { [almost]: "" }],
    ["format: url", { type: "string", format: "url" }, `http://${"a".repeat(5000)} `],
  ])("%s does not backtrack", async (_, schema, value) => {
    expect(await complaints(schema, value)).toHaveLength(1);
  });

  test("references that double at each step are refused on save", async () => {
    const twice = (index) => ({
      anyOf: [{ $ref: `#/$defs/d${index + 1}` }, { $ref: `#/$defs/d${index + 1}` }],
    });
    const $defs = {
      ...Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`d${i}`, twice(i)])),
      d20: text,
    };
    await expect(compile({ $ref: "#/$defs/d0", $defs })).rejects.toThrow(/expand to over 10000/);
  });

  test("a recursive union that doubles at each level of the answer is cut short", async () => {
    const branch = { type: "array", items: { $ref: "#" } };
    const deep = JSON.parse(`${"[".repeat(50)}${"]".repeat(50)}`);
    expect((await complaints({ anyOf: [branch, branch] }, deep))[0]).toMatch(/too much work/);
  });

  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const wide = Object.fromEntries(many(30_000, (index) => [`k${index}`, 0]));

  test.each([
    ["conditions on a wide object", { allOf: many(4000, () => ({ minProperties: 1 })) }, wide],
    ["branches for a wide object", { anyOf: many(1500, (at) => object({}, [`z${at}`])) }, wide],
    ["enums for a wide object", { allOf: many(2000, (at) => ({ enum: [{ at }] })) }, wide],
    [
      "properties that the first rules out",
      { items: { not: { properties: Object.fromEntries(many(2000, (at) => [`k${at}`, false])) } } },
      many(20_000, () => ({ k0: 1 })),
    ],
    ["`true` for every item", { allOf: many(4000, () => ({ items: true })) }, many(100_000, () => 0)],
    [
      "passes over a long key",
      { allOf: many(2000, () => ({ additionalProperties: true })) },
      { ["é".repeat(300_000)]: 0 },
    ],
  ])("thousands of %s are cut short", async (_, schema, value) => {
    expect((await complaints(object({ a: schema }), { a: value }))[0]).toMatch(/too much work/);
  });

  test("a wide object is looked up once among thousands of enum members", async () => {
    const schema = object({ a: { enum: many(10_000, (at) => ({ at })) } });
    expect((await complaints(schema, { a: wide }))[0]).toMatch(/^a: Must be {"at":0}, {"at":1}/);
    expect(await complaints(schema, { a: { at: 9999 } })).toEqual([]);
  });

  test("running out of steps is told apart from a wrong answer, even under `not`", async () => {
    const { validate } = await compile({
      type: "array",
      maxItems: 500_000,
      not: { items: { type: "null" } },
    });
    expect(validate(Array(450_000).fill(null)).map(isOverBudget)).toEqual([true]);
    expect(validate([null]).map(isOverBudget)).toEqual([false]);

    const rules = [{ rule: "self.all(a, self.all(b, a == b))", message: "All equal." }];
    const { checkRules } = await compile({ type: "array", items: { type: "integer" } }, { rules });
    expect((await checkRules(Array(2000).fill(1))).map(isOverBudget)).toEqual([true]);
    expect((await checkRules([1, 2])).map(isOverBudget)).toEqual([false]);
  });

  test("a map of 30,000 entries is within the bound", async () => {
    expect(await complaints({ type: "object", additionalProperties: { type: "integer" } }, wide)).toEqual([]);
  });

  test("a tagged recursive union, deep in the answer, is valid and explained", async () => {
    const branches = ["add", "sub", "mul"].map((op) => object({ op: { const: op }, of: { $ref: "#" } }));
    const schema = { oneOf: [{ type: "number" }, ...branches] };
    const nest = (leaf) => Array.from({ length: 30 }).reduce((of) => ({ op: "mul", of }), leaf);
    expect(await complaints(schema, nest(1))).toEqual([]);
    expect(await complaints(schema, nest("x"))).toHaveLength(1);
  });

  test("what would multiply when written out is sent as text, or refused", async () => {
    const uses = (use) => object(Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`p${i}`, use])));
    const ref = { $ref: "#/$defs/T" };
    const long = await compile({ ...uses(ref), $defs: { T: { ...text, description: "x".repeat(100_000) } } });
    expect(long.instructions.length).toBeLessThan(120_000);

    const T = { anyOf: Array.from({ length: 60 }, (_, i) => object({ [`k${i}`]: text })) };
    const crossed = await compile({ ...uses({ allOf: [ref, ref, ref, ref] }), required: [], $defs: { T } });
    expect(crossed.validate({ p399: { k7: "" } })).toEqual([]);
    expect(crossed.validate({ p399: {} })).toHaveLength(1);

    await expect(compile({ ...text, pattern: `(${"a".repeat(1900)}){1000}` })).rejects.toThrow(
      /over 20000 characters/,
    );
  });

  test("a long list of unique items is accepted", async () => {
    const ids = Array.from({ length: 30_000 }, (_, id) => id);
    expect(await complaints({ type: "array", items: { type: "integer" }, uniqueItems: true }, ids)).toEqual(
      [],
    );
  });

  test("a schema past a limit is refused, with the limit", async () => {
    await expect(compile({ ...text, description: "x".repeat(200_000) })).rejects.toThrow(/limit is 200000/);
    await expect(compile({ anyOf: Array(5001).fill({}) })).rejects.toThrow(/over 5000 subschemas/);
  });
});

describe("compiling", () => {
  test("an equal spec is compiled once, and a changed one afresh", async () => {
    const spec = { type: "object", schema: object({ memo: text }) };
    const first = await compileOutput(spec);
    expect(await compileOutput(structuredClone(spec))).toBe(first);
    spec.schema.properties.added = text;
    expect((await compileOutput(spec)).fields).toEqual(["memo", "added"]);
    expect(first.spec.schema.properties).toEqual({ memo: text });
  });

  test("fields are listed at every depth", async () => {
    const schema = object({ a: { type: "array", items: object({ b: text }) } });
    expect((await compile(schema)).fields).toEqual(["a", "a[].b"]);
  });

  test.each([
    ["schema_float_money", "totalAmount", { type: "number", description: "What is owed." }],
    ["schema_free_text", "risk_level", { ...text, description: "How risky." }],
    ["schema_free_text", "size", { ...text, description: "One of small, large." }],
    ["schema_reasoning_field", "notes", { ...text, description: "Think step by step." }],
    ["schema_no_description", "name", text],
    ["schema_enum_lacks_null", "law", orNull("string", { enum: ["a", "b"], description: "Which law." })],
  ])("advice %s names %s", async (code, name, field) => {
    expect((await compile(object({ [name]: field }))).advice).toMatchObject([
      { code, path: `/output/schema/properties/${name}` },
    ]);
  });

  test("a misspelt keyword is pointed out, and a good schema gets no advice", async () => {
    const good = object({
      fee_minor: { type: "integer", description: "In cents." },
      fee_rate: { type: "number", description: "A share of sales." },
      risk: { enum: ["low", "high"], description: "Of loss.", "x-order": 1 },
    });
    expect((await compile(good)).advice).toEqual([]);
    expect((await compile({ ...good, requried: [] })).advice).toMatchObject([
      { path: "/output/schema/requried" },
    ]);
  });
});

test.each([
  ["^(ab){1,1001}$", /maxLength/],
  ["(?<=a)b(?=c)", /under allOf/],
  ["(a)\\1", /no backreferences/],
  ["(a", /Check its syntax/],
])("the refusal of the pattern %s names its own cure", async (pattern, cure) => {
  await expect(compile({ ...text, pattern })).rejects.toThrow(cure);
});

test("the model is told when Zod takes a date-time only in UTC", async () => {
  const schema = z.toJSONSchema(z.object({ utc: z.iso.datetime(), any: z.iso.datetime({ offset: true }) }));
  const { properties } = (await compile(schema)).format;
  expect([properties.utc.description, properties.any.description]).toEqual([
    "In UTC, ending in Z.",
    undefined,
  ]);
});
