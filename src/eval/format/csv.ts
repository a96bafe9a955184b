import { stringify } from "csv-stringify/sync";
import { type Comparison, creditOf, type StreamedReport } from "../report.ts";
import { printable } from "./values.ts";

/** Excel takes a file with no mark for another encoding. */
const BYTE_ORDER_MARK = "\uFEFF";

/** What a spreadsheet would run as a formula, or turn into a number, a date or a truth value. */
const NOT_LEFT_AS_TEXT =
  /^(\P{L}|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s./-]*\d)/iu;

/** A row for each field of each run. A comparison has a row for each field that was fixed or broke. */
export async function* toCsv(report: StreamedReport | Comparison): AsyncGenerator<string> {
  yield BYTE_ORDER_MARK;
  for await (const row of report.kind === "eval" ? evalRows(report) : comparisonRows(report)) {
    yield stringify([row.map(toCell)], { record_delimiter: "windows", quoted_string: true });
  }
}

async function* evalRows({ cases, flaky = [], simulated }: StreamedReport): AsyncGenerator<unknown[]> {
  const flakyIds = new Set(flaky.map(({ id }) => id));
  yield [
    "id",
    "repeat",
    "tags",
    "field",
    "score",
    "expected",
    "actual",
    "layer",
    "reason",
    "flaky",
    "simulated",
  ];
  for await (const { id, repeat, tags, fields } of cases) {
    for (const field of fields) {
      const { path, expected, actual, layer, reason } = field;
      const found = [path, creditOf(field), expected, actual, layer, reason];
      yield [id, repeat, tags.join(", "), ...found, flakyIds.has(id), simulated];
    }
  }
}

function* comparisonRows(comparison: Comparison): Generator<unknown[]> {
  yield ["change", "id", "field", "expected", "wrong", "layer", "simulated"];
  for (const change of ["broke", "fixed"] as const) {
    for (const { id, path, expected, wrong, layer } of comparison[change]) {
      yield [change, id, path, expected, wrong, layer, comparison.simulated];
    }
  }
}

/** An apostrophe is a spreadsheet's own sign for text. */
function toCell(value: unknown): string | number {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return String(value).toUpperCase();
  // A spreadsheet keeps 15 digits.
  if (typeof value === "number" && Math.abs(value) < 1e15) return value;
  const text = printable(typeof value === "string" ? value : JSON.stringify(value));
  const isJson = typeof value !== "string" && /^[[{]/.test(text);
  return !isJson && NOT_LEFT_AS_TEXT.test(text) ? `'${text}` : text;
}
