import { describe, expect, test } from "vitest";
import { formatPath } from "../../src/core/grounding/path.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { jsonLines, objectPrompt, project, promptFile } from "./project.ts";

const SCHEMA = {
  type: "object",
  $defs: { Party: { type: "object", properties: { zip: { type: "string" }, staff: { type: "integer" } } } },
  properties: {
    total: { type: ["number", "null"] },
    due: { type: "string", format: "date" },
    paid: { type: "boolean" },
    kind: { enum: ["Goods", "Work"] },
    seller: { $ref: "#/$defs/Party" },
    lines: { type: "array", items: { type: "integer" } },
    tags: { type: "array" },
    2026: { type: "string" },
    at: { type: "string", format: "date-time" },
    opens: { type: "string", format: "time" },
  },
  required: ["total", "kind"],
};
const OBJECT = objectPrompt({ schema: SCHEMA });
const TEXT = promptFile(
  {},
  "<!-- user -->\nGreet {{ name }}{% if formal is defined and formal %} formally{% endif %}.",
);

async function read(name, content, { prompt = OBJECT, files = {}, limit = undefined } = {}) {
  const { path } = project({ [name]: content, ...files });
  const set = await openGoldenSet(
    path(name),
    { prompt: await new PromptRegistry({ "p@v1.md": prompt }).get("p") },
    limit,
  );
  const cases = [];
  for await (const one of set.cases()) cases.push(one);
  const labels = cases.map((one) =>
    Object.fromEntries(one.labels.map(({ path, value }) => [formatPath(path), value])),
  );
  return { ...set, cases, labels };
}

const CASES = [
  { id: "a", document: 'Café, "one";\nsecond line', expected: { total: 1250.5, paid: true, lines: [1, 2] } },
  { id: "b", document: "Two", expected: { total: null, paid: false, lines: [] } },
];
const CSV =
  'id,document,total,paid,lines\na,"Café, ""one"";\nsecond line",1250.5,true,"[1,2]"\nb,Two,,false,[]\n';

describe("the same cases give the same labels and hash", () => {
  test.each([
    ["JSON", "g.json", JSON.stringify(CASES)],
    [
      "JSON with a description and a byte-order mark",
      "g.JSON",
      `\uFEFF${JSON.stringify({ description: "", cases: CASES })}`,
    ],
    [
      "JSON Lines with CRLF and blank lines",
      "g.jsonl",
      `\uFEFF${jsonLines(CASES).replaceAll("\n", "\r\n\r\n")}`,
    ],
    ["CSV with JSON in a cell", "g.csv", CSV],
    ["CSV with a byte-order mark and CRLF", "g.csv", `\uFEFF${CSV.replaceAll("\n", "\r\n")}`],
    ["CSV with CR alone", "g.csv", CSV.replaceAll("\n", "\r")],
    [
      "CSV with semicolons, decimal commas and empty rows and columns",
      "g.csv",
      'sep=;\nID; Document ;Total;Paid;Lines;\na;"Café, ""one"";\nsecond line";1.250,50;TRUE;[1,2];\n;;;;;\nb;Two;;FALSE;[];',
    ],
    [
      "tabs, with a column of notes",
      "g.tsv",
      'id\tdocument\texpected.total\tpaid\tlines\tnotes\na\t"Café, ""one"";\nsecond line"\t1 250.50\tyes\t[1,2]\t\nb\t"Two"\t\tno\t[]\thard',
    ],
  ])("as %s", async (_, name, content) => {
    const { cases, labels, hash } = await read(name, content);
    expect(cases.map(({ input }) => input.documents)).toEqual(
      CASES.map(({ document }) => [{ text: document }]),
    );
    expect(labels).toEqual(CASES.map(({ expected }) => expected));
    expect(hash).toBe((await read("clean.jsonl", jsonLines(CASES))).hash);
  });
});

test("the hash follows a label and the text of a document that is given by path", async () => {
  const hashOf = async (total, text) =>
    (await read("g.csv", `documentPath,total\ndocs\\a.txt,${total}`, { files: { "docs/a.txt": text } })).hash;
  const clean = await hashOf(1, "one\ntwo");
  expect(await hashOf(1, "\uFEFFone\r\ntwo")).toBe(clean);
  expect(await hashOf(2, "one\ntwo")).not.toBe(clean);
  expect(await hashOf(1, "one\nthree")).not.toBe(clean);
});

