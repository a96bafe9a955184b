import { asMinorUnits, asNumbers, readAmounts } from "./amounts.ts";
import { asciiDigit } from "./characters.ts";
import type { Conventions } from "./conventions.ts";
import { readDates } from "./dates.ts";
import { readPeriods } from "./periods.ts";

export type Reading = "date" | "number" | "minorUnits" | "days";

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
  const amounts = readAmounts(context, conventions);
  const quoted = (reading === "days" ? readPeriods(context, amounts) : amounts).filter(
    (found) => found.start >= before.length && found.end <= before.length + quote.length,
  );
  if (reading === "days") return quoted.flatMap(({ values }) => values);
  return quoted.flatMap((amount) => (reading === "number" ? asNumbers : asMinorUnits)(context, amount));
}

/** ASCII digits and dashes, whole words, and one character for each gap: a space only if it was one space. */
function plain(text: string): string {
  return text
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/(?<=\d)⁻?[⁰¹²³⁴-⁹₀-₉①-⒛]+/g, "^$&")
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
