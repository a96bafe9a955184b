import type { Conventions } from "./conventions.ts";
import { digitNumerals } from "./digit-numerals.ts";
import { hanNumerals } from "./han-numerals.ts";
import { currencyBeside, minorDigits, shift } from "./money.ts";
import { type Numeral, wordNumerals } from "./number-words.ts";

/** A numeral with its scale and sign applied. */
export interface Amount extends Numeral {
  unit?: "percent" | "cent";
}

const SCALES: [places: number, words: string][] = [
  [2, "hundred"],
  [12, "trillions?|tn|billionen|billones|трлн"],
  [9, "billions?|bn|bln|mil+[ij]ard\\p{L}*|mrd|mld|mil millones|bilh[ãõ]\\p{L}+|млрд|миллиард\\p{L}*"],
  [7, "crores?"],
  [6, "mil+[ijy]?[oó]n\\p{L}*|miljoen|milh[ãõ]\\p{L}+|mio|mln|mn|млн|миллион\\p{L}*"],
  [5, "lakhs?|lacs?"],
  [3, "thousands?|tausend|tsd|mille|mila|mil|тыс\\p{L}*"],
];
// The bracket is that of "five (5) million".
const SCALE = new RegExp(
  String.raw`^\)?[\s-]{0,3}(?:${SCALES.map(([, words]) => `(${words})`).join("|")})(?!\p{L})`,
  "iu",
);
const LETTER_SCALE = /^ ?(k|mm?|b)(?![\p{L}\d&])/iu;
const LETTER_PLACES: Record<string, number> = { k: 3, m: 6, mm: 6, b: 9 };

const MINUS = /(?:(?<![\p{L}\d)%-]|\d )-(?:\p{Sc}|[A-Z]{3} ?)?|(?<!or )\b(?:minus|negative) \p{Sc}?)$/u;
const PERCENT = /^\)?\s?(?:%|per ?cent\b)/i;
const CENTS = /^\)?\s?(?:¢|(?:cents?|pence)\b)/i;
const REACH = 40;

/** Every number in a text, in order, in digits or in words. */
export function readAmounts(text: string, conventions: Conventions): Amount[] {
  const numerals = [...hanNumerals(text), ...digitNumerals(text, conventions), ...wordNumerals(text)];
  const amounts: Amount[] = [];
  for (const numeral of numerals.sort((a, b) => a.start - b.start)) {
    const previous = amounts.at(-1);
    if (previous && numeral.start < previous.end) continue;
    const amount = signed(text, scaled(text, numeral));
    const joined = previous && join(text, previous, numeral, amount);
    if (joined) amounts.splice(-1, 1, ...joined);
    else amounts.push(amount);
  }
  return amounts;
}

function scaled(text: string, numeral: Numeral, isScaled = false): Amount {
  const after = text.slice(numeral.end, numeral.end + REACH);
  const word = SCALE.exec(after);
  if (word) {
    const places = SCALES.find((_, index) => word[index + 1])?.[0] ?? 0;
    const larger = shifted(numeral, places, word[0].length);
    // "5 hundred thousand" takes two scales, and nothing takes more.
    return isScaled ? larger : scaled(text, larger, true);
  }
  const [written, letter = ""] = LETTER_SCALE.exec(after) ?? [];
  // Without a currency, "5 m" is a length.
  if (
    written &&
    (/^[kKM]/.test(written) || currencyBeside(text, numeral.start, numeral.end + written.length))
  ) {
    return shifted(numeral, LETTER_PLACES[letter.toLowerCase()] ?? 0, written.length);
  }
  if (PERCENT.test(after)) return { ...numeral, unit: "percent" };
  return CENTS.test(after) ? { ...numeral, unit: "cent" } : numeral;
}

function shifted({ start, end, values }: Numeral, places: number, length: number): Numeral {
  return { start, end: end + length, values: values.map((value) => shift(value, places)) };
}

function signed(text: string, amount: Amount): Amount {
  const isNegative = MINUS.test(text.slice(Math.max(0, amount.start - REACH), amount.start));
  return isNegative ? { ...amount, values: amount.values.map((value) => -value) } : amount;
}

/** What two neighbours are when one completes the other. `numeral` is `amount` before its scale. */
function join(text: string, previous: Amount, numeral: Numeral, amount: Amount): Amount[] | undefined {
  const between = text.slice(previous.end, amount.start);
  const [first] = previous.values;
  const [second] = numeral.values;
  const [whole] = amount.values;
  if (between.length > REACH || first === undefined || second === undefined || whole === undefined) return;

  // "five (5) million" says one number twice; in "$1 to 2 million" the scale is shared.
  const isRepeat = first === second && /^\s?\($/.test(between);
  const lead = text.slice(Math.max(0, previous.start - REACH), previous.start);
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
  if (amount.unit) return amount.values.flatMap((value) => [value, shift(value, -2)]);
  return withAccountingSign(text, amount);
}

export function asMinorUnits(text: string, amount: Amount): number[] {
  if (amount.unit) return amount.unit === "cent" ? amount.values : [];
  const places = minorDigits(currencyBeside(text, amount.start, amount.end));
  return withAccountingSign(text, amount).map((value) => shift(value, places));
}

function withAccountingSign(text: string, { start, end, values }: Amount): number[] {
  const before = text.slice(Math.max(0, start - REACH), start);
  const isBracketed = /\(\p{Sc}?$/u.test(before) && text[end] === ")" && /[.,]/.test(text.slice(start, end));
  if (!isBracketed) return values;
  // In "five thousand dollars ($5,000)" the brackets only repeat the words.
  const isRepeat = wordNumerals(before).length > 0 || /(?:dollars?|euros?|pounds?)\s?\(/i.test(before);
  return isRepeat ? values : values.flatMap((value) => [value, -value]);
}
