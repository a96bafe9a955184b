import { readFile } from "node:fs/promises";
import { type Cell, dateToSerial, formatValue, type Sheet } from "hucre";
import { cellRef, readXlsx } from "hucre/xlsx";
import { messageOf } from "../../core/errors.ts";
import { badInput, fileError } from "../bad-input.ts";

/** A cell as its author sees it, and the number behind that, if there is one. */
export interface SheetCell {
  text: string;
  number?: number;
  /** It is shown as a hundred times that number. */
  isPercent?: boolean;
}

/** A spreadsheet keeps this many digits of a number. */
const DIGITS = 15;

/** The rows of the sheet that holds the cases, from row 1. */
export async function* workbookRecords(path: string): AsyncGenerator<SheetCell[]> {
  const { rows, cells, merges = [] } = await openSheet(path);
  const read = (row: number, column: number): SheetCell => {
    const cell = cells?.get(`${row},${column}`);
    const value = rows[row]?.[column] ?? null;
    if (value === null && cell?.formula) {
      throw badInput(
        `${path}, cell ${cellRef(row, column)}: its formula has no saved result. Open the file in a spreadsheet, and save it.`,
      );
    }
    return toSheetCell(value, cell?.style?.numFmt ?? "General");
  };
  for (const [row, values] of rows.entries()) {
    const spans = merges.filter(({ startRow, endRow }) => startRow <= row && row <= endRow);
    yield Array.from(values, (_, column) => {
      // A merged cell shows one value for all that it covers.
      const span = spans.find(({ startCol, endCol }) => startCol <= column && column <= endCol);
      return read(span?.startRow ?? row, span?.startCol ?? column);
    });
  }
}

async function openSheet(path: string): Promise<Sheet> {
  const bytes = await readFile(path).catch((error) => {
    throw fileError("read", path, error);
  });
  const { sheets } = await readXlsx(bytes, {
    readStyles: true,
    sheets: ({ hidden, veryHidden }) => !hidden && !veryHidden,
  }).catch((error) => {
    throw badInput(
      `Cannot read ${path}: ${messageOf(error)}. Save it as an Excel workbook with no password.`,
    );
  });
  const filled = sheets.filter(({ rows }) => rows.some((row) => row.some((value) => value !== null)));
  const sheet = filled.length === 1 ? filled[0] : filled.find(({ name }) => /^cases$/i.test(name.trim()));
  if (sheet) return sheet;
  if (filled.length === 0) throw badInput(`${path} has no cases.`);
  const names = filled.map(({ name }) => `"${name}"`).join(", ");
  throw badInput(`${path} has the sheets ${names}. Name the one with the cases "Cases".`);
}

function toSheetCell(value: Cell["value"], format: string): SheetCell {
  if (value instanceof Date) return { text: dateText(value, format) };
  if (typeof value === "boolean") return { text: value ? "TRUE" : "FALSE" };
  if (typeof value !== "number") return { text: value ?? "" };
  // Its last digits are gone, so it is shown in the form that is refused for that.
  if (Math.abs(value) >= 10 ** DIGITS) return { text: value.toExponential().toUpperCase() };
  const number = Number(value.toPrecision(DIGITS));
  const isPlain = /^(General|@)$|E[+-]/i.test(format);
  const shown = isPlain ? "" : formatValue(number, format).trim();
  // A format may show nothing, as for zero, and an empty cell would expect null.
  return { text: shown || String(number), number, isPercent: codesOf(format).includes("%") };
}

/** In ISO order, since the order that a spreadsheet shows depends on who opens it. */
function dateText(date: Date, format: string): string {
  // Such as [h]:mm, which is a length of time and may pass a day.
  if (/\[(h+|m+|s+)\]/i.test(format)) return formatValue(dateToSerial(date), format);
  const iso = new Date(Math.round(date.getTime() / 1000) * 1000).toJSON() ?? "#VALUE!";
  const [day = "", time = ""] = iso.split(/[T.]/);
  const codes = codesOf(format);
  if (/[hs]/i.test(codes) && !/[dy]/i.test(codes)) return time;
  return time === "00:00:00" || !/h/i.test(codes) ? day : `${day} ${time}`;
}

/** A number format without its literal text, colours and locale. */
function codesOf(format: string): string {
  return format.replace(/"[^"]*"|\[[^\]]*\]|[\\_*]./g, "");
}
