import type { Conventions } from "../conventions.ts";
import { digitNumerals } from "./digit-numerals.ts";
import { hanNumerals } from "./han-numerals.ts";
import { currencyBeside, minorDigits, shift } from "./money.ts";
import { wordNumerals } from "./number-words.ts";
import { type Numeral, textAfter, textBefore } from "./numeral.ts";
import { withScale } from "./scales.ts";
import { signed, withAccountingSign } from "./signs.ts";

/** A numeral with its scale and sign applied. */
export interface Amount extends Numeral {
  unit?: "percent" | "cent";
}

// A % in another line or cell is a column's heading.
const PERCENT = /^\)?(?: ?%|\s?per ?cent\b)/i;
const CENTS = /^\)?\s?(?:¢|(?:cents?|pence)\b)/i;

/** Every number in a text, in order, in digits or in words. */
export function readAmounts(text: string, conventions: Conventions): Amount[] {
  const numerals = [...hanNumerals(text), ...digitNumerals(text, conventions), ...wordNumerals(text)];
  const amounts: Amount[] = [];
  for (const numeral of numerals.sort((a, b) => a.start - b.start)) {
    const previous = amounts.at(-1);
    if (previous && numeral.start < previous.end) continue;
    const amount = signed(text, withScale(text, numeral, conventions) ?? withUnit(text, numeral));
    const joined = previous && join(text, previous, numeral, amount);
    if (joined) amounts.splice(-1, 1, ...joined);
    else amounts.push(amount);
  }
  return amounts;
}

function withUnit(text: string, numeral: Numeral): Amount {
  const after = textAfter(text, numeral.end);
  if (PERCENT.test(after)) return { ...numeral, unit: "percent" };
  return CENTS.test(after) ? { ...numeral, unit: "cent" } : numeral;
}

/** Merges two adjacent amounts when one completes the other. `numeral` is `amount` before its scale. */
function join(text: string, previous: Amount, numeral: Numeral, amount: Amount): Amount[] | undefined {
  const between = text.slice(previous.end, amount.start);
  const [first] = previous.values;
  const [second] = numeral.values;
  const [whole] = amount.values;
  // What leaves the M of "5-10M" undecided does the same to the 5.
  if (amount.readings && !numeral.readings && between === "-" && amount.end > numeral.end)
    return [{ ...previous, values: [] }, amount];
  if (first === undefined || second === undefined || whole === undefined) return;

  // "five (5) million" says one number twice; in "$1 to 2 million" the scale is shared.
  const isRepeat = first === second && /^\s?\($/.test(between);
  const lead = textBefore(text, previous.start);
  const link = /between\s\p{Sc}?$/iu.test(lead) ? /^\sand\s\p{Sc}?$/u : /^\s?(?:-|to)\s?\p{Sc}?$/u;
  const isRange = first < second && link.test(between);
  if (whole > second && (isRepeat || isRange)) {
    const places = Math.round(Math.log10(whole / second));
    return [{ ...previous, end: amount.end, values: [shift(first, places)] }, amount];
  }

  // "five dollars and fifty cents", "five and 50/100 dollars"
  if (!/^(?:\s(?:dollars?|euros?|pounds?))?\sand\s$/i.test(between) || previous.unit) return;
  const isHundredths = text.slice(amount.start, amount.end).endsWith("/100");
  if (!isHundredths && amount.unit !== "cent") return;
  const cents = shift(first, 2) + (isHundredths ? shift(second, 2) : second);
  return [{ start: previous.start, end: amount.end, values: [shift(cents, -2)] }];
}

/** The numbers that an amount may be stored as: 5% as 5 or 0.05, and an account's (1,250) with either sign. */
export function asNumbers(text: string, amount: Amount): number[] {
  const { values } = withAccountingSign(text, amount);
  return amount.unit ? values.flatMap((value) => [value, shift(value, -2)]) : values;
}

export function asMinorUnits(text: string, amount: Amount): number[] {
  if (amount.unit) return amount.unit === "cent" ? amount.values : [];
  const places = minorDigits(currencyBeside(text, amount.start, amount.end));
  return withAccountingSign(text, amount).values.map((value) => shift(value, places));
}