test.each([
  ["seller.zip", "expected.seller.zip", "01234", "01234"],
  ["seller.staff", "expected.seller.staff", '"1,200"', 1200],
  ["seller.staff", "expected", '"{""seller"": {""staff"": ""7""}}"', 7],
  ["tags", "tags", "[1]", [1]],
  ['["2026"]', "expected.2026", "007", "007"],
  ["kind", "kind", "goods", "Goods"],
  ["due", "due", "1-Mar-2026", "2026-03-01"],
  ["due", "due", "2026/3/1 00:00:00", "2026-03-01"],
  ["due", "due", "", null],
  ["at", "at", "2026-03-01 10:00+01:00", "2026-03-01T10:00:00+01:00"],
  ["total", "total", "3.125", 3.125],
  ["total", "total", '"1.250.000,5"', 1250000.5],
  ["total", "total", "1\u202f250", 1250],
  ["paid", "paid", "WAHR", true],
  ["paid", "paid", "ЛОЖЬ", false],
  ["paid", "paid", "YANLIŞ", false],
  ["seller.zip", "expected.seller.zip", "#12", "#12"],
  ["__proto__", "expected.__proto__", "5", 5],
])("%s in the column %s, written %s, is %j", async (path, column, cell, value) => {
  const { labels } = await read("g.csv", `document,${column}\ntext,${cell}`);
  expect(Object.entries(labels[0])).toEqual([[path, value]]);
});

describe("where the schema has a field called id", () => {
  const properties = { id: { type: "string" }, total: { type: "integer" } };
  const prompt = objectPrompt({ schema: { type: "object", properties } });

  test.each(["id,document,total\nA,text,1", "id,document\nA,text"])("%j is refused", async (content) => {
    await expect(read("g.csv", content, { prompt })).rejects.toThrow(/column "id": .*expected\.id/);
  });

  test.each([
    ["id,document,total,expected.id\nA,text,1,B", { total: 1, id: "B" }],
    ["id,document,expected.total\nA,text,1", { total: 1 }],
  ])("%j names the case", async (content, expected) => {
    const { cases, labels } = await read("g.csv", content, { prompt });
    expect([cases[0].id, labels[0]]).toEqual(["A", expected]);
  });
});

test("a question mark leaves a field unscored", async () => {
  expect((await read("g.csv", "document,total,paid\ntext,?,true")).labels).toEqual([{ paid: true }]);
});

test("a line separator inside a JSON string does not end the line", async () => {
  const { cases } = await read("g.jsonl", jsonLines([{ document: "a\u2028b", total: 1 }]));
  expect(cases[0].input.documents).toEqual([{ text: "a\u2028b" }]);
});

test("FALSE in a cell is false to a Jinja condition, and a number stays as typed", async () => {
  const { cases } = await read("g.csv", "name,formal,assert.contains\n007,FALSE,hello", { prompt: TEXT });
  expect(cases[0].input.variables).toEqual({ name: "007", formal: false });
});

