import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { badInput } from "../bad-input.ts";

// Values that were typed as text, in a cell or after --var. What can be read two ways is refused.

/** Spreadsheets save TRUE and FALSE in their user's language. */
const TRUE =
  /^(true|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|sand|sann|tosi|prawda|pravda|igaz|doğru|истина)$/iu;
const FALSE =
  /^(false|falsch|faux|falso|onwaar|falskt?|usann|epätosi|fałsz|nepravda|hamis|yanl[iı]ş|ложь)$/iu;

export function readBoolean(text: string): boolean | undefined {
  if (TRUE.test(text) || /^(yes|y|1)$/i.test(text)) return true;
  return FALSE.test(text) || /^(no|n|0)$/i.test(text) ? false : undefined;
}

const ROUNDED = /^-?\d([.,]\d+)?E[+-]\d{2,3}$/;
/** `#REF!`, `#N/A` and their translations, a column too narrow, and LibreOffice's `Err:502`. */
const SHEET_ERROR = /^(#[¡¿]?\p{Lu}[\p{Lu}/0.]+[!?]|#N(\/[ADB]|V)|#Н\/Д|#{3,}|Err:\d{3})$/u;

/** What a spreadsheet wrote in place of a value would otherwise be sent or scored as text. */
export function assertIntact(cell: string): void {
  const cure = "If this very text is meant, use a JSON golden set.";
  if (ROUNDED.test(cell)) {
    throw badInput(`"${cell}" may have lost digits to scientific notation. Write it in full. ${cure}`);
  }
  if (SHEET_ERROR.test(cell)) throw badInput(`"${cell}" is a spreadsheet's error. Correct the cell. ${cure}`);
}

const MONTHS = "january february march april may june july august september october november december";
const DATE_FORMS = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)([T ]0?0:00(:00(\.0+)?)?Z?)?$/,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,})\.?,?[ -](?<year>\d{4})$/i,
  /^(?<month>[a-z]{3,})\.? (?<day>\d\d?),? (?<year>\d{4})$/i,
];
const IsoDate = z.iso.date();

/** As YYYY-MM-DD. `03/01/2025` is not read, because its order depends on who saved it. */
export function readDate(text: string): string | undefined {
  const { year, month = "", day = "" } = DATE_FORMS.find((form) => form.test(text))?.exec(text)?.groups ?? {};
  const number =
    Number(month) || MONTHS.split(" ").findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return IsoDate.safeParse(`${year}-${String(number).padStart(2, "0")}-${day.padStart(2, "0")}`).data;
}

const IsoDateTime = z.iso.datetime({ offset: true });

/** A time with no offset is not read, because it names no one moment. */
export function readDateTime(text: string): string | undefined {
  const withSeconds = text.toUpperCase().replace(/[ T](\d\d:\d\d)(:\d\d)?/, (_, time, seconds = ":00") => {
    return `T${time}${seconds}`;
  });
  return IsoDateTime.safeParse(withSeconds).data;
}

export function readJsonCell(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw badInput(`Expected JSON, such as ["a", "b"] or {"a": 1}, in straight quotes. ${messageOf(error)}.`);
  }
}
