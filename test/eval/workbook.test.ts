import { writeXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { readCaseIds } from "../../src/eval/golden/append/append.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { objectPrompt, project } from "./project.ts";

const properties = {
  code: { type: "string" },
  day: { type: "string", format: "date" },
  rate: { type: "number" },
  rate_percent: { type: "number" },
  count: { type: "integer" },
  paid: { type: "boolean" },
};

async function read(content) {
  const bytes = Array.isArray(content) ? await writeXlsx({ sheets: content }) : content;
  const prompt = objectPrompt({ schema: { type: "object", properties } });
  const { folder, path } = project({ "p@v1.md": prompt, "set.xlsx": bytes });
  const set = await openGoldenSet(path("set.xlsx"), { prompt: await new PromptRegistry(folder).get("p") });
  const values = [];
  for await (const { labels } of set.cases()) values.push(labels[0].value);
  return values;
}

function sheet(column, value, numFmt = undefined, name = "Sheet1") {
  const rows = [
    ["document", column],
    ["Text.", value],
  ];
  return { name, rows, cells: new Map([["1,1", { value, style: { numFmt } }]]) };
}

test.each([
  ["code", "007", "@", "007"],
  ["code", 7, "000", "007"],
  ["code", 2134, "00000-0000", "00000-2134"],
  ["code", 123456789012, undefined, "123456789012"],
  ["code", 0.15, "0%", "15%"],
  ["code", 0.395833333333333, "h:mm", "09:30:00"],
  ["day", 46082, "dd/mm/yyyy", "2026-03-01"],
  ["day", 46082, "m/d/yy", "2026-03-01"],
  ["rate", 0.155, "0%", 0.155],
  ["rate_percent", 0.07, "0%", 7],
  ["rate_percent", 7, '0"%"', 7],
  ["count", 0, "0;-0;;@", 0],
  ["code", 1.0625, "[h]:mm", "25:30"],
  ["code", 0.0625, "[h]:mm", "1:30"],
  ["count", 1, "0%", 100],
  ["rate", 1.125, undefined, 1.125],
  ["rate", -1234.567, '"$"#,##0.00;("$"#,##0.00)', -1234.567],
  ["rate", 0.1 + 0.2, undefined, 0.3],
  ["count", 125e9, "0.00E+00", 125e9],
  ["paid", false, undefined, false],
  ["code", null, undefined, null],
])("a cell under %s that holds %j in the format %s is %j", async (column, value, format, expected) => {
  expect(await read([sheet(column, value, format)])).toEqual([expected]);
});

test("a merged cell fills its rows, and of several sheets the one named Cases is read", async () => {
  const rows = [["document", "code"], ["One.", "A"], ["Two."]];
  const merges = [{ startRow: 1, endRow: 2, startCol: 1, endCol: 1 }];
  expect(await read([sheet("code", "B"), { name: "Cases", rows, merges }])).toEqual(["A", "A"]);
});

test.each([
  [[sheet("code", "#N/A")], "a spreadsheet's error"],
  [[sheet("code", 4111111111111110)], "may have lost digits"],
  [[sheet("code", "A"), sheet("code", "B", undefined, "More")], 'the sheets "Sheet1", "More"'],
  [[{ ...sheet("code", null), cells: new Map([["1,1", { formula: "1+1" }]]) }], "cell B2: its formula"],
  ["document,code\n", "Save it as an Excel workbook"],
])("what cannot be read as its author meant is refused (%#)", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("no case is added to a workbook, which would lose its formats", async () => {
  await expect(readCaseIds("set.xlsx")).rejects.toThrow("cannot add to a workbook");
});
