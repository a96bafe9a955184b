import { extname } from "node:path";
import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { badInput } from "../bad-input.ts";
import { shown } from "../format/values.ts";
import { readChunks, readJson, readLines } from "../text-file.ts";
import type { SheetCell } from "./workbook.ts";

/** One case as the file has it: the keys of a JSON object, or the cells of a CSV row under their headings. */
export interface Row {
  /** The place in a JSON list, the line of JSON Lines, or the row as a spreadsheet numbers it. */
  number: number;
  entries: [column: string, value: unknown][];
  /** Only for CSV and workbooks, where every value is text. */
  delimiter?: string;
  /** By column. A workbook's cells may hold a number behind their text. */
  sheetCells?: Map<string, SheetCell | undefined>;
}

/** JSON and workbooks are read whole. The other formats are streamed. */
export function readRows(path: string): AsyncGenerator<Row> {
  const extension = extname(path).toLowerCase();
  if (extension === ".json") return jsonRows(path);
  if (extension === ".jsonl" || extension === ".ndjson") return jsonLinesRows(path);
  if (extension === ".csv" || extension === ".tsv") return csvRows(path);
  if (extension === ".xlsx") return workbookRows(path);
  throw badInput(`${path} is not a golden set that Preamble reads. Save it as .json, .jsonl, .csv or .xlsx.`);
}

const JsonFile = z.strictObject({
  description: z.string().optional(),
  critical: z.array(z.string()).optional(),
  cases: z.array(z.unknown()),
});

async function* jsonRows(path: string): AsyncGenerator<Row> {
  const json = await readJson(path);
  const file = JsonFile.safeParse(Array.isArray(json) ? { cases: json } : json);
  if (!file.success) {
    throw badInput(
      `${path} must be a list of cases, or {description?, critical?, cases}.\n${z.prettifyError(file.error)}`,
    );
  }
  const { critical, cases } = file.data;
  for (const [index, value] of cases.entries()) {
    yield objectRow(path, index + 1, isObject(value) && critical ? { critical, ...value } : value);
  }
}

async function* jsonLinesRows(path: string): AsyncGenerator<Row> {
  let number = 0;
  for await (const line of readLines(path)) {
    number++;
    if (line.trim() === "") continue;
    let value: unknown;
    try {
      value = parseJson(line);
    } catch (error) {
      throw badInput(`${path}, row ${number}: ${messageOf(error)}. Each line must be one whole JSON object.`);
    }
    yield objectRow(path, number, value);
  }
}

function objectRow(path: string, number: number, value: unknown): Row {
  if (!isObject(value)) throw badInput(`${path}, row ${number}: a case must be a JSON object.`);
  return { number, entries: Object.entries(value) };
}

async function* csvRows(path: string): AsyncGenerator<Row> {
  const delimiter = await delimiterOf(path);
  const hint = ` A cell that holds ${JSON.stringify(delimiter)} or a line break must be in double quotes.`;
  async function* records(): AsyncGenerator<SheetCell[]> {
    for await (const record of csvRecords(path, delimiter)) yield record.map((text) => ({ text }));
  }
  yield* tableRows(path, records(), delimiter, hint);
}

async function* workbookRows(path: string): AsyncGenerator<Row> {
  const { workbookRecords } = await import("./workbook.ts");
  // Numbers that were typed as text are read as in a comma-separated file.
  yield* tableRows(path, workbookRecords(path), ",");
}

async function* tableRows(
  path: string,
  records: AsyncIterable<SheetCell[]>,
  delimiter: string,
  hint = "",
): AsyncGenerator<Row> {
  let header: string[] | undefined;
  let number = 0;
  for await (const record of records) {
    const cells = record.map(({ text }) => text.replace(/\r\n?/g, "\n").trim());
    number++;
    // Excel reads, and some exporters write, a first line that names the delimiter.
    if (cells.every((cell) => cell === "") || (number === 1 && cells[0] === "sep=")) continue;
    if (!header) {
      header = cells.slice(0, cells.findLastIndex(Boolean) + 1);
      continue;
    }
    const stray = cells.findIndex((cell, index) => cell !== "" && !header?.[index]);
    if (stray >= 0 || cells.length < header.length) {
      const fault =
        stray >= 0 ? `column ${stray + 1} has no heading` : `column ${cells.length + 1} is missing`;
      throw badInput(
        `${path}, row ${number}: ${fault}. The first row, which starts ${shown(header[0])}, must name every column, with no title above it.${hint}`,
      );
    }
    const entries = header.map((column, index): [string, unknown] => [column, cells[index]]);
    const sheetCells = new Map(header.map((column, index) => [column, record[index]]));
    yield { number, delimiter, sheetCells, entries: entries.filter(([column]) => column !== "") };
  }
}

/** Cells keep the space inside their quotes. */
export async function* csvRecords(path: string, delimiter: string): AsyncGenerator<string[]> {
  const parser = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    trim: true,
  });
  try {
    // The reader is given any error, so the callback has nothing to do.
    yield* pipeline(readChunks(path), parser, () => {});
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw badInput(
      `${path}, row ${Number(error.records) + 1}, column ${Number(error.index) + 1}: a double quote is unclosed or out of place. Put the whole cell in double quotes, and write each one inside it twice.`,
    );
  }
}

/** Headings hold no punctuation, so the first delimiter in the file is the one in use. */
export async function delimiterOf(path: string): Promise<string> {
  for await (const chunk of readChunks(path))
    return /[,;\t|]/.exec(/\S.*/.exec(chunk)?.[0] ?? "")?.[0] ?? ",";
  return ",";
}
