import { z } from "zod";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { badInput, messageOf } from "../text-file.ts";

// Values that were typed as text, in a cell or after --var. What can be read two ways is refused.

const BOOLEANS = new Map([
  ...["true", "yes", "y", "1"].map((word) => [word, true] as const),
  ...["false", "no", "n", "0"].map((word) => [word, false] as const),
]);

export function readBoolean(text: string): boolean | undefined {
  return BOOLEANS.get(text.toLowerCase());
}

const POINT_DECIMAL = /^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/;
const COMMA_DECIMAL = /^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$/;

/** A spreadsheet that writes decimal commas does not also put commas between cells. */
export function readNumber(text: string, delimiter = ","): number | undefined {
  const digits = text.replace(/(?<=\d)[\s'’](?=\d{3}(?!\d))/g, "").replace("−", "-");
  if (!/\d/.test(digits)) return undefined;
  if (/^[\d.,+-]+e[+-]?\d+$/i.test(digits)) {
    throw badInput(`"${text}" may have lost digits to scientific notation. Write the number in full.`);
  }
  const point = POINT_DECIMAL.test(digits) ? Number(digits.replaceAll(",", "")) : undefined;
  const comma = COMMA_DECIMAL.test(digits) ? Number(digits.replaceAll(".", "").replace(",", ".")) : undefined;
  if (delimiter !== "," && point !== undefined && comma !== undefined && point !== comma) {
    throw badInput(`"${text}" could be ${point} or ${comma}. Write it with no thousands separator.`);
  }
  return point ?? comma;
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

export function readJsonCell(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput(`Expected JSON, such as ["a", "b"] or {"a": 1}, in straight quotes. ${messageOf(error)}.`);
  }
}

/** Text, but a Jinja prompt gets booleans, lists and objects as such: the text "false" would be true to it. */
export function readVariable({ definition }: Prompt, name: string, text: string): unknown {
  if (definition.syntax !== "jinja" || definition.untrusted?.includes(name)) return text;
  if (/^(true|false)$/i.test(text)) return readBoolean(text);
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
