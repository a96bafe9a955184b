import { readBoolean } from "./cell.ts";
import { fold } from "./headings.ts";
import type { Row } from "./rows.ts";

/** The key or column that marks a case whose expected values no person has checked. */
export const UNCONFIRMED = "unconfirmed";

/** The row without its mark, or undefined if it is unconfirmed. Only a mark that is empty or false confirms it. */
export function ifConfirmed(row: Row): Row | undefined {
  const marks = row.entries.filter(([column]) => fold(column) === UNCONFIRMED);
  if (marks.some(([, mark]) => readBoolean(String(mark ?? "") || "false") !== false)) return undefined;
  return { ...row, entries: row.entries.filter((entry) => !marks.includes(entry)) };
}
