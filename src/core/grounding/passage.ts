import { asciiDigit } from "./characters.ts";
import type { Conventions } from "./conventions.ts";
import { ambiguousDates, readDates } from "./dates.ts";
import type { PeriodUnit } from "./field-unit.ts";
import { readIdentifiers } from "./identifiers.ts";
import { type Amount, asMinorUnits, asNumbers, readAmounts } from "./numbers/amounts.ts";
import { currencyBeside } from "./numbers/money.ts";
import { withAccountingSign } from "./numbers/signs.ts";
import { readPeriods } from "./periods.ts";

export type Reading =
  | "date"
  | "number"
  | "minorUnits"
  | "money"
  | "currency"
  | "identifier"
  | PeriodUnit
  /** Each period in that unit, and each number that counts no period as it is. */
  | `${PeriodUnit}OrNumber`;

interface Document {
  text: string;
  conventions: Conventions;
}

interface Place {
  start: number;
  end: number;
}

const UNIT_OF: Partial<Record<Reading, PeriodUnit>> = {
  days: "days",
  months: "months",
  years: "years",
  daysOrNumber: "days",
  monthsOrNumber: "months",
  yearsOrNumber: "years",
};

/** How much of the document is read on each side of a quote, to see what its edges belong to. */
const MARGIN = 100;

/**
 * The values that `text.slice(start, end)` states in full. It is read with its surroundings,
 * so "$1.5" cut from "$1.5 million" states nothing.
 */
export function statedValues(document: Document, place: Place, reading: Reading): (string | number)[] {
  const { conventions } = document;
  const { quote, context, isQuoted, amountsIn } = surroundings(document, place);
  if (reading === "date") {
    const dates = readDates(quote, conventions);
    const confirmed = new Set(dates.length > 0 ? readDates(context, conventions) : []);
    return dates.filter((date) => confirmed.has(date));
  }
  if (reading === "identifier")
    return readIdentifiers(context)
      .filter(isQuoted)
      .flatMap(({ values }) => values);
  const amounts = amountsIn();
  const unit = UNIT_OF[reading];
  if (unit) {
    const periods = readPeriods(context, amounts, unit);
    const counts = new Set(
      periods.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at)),
    );
    const numbers = reading === unit ? [] : amounts.filter(({ start }) => !counts.has(start));
    return [...periods, ...numbers].filter(isQuoted).flatMap(({ values }) => values);
  }
  return amounts.filter(isQuoted).flatMap<string | number>((amount) => {
    if (reading === "number") return asNumbers(context, amount);
    if (reading === "minorUnits") return asMinorUnits(context, amount);
    const currency = currencyBeside(context, amount.start, amount.end);
    if (!currency) return [];
    return reading === "money" ? asNumbers(context, amount) : [currency];
  });
}

/** The numerals that touch a passage and that nothing in the document settles, each with its readings. */
export function undecidedIn(document: Document, place: Place): { written: string; readings: number[][] }[] {
  const { context, touches, amountsIn } = surroundings(document, place);
  return amountsIn()
    .filter(touches)
    .map((amount) => withAccountingSign(context, amount))
    .flatMap(({ start, end, readings }) =>
      readings ? { written: context.slice(start, end), readings } : [],
    );
}

export function ambiguousDatesIn(
  { text, conventions }: Document,
  { start, end }: Place,
): ReturnType<typeof ambiguousDates> {
  return ambiguousDates(plain(text.slice(start, end)), conventions);
}

interface Surroundings {
  quote: string;
  context: string;
  /** Whether a place in `context` is wholly in the quote, and whether any of it is. */
  isQuoted(found: Place): boolean;
  touches(found: Place): boolean;
  amountsIn(): Amount[];
}

/** A failed value has its passage read in several ways for the hint, and they share this work. */
const known = new WeakMap<Place, Surroundings>();

function surroundings(document: Document, place: Place): Surroundings {
  const found = known.get(place) ?? readSurroundings(document, place);
  known.set(place, found);
  return found;
}

function readSurroundings({ text, conventions }: Document, { start, end }: Place): Surroundings {
  const before = plain(text.slice(Math.max(0, start - MARGIN), start));
  const quote = plain(text.slice(start, end));
  const [from, to] = [before.length, before.length + quote.length];
  const context = before + quote + plain(text.slice(end, end + MARGIN));
  let amounts: Amount[] | undefined;
  return {
    quote,
    context,
    amountsIn() {
      amounts ??= readAmounts(context, conventions);
      return amounts;
    },
    isQuoted: (found) => found.start >= from && found.end <= to,
    touches: (found) => found.start < to && found.end > from,
  };
}

/**
 * ASCII digits and dashes, whole words, no footnote marks or emphasis, and one character for each gap:
 * a line break if it has one, a space if it was one space, and else a tab.
 */
function plain(text: string): string {
  return text
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/(?<=\d)⁻?[⁰¹²³⁴-⁹₀-₉①-⒛]+/g, "^$&")
    .replace(/(?<![\d^⁻⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]+(?!⁄)/g, " ")
    .replace(/(?<=[A-Za-z])\*+(?=\d)/g, " ")
    .replace(/(?<![\d*])\*+|(?<!\*)\*+(?![\d*])/g, "")
    .normalize("NFKC")
    .replace(/\u00ad\s*|\p{Cf}/gu, "")
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .replace(/[—―]/g, "--")
    .replace(/− ?|\p{Pd}/gu, "-")
    .replace(/(?<=\d) {2}(?=\d⁄)/g, " ")
    .replaceAll("⁄", "/")
    .replace(/٫|(?<=\d)·(?=\d)/g, ".")
    .replaceAll("٬", "'")
    .replace(/\s{2,}|[^\S ]/g, (gap) => (/[\n\r\f\u2028]/.test(gap) ? "\n" : "\t"))
    .replace(/(?<=\p{L})-[\n\t](?=\p{L})/gu, "");
}
