import type { Conventions } from "./conventions.ts";
import { currencyBeside } from "./money.ts";
import type { Numeral } from "./number-words.ts";

// The last form takes all that is joined, so that no part of 1.2.3, 3/1/25 or 10^2 is read alone.
const NUMERAL =
  /\d{4}-\d\d-\d\d|(?<whole>\d+[ -])?(?<over>\d\d?)\/(?<under>\d{1,3})(?![\d/])|(?<![\d.,])\d{1,3}(?: \d{3}(?!\d))+(?:[.,]\d+)?|(?:(?<![\p{L}\d.])\.)?\d+(?:(?:[.,'’/:]|\^-?|e[+-]?)\d+)*/gu;

const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[+-]?\d+)?$/;
const WITH_COMMA = /^(?:\d+|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?$/;

/** Numbers in digits, with either decimal mark and any usual grouping. */
export function digitNumerals(text: string, conventions: Conventions): Numeral[] {
  return Array.from(text.matchAll(NUMERAL), ({ 0: written, index: start, groups }) => {
    const end = start + written.length;
    if (groups?.over) {
      const whole = Number.parseInt(groups.whole ?? "0", 10);
      const part = Number(groups.over) / Number(groups.under);
      return { start, end, values: part < 1 ? [Number((whole + part).toFixed(15))] : [] };
    }
    const withPoint = WITH_POINT.test(written) ? [Number(written.replace(/[,'’ ]/g, ""))] : [];
    const withComma = WITH_COMMA.test(written)
      ? [Number(written.replace(/[.'’ ]/g, "").replace(",", "."))]
      : [];
    const values = [...new Set([...withPoint, ...withComma])];
    if (values.length < 2) return { start, end, values };
    const mark = decimalMarkOf(text, start, end, conventions);
    return { start, end, values: mark ? { ".": withPoint, ",": withComma }[mark] : values };
  });
}

/** Settles 1,250 and 1.250, where one mark stands before three digits. */
function decimalMarkOf(
  text: string,
  start: number,
  end: number,
  conventions: Conventions,
): "." | "," | undefined {
  const written = text.slice(start, end);
  const [own, other] = written.includes(".") ? ([".", ","] as const) : ([",", "."] as const);
  if (/^ ?%/.test(text.slice(end, end + 2))) return own;
  const currency = currencyBeside(text, start, end);
  if (currency && written.endsWith("000")) return other;
  const habit = conventions.decimalMark();
  if (habit) return habit;
  if (own === "," || written.endsWith("000")) return other;
  if (!currency) return undefined;
  return currency === "USD" || currency === "GBP" ? "." : ",";
}
