import type { Conventions } from "../conventions.ts";
import { currencyBeside, hasMoneyLabel, isCountedWhole, MEASURE } from "./money.ts";
import { type Numeral, textAfter, undecided } from "./numeral.ts";

type Place = Pick<Numeral, "start" | "end">;

const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}(?:[,'’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[+-]?\d+)?$/;
const WITH_COMMA = /^(?:\d+|[1-9]\d{0,2}(?:[.'’]\d{3})+)(?:,\d+)?$/;
const MEASURE_AFTER = new RegExp(`^${MEASURE}`, "i");
const POINT_CURRENCY = /^(?:USD|GBP|MYR|AUD|NZD|SGD|HKD|INR)$/;

/** What digits and marks are with a decimal point, and with a decimal comma: one number, two, or none. */
export function possibleValues(digits: string): number[] {
  const withPoint = WITH_POINT.test(digits) ? [Number(digits.replace(/[,'’]/g, ""))] : [];
  const withComma = WITH_COMMA.test(digits) ? [Number(digits.replace(/[.'’]/g, "").replace(",", "."))] : [];
  return [...new Set([...withPoint, ...withComma])];
}

/** Reads `digits`, which stand at `place`, with the decimal mark that the document uses. */
export function readDigits(digits: string, text: string, place: Place, conventions: Conventions): Numeral {
  const values = possibleValues(digits);
  const { start, end } = place;
  if (values.length < 2) return { start, end, values };
  const mark = decimalMarkOf(digits, text, place, conventions);
  if (mark) return { start, end, values: mark === "." ? values.slice(0, 1) : values.slice(1) };
  return undecided(
    place,
    values.map((value) => [value]),
  );
}

/** Settles 1,250 and 1.250, where one mark stands before three digits. */
function decimalMarkOf(
  digits: string,
  text: string,
  { start, end }: Place,
  conventions: Conventions,
): "." | "," | undefined {
  const own = digits.includes(".") ? "." : ",";
  const after = textAfter(text, end);
  if (/^ ?%/.test(after)) return own;
  const currency = currencyBeside(text, start, end);
  const isRound = digits.endsWith("000");
  const isTotal = hasMoneyLabel(text, start) && !MEASURE_AFTER.test(after);
  if (own === ",") {
    if (currency ? isRound || isCountedWhole(currency) : isTotal) return ".";
    // "1,859 €/l" is a price in a country with a decimal comma.
    return conventions.decimalMark() ?? (/^ ?€ ?\//.test(after) ? undefined : ".");
  }

  if (currency && isCountedWhole(currency)) return ",";
  if (conventions.hasThousandths()) return ".";
  const habit = conventions.decimalMark();
  const usesPoint = currency ? POINT_CURRENCY.test(currency) : undefined;
  // Money is seldom written to three places, so in a document with decimal points this may be a slip.
  if (currency ? isRound : isTotal) return habit === "." && usesPoint !== false ? undefined : ",";
  if (habit) return habit;
  if (currency) return usesPoint ? "." : ",";
  return conventions.likelyDecimalMark();
}
