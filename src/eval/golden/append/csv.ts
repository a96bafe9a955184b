import { stringify } from "csv-stringify/sync";
import { fieldsAt, parsePath } from "../../../core/grounding/path.ts";
import { isObject } from "../../../core/lib/json.ts";
import { fold, RESERVED } from "../headings.ts";
import { UNLABELLED } from "../labels.ts";
import { UNCONFIRMED } from "../unconfirmed.ts";
import type { NewCase } from "./new-case.ts";

/** Adds rows to a sheet's records. Each value goes to the sheet's own column for it, and missing columns are added. */
export function withCsvRows(
  records: string[][],
  cases: NewCase[],
  delimiter: string,
  lineEnd: string,
): string {
  const isHeader = (cells: string[]): boolean => cells.some((cell) => cell.trim()) && cells[0] !== "sep=";
  const start = records.findIndex(isHeader);
  const [header = [], ...rows] = start < 0 ? [] : records.slice(start);
  const added = cases.map((newCase) => cellsOf(newCase, header));
  const padded = [header, ...rows, ...added].map((cells) =>
    Array.from(header, (_, index) => cells[index] ?? ""),
  );
  return stringify([...records.slice(0, Math.max(0, start)), ...padded], {
    delimiter,
    record_delimiter: lineEnd,
    quoted_match: /^\s|[\r\n]/,
  });
}

/** Extends `header` with the columns that the case needs. */
function cellsOf({ variables = {}, expected, ...rest }: NewCase, header: string[]): string[] {
  const unplaced = new Map(Object.entries(variables));
  let hasLabels = false;
  const cells = header.map((heading) => {
    const [first = "", ...path] = parsePath(heading);
    const group = fold(first);
    const asVariable = group === "variables" ? path[0] : heading;
    const name = Object.keys(variables).find(
      (each) => asVariable !== undefined && fold(each) === fold(asVariable),
    );
    const value = name === undefined ? undefined : variables[name];
    // A cell would change any other value, so those go in the column of JSON.
    if (name !== undefined && typeof value === "string" && PLAIN_TEXT.test(value) && unplaced.delete(name))
      return value;
    const isLabel = group === "expected" ? path.length > 0 : group !== "" && !OWN_COLUMNS.has(group);
    if (name !== undefined || !isLabel) return "";
    const label = labelAt(expected, group === "expected" ? path : [heading]);
    // A bare name that the answer lacks may be a variable that the call did not send.
    if (label === UNLABELLED && path.length === 0) return "";
    hasLabels = true;
    return label;
  });
  const whole = {
    ...rest,
    variables: unplaced.size > 0 ? Object.fromEntries(unplaced) : undefined,
    expected: hasLabels ? undefined : expected,
  };
  for (const [column, value] of Object.entries(whole)) {
    if (value === undefined) continue;
    const index = header.findIndex((heading) => fold(heading) === column);
    cells[index < 0 ? header.push(column) - 1 : index] = toCell(value);
  }
  return cells;
}

const OWN_COLUMNS = new Set([...RESERVED, UNCONFIRMED].map(fold));
/** Text that a spreadsheet and the reader both leave as it is. */
const PLAIN_TEXT = /^\p{L}([^\r]*\S)?$/u;

function labelAt(answer: unknown, [first, ...rest]: ReturnType<typeof parsePath>): string {
  const key = isObject(answer) && Object.keys(answer).find((each) => fold(each) === fold(first ?? ""));
  const value = key ? fieldsAt(answer, [key, ...rest])[0]?.value : undefined;
  if (value === undefined) return UNLABELLED;
  return value === null ? "" : toCell(value);
}

/** A space keeps a spreadsheet from running text as a formula, and the reader trims it away. */
function toCell(value: unknown): string {
  if (typeof value !== "string") return JSON.stringify(value);
  return value.trim().replace(/^[=+\-@]/, " $&");
}
