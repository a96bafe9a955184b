import { asMinorUnits, asNumbers, readAmounts } from "./amounts.ts";
import { asciiDigit } from "./characters.ts";
import type { Conventions } from "./conventions.ts";
import { readDates } from "./dates.ts";
import { readIdentifiers } from "./identifiers.ts";
import { currencyBeside } from "./money.ts";
import { readPeriods } from "./periods.ts";

export type Reading = "date" | "number" | "minorUnits" | "days" | "money" | "currency" | "identifier";

/** How much of the document is read on each side of a quote, to see what its edges belong to. */
const MARGIN = 100;

/**
 * The values that `text.slice(start, end)` states in full. It is read with its surroundings,
 * so "$1.5" cut from "$1.5 million" states nothing.
 */
export function statedValues(
  { text, conventions }: { text: string; conventions: Conventions },
  { start, end }: { start: number; end: number },
  reading: Reading,
): (string | number)[] {
  const before = plain(text.slice(Math.max(0, start - MARGIN), start));
  const quote = plain(text.slice(start, end));
  const context = before + quote + plain(text.slice(end, end + MARGIN));
  if (reading === "date") {
    const dates = readDates(quote, conventions);
    const confirmed = new Set(dates.length > 0 ? readDates(context, conventions) : []);
    return dates.filter((date) => confirmed.has(date));
  }
  const isQuoted = (found: { start: number; end: number }): boolean =>
    found.start >= before.length && found.end <= before.length + quote.length;
  if (reading === "identifier")
    return readIdentifiers(context)
      .filter(isQuoted)
      .flatMap(({ values }) => values);
  const amounts = readAmounts(context, conventions);
  if (reading === "days")
    return readPeriods(context, amounts)
      .filter(isQuoted)
      .flatMap(({ values }) => values);
  return amounts.filter(isQuoted).flatMap<string | number>((amount) => {
    if (reading === "number") return asNumbers(context, amount);
    if (reading === "minorUnits") return asMinorUnits(context, amount);
    const currency = currencyBeside(context, amount.start, amount.end);
    if (!currency) return [];
    return reading === "money" ? asNumbers(context, amount) : [currency];
  });
}

/**
 * ASCII digits and dashes, whole words, no footnote marks or emphasis, and one character for each gap:
 * a space only if it was one space.
 */
function plain(text: string): string {
  return text
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/(?<=\d)⁻?[⁰¹²³⁴-⁹₀-₉①-⒛]+/g, "^$&")
    .replace(/(?<![\d^⁻⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]+(?!⁄)/g, " ")
    .replace(/(?<![\d*])\*+|(?<!\*)\*+(?![\d*])/g, "")
    .normalize("NFKC")
    .replace(/\u00ad\s*|\p{Cf}/gu, "")
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .replace(/[—―]/g, "--")
    .replace(/− ?|\p{Pd}/gu, "-")
    .replace(/(?<=\d) {2}(?=\d⁄)/g, " ")
    .replaceAll("⁄", "/")
    .replaceAll("٫", ".")
    .replaceAll("٬", "'")
    .replace(/\s{2,}|[^\S ]/g, "\n")
    .replace(/(?<=\p{L})-\n(?=\p{L})/gu, "");
}