describe("a fault is named with its place", () => {
  test.each([
    ["g.csv", "", /has no cases/],
    ["g.csv", "document,total\n", /has no cases/],
    ["g.json", "[]", /has no cases/],
    ["g.csv", "document\ntext", /nothing to score/],
    ["g.xls", "PK", /\.json, \.jsonl, \.csv or \.xlsx/],
    ["g.csv", Buffer.from("document,total\nCafé,1", "latin1"), /not UTF-8/],
    ["g.csv", Buffer.from("\uFEFFdocument,total\ntext,1", "utf16le"), /not UTF-8/],
    ["g.csv", 'document,total\ntext,1\n"open,2\nmore,3', /row 3, column 1: a double quote/],
    ["g.csv", "document,total\n\nsome, text,1", /row 3: column 3 has no heading/],
    ["g.csv", "document,total,paid\ntext,1", /row 2: column 3 is missing/],
    ["g.csv", "document,lines\ntext,[1;2]", /row 2: column "lines": Expected JSON/],
    ["g.csv", "document;total\ntext;1.250", /row 2: column "total": "1.250" could be 1.25 or 1250/],
    ["g.csv", "document,total\ntext,1.25E+11", /row 2: column "total": .*scientific notation/],
    ["g.csv", "document,expected.seller.zip\ntext,1.23457E+11", /row 2: .*scientific notation/],
    ["g.csv", "document;expected.seller.zip\ntext;1,23457E+11", /row 2: .*scientific notation/],
    ["g.csv", "document,expected.seller.zip\ntext,#N/A", /row 2: .*spreadsheet's error/],
    ["g.csv", "document,total\n#BEZUG!,1", /row 2: column "document": .*spreadsheet's error/],
    ["g.csv", 'document,total\na,"1.250,00"\nb,1.250', /row 3: .*"1.250" could be .* also has "1.250,00"/],
    ["g.csv", 'document,total\na,"1,250"\nb,"0,5"', /row 3: .*"1,250" could be .* also has "0,5"/],
    ["g.csv", "document,expected.seller.staff\ntext,1.000", /"1.000" could be 1 or 1000/],
    ["g.csv", "document,at\ntext,2025-03-01 10:00:00", /row 2: column "at": .*with an offset/],
    ["g.csv", "document,opens\ntext,10:00 AM", /row 2: column "opens": .*HH:MM:SS/],
    ["g.csv", "document,total\ntext,N/A", /row 2: column "total": .* wants number/],
    ["g.csv", "My cases\ndocument,total\ntext,1", /starts "My cases".*no title/],
    ["g.csv", "document,question,total\ntext,Sum?,1\n,Sum?,2", /row 3: the case has no document/],
    ["g.csv", "document,due\ntext,03/01/2026", /row 2: column "due": .*YYYY-MM-DD/],
    ["g.csv", "document,due\ntext,2026-02-30", /row 2: column "due"/],
    ["g.csv", "document,kind\ntext,Gods", /one of "Goods","Work"/],
    ["g.csv", "document,kind\ntext,", /row 2: column "kind": .* wants a value/],
    ["g.csv", "document,total,Total\ntext,1,2", /expected.total is given twice/],
    ["g.csv", "documnet,total\ntext,1", /"documnet" is not a column/],
    ["g.csv", "id,document,total\na,text,1\na,text,2", /row 3: the id "a" is also that of row 2/],
    ["g.csv", "documentPath,total\ngone.txt,1", /row 2: Cannot read .*gone.txt/],
    ["g.csv", "document,total\n,1", /row 2: .*nothing to answer/],
    ["g.csv", "document,total,critical\ntext,1,totl", /critical field "totl"/],
    ["g.jsonl", '{"document": "a", "total": 1}\n{"document": ', /row 2: .*one whole JSON object/],
    ["g.json", '[{"document": "a", "lines": [1, "x"]}]', /row 1: key "lines": lines\[1\] is "x"/],
    ["g.json", '[{"document": "a", "assert": {"contains": "a"}}]', /answers with an object/],
  ])("%s holding %j", async (name, content, message) => {
    await expect(read(name, content)).rejects.toThrow(message);
  });

  test.each([
    [{ assert: { contain: "a" } }, /contain/],
    [{ assert: { pattern: "(?=a)" } }, /assert.pattern: .*RE2/],
    [{ expected: { total: 1 } }, /answers in text/],
    [{ expected: ["Hello", "Hi"] }, /Expected one text/],
    [{ assert: { maxLength: "1.000" } }, /maxLength: .*no thousands separator/],
  ])("a text prompt with %j", async (fields, message) => {
    await expect(read("g.jsonl", jsonLines([{ name: "A", ...fields }]), { prompt: TEXT })).rejects.toThrow(
      message,
    );
  });

  test("a missing column of documents, where the template gives nothing else to read", async () => {
    const prompt = objectPrompt({}, "<!-- user -->\nRead it.");
    await expect(read("g.csv", "total\n1", { prompt })).rejects.toThrow(/row 2: the case has no document/);
    expect((await read("g.csv", "total,documents\n1,[]", { prompt })).size).toBe(1);
  });

  test("all at once, and past the limit too", async () => {
    const content = `document,total\ntext,1\n${"text,x\n".repeat(6)}text,y`;
    await expect(read("g.csv", content, { limit: 1 })).rejects.toThrow(
      /row 3 \(also in row 4, 5, 6 and 2 more\).*"x".*\n.*row 9.*"y"/,
    );
  });
});
