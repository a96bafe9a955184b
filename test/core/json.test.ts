import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { canonicalJson } from "../../src/core/lib/json.ts";
import { LargeInteger, parseJson } from "../../src/core/lib/json-exact.ts";
import { readAnswer } from "../../src/core/output/read.ts";
import { formatPromptFile } from "../../src/core/prompts/file.ts";
import { generateStructured, PromptRegistry, verifyCitations } from "../../src/library/index.ts";
import { compile, simulated } from "./output/rig.ts";
import { renderTemplate } from "./prompts/support.ts";

const ID = "2512292042121000001";

test("any JSON text comes back as it was written", async () => {
  const key = fc.oneof(
    fc.nat(3000).map(String),
    fc.constantFrom("__proto__", "toJSON", "01", "-1", ""),
    fc.string(),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.bigInt().map(String),
      fc.jsonValue({ maxDepth: 0 }).map((value) => JSON.stringify(value)),
      fc.array(tie("json"), { maxLength: 4 }).map((items) => `[${items}]`),
      fc
        .uniqueArray(fc.tuple(key, tie("json")), { maxLength: 4, selector: ([name]) => name })
        .map((pairs) => `{${pairs.map(([name, value]) => `${JSON.stringify(name)}:${value}`)}}`),
    ),
  }));
  const property = fc.property(json, (text) => JSON.stringify(parseJson(text)) === text);
  await fc.assert(property, { seed: 16, numRuns: 1000 });
});

test.each([
  [
    ' { "b" : 1.50 ,\n "\\u0032" : [ -1E2, true, null ] , "b" : "]\\"" } ',
    '{"b":"]\\"","2":[-100,true,null]}',
  ],
  [
    "[9007199254740991, 9007199254740992, -9007199254740993, 1e21]",
    "[9007199254740991,9007199254740992,-9007199254740993,1e+21]",
  ],
  ["9".repeat(400), "9".repeat(400)],
])("reads %s", (text, written) => {
  expect(JSON.stringify(parseJson(text))).toBe(written);
});

test("any depth is read, and bad JSON throws", () => {
  expect(parseJson(`${"[".repeat(50_000)}${ID}${"]".repeat(50_000)}`)).toHaveLength(1);
  expect(() => parseJson('{"2":1,}')).toThrow(SyntaxError);
});

test("a large integer gives its value, and an ordered object can be edited", () => {
  const value = parseJson(`{"id":${ID},"2":0,"1":0}`);
  expect([`${value.id}`, BigInt(value.id), value.id]).toEqual([ID, BigInt(ID), new LargeInteger(ID)]);
  expect(() => structuredClone(value.id)).toThrow();
  delete value[2];
  value.last = 1;
  expect(Object.keys(value)).toEqual(["id", "1", "last"]);
});

test("canonical JSON keeps the order of properties alone", () => {
  const keys = '{"q":1,"10":1,"9":1}';
  expect(canonicalJson(parseJson(`{"properties":${keys},"default":${keys}}`))).toBe(
    `{"default":{"9":1,"10":1,"q":1},"properties":${keys}}`,
  );
});

test.each([
  ["{% for year, n in v.items() %}{{ year }}={{ n }} {% endfor %}", '{"2024":1,"2023":2}', "2024=1 2023=2 "],
  ["{{ v }} {{ v | tojson }}", `{"b":${ID},"1":0}`, `{"b":${ID},"1":0} {"b":${ID},"1":0}`],
  ['{{ v }} {{ "%d" | format(v) }} {{ v | int ~ "" }} {{ v is integer }}', ID, `${ID} ${ID} ${ID} true`],
  [
    "{{ v[0] == v[1] }} {{ v[0] == v[2] }} {{ v | unique | sort | join(' ') }}",
    `[${ID},${ID},2512292042121000000,5]`,
    `true false 5 2512292042121000000 ${ID}`,
  ],
])("Jinja renders %s exactly", async (template, json, text) => {
  expect((await renderTemplate({ syntax: "jinja", template }, { v: parseJson(json) })).trimEnd()).toBe(
    text.trimEnd(),
  );
});

test.each(["{{ v + 1 }}", "{{ v is odd }}", `{{ v == ${ID} }}`])(
  "%s fails, and does not round",
  async (template) => {
    await expect(renderTemplate({ syntax: "jinja", template }, { v: parseJson(ID) })).rejects.toThrow(
      /large/,
    );
  },
);

test.each([
  [`{"type":"integer","maximum":${ID}}`, "2512292042121000002"],
  [`{"type":"number","exclusiveMinimum":2512292042121000000}`, "2512292042121000000"],
  [`{"enum":[${ID}]}`, "2512292042121000000"],
  [`{"type":"integer","not":{"multipleOf":2}}`, "2512292042121000002"],
])("an answer is checked to its last digit under %s", async (schema, wrong) => {
  const output = await compile(
    parseJson(`{"type":"object","properties":{"id":${schema}},"required":["id"]}`),
  );
  expect(JSON.stringify((await readAnswer(output, `{"id":${ID}}`)).value)).toBe(`{"id":${ID}}`);
  expect((await readAnswer(output, `{"id":${wrong}}`)).errors).toMatchObject([{ path: "id", value: wrong }]);
});

test("a rule tells neighbouring large integers apart", async () => {
  const rules = [{ rule: `id == ${ID} && id > 5`, message: "Wrong." }];
  const output = await compile({ type: "object", properties: { id: { type: "integer" } } }, { rules });
  expect(await readAnswer(output, `{"id":${ID}}`)).not.toHaveProperty("errors");
  expect(await readAnswer(output, '{"id":2512292042121000000}')).toHaveProperty("errors");
});

test("a quote proves a large integer and not its neighbour, and a drop keeps the rest exact", () => {
  const { value } = verifyCitations({
    value: parseJson(`{"a":${ID},"2":2512292042121000002,"1":0}`),
    citations: ["a", "2"].map((field) => ({ field, quote: `The order number is ${ID}.` })),
    documents: [{ id: "d", text: `The order number is ${ID}. Thanks.` }],
    cite: ["a", "2"],
  });
  expect(JSON.stringify(value)).toBe(`{"a":${ID},"2":null,"1":0}`);
});

test("Zod gets a float only where it asks for one", async () => {
  const { simulator, provider } = simulated();
  simulator.script({ text: `{"mass":[5972000000000000000000000],"id":${ID}}` });
  const schema = z.object({ mass: z.array(z.number().or(z.string())), id: z.unknown() });
  const { object } = await generateStructured({ schema, question: "Go.", provider });
  expect(object).toEqual({ mass: [5.972e24], id: new LargeInteger(ID) });
});

test("prompt files keep both, in YAML and in a schema file, and are written back with them", async () => {
  const schema = (years) =>
    `{"properties":{"quote":{"const":${ID}},${years.map((year) => `"${year}":{}`)}},"type":"object"}`;
  const registry = new PromptRegistry({
    "a@v1.md": `---\noutput:\n  schema:\n    type: object\n    properties:\n      quote: {const: ${ID}}\n      2024: {}\n      2023: {}\n---\nGo.`,
    "a@v2.md": "---\noutput:\n  schema: s.json\n---\nGo.",
    "a@v3.md": `---\noutput:\n  schema: ${schema([2023, 2024])}\n---\nGo.`,
    "b@v1.md": "---\nincludes: [a@v1]\n---\nMore.",
    "s.json": schema([2024, 2023]),
  });
  const [yaml, json, other, includer] = await registry.list();
  expect(JSON.stringify(yaml.definition.output.schema)).toBe(schema([2024, 2023]));
  expect(json.hash).toBe(yaml.hash);
  expect(other.fingerprint).not.toBe(yaml.fingerprint);
  expect((await new PromptRegistry({ "a@v1.md": formatPromptFile(yaml) }).get("a")).hash).toBe(yaml.hash);

  const { ref } = includer.file.earlier;
  expect((await registry.get(ref)).definition.includes).toEqual([yaml.file.earlier.ref]);
});
