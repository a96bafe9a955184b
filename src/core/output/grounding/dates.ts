import type { ParsedComponents } from "chrono-node";
import { Chrono, strict as english } from "chrono-node/en";
import { strict as japanese } from "chrono-node/ja";
import { strict as chinese } from "chrono-node/zh";
import type { Conventions } from "./conventions.ts";
import { monthNamed } from "./months.ts";
import { wordNumerals } from "./number-words.ts";

// Without refiners, which would lend a date its neighbour's year or turn "5 days after 1 May" into the 6th.
const ENGLISH = new Chrono({ parsers: english.parsers, refiners: [] });
const HAN = new Chrono({ parsers: [...japanese.parsers, ...chinese.parsers], refiners: [] });

/** What chrono counts from ("in two days") lands near this year, where it equals no real value. */
const NO_TODAY = { instant: new Date("9000-06-15T12:00:00Z"), timezone: 0 };

const YEAR_FIRST =
  /(?<![\d./])(\d{4})(?:([-/.]) ?(\d\d?)\2 ?(\d\d?)(?![./]?\d)| ?년 ?(\d\d?) ?월 ?(\d\d?) ?일)/g;
const YEAR_LAST = /(?<!\d|\d[./]|(?<!\d{3})\d-)(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d|\2\d)/g;
const NAMED_MONTH =
  /(?<![\d.,])(\d\d?)(?:er|ro|[.°oe»"]|\.o)? ?(?:de |d['’]|-)?(?![a-z]{2}[ .,-])([\p{L}\p{M}]{2,12})\.?,?(?: del?)?[ -](\d{4})(?!\d)/giu;
// chrono is given only these, as its time grows with the square of a run of numerals.
const HAN_DATE = /[^年]{1,8}年[^月]{1,3}月[^日号號]{1,3}[日号號]/g;
const VIETNAMESE = /(?<!\d)(\d\d?) tháng (\d\d?),? (?:năm )?(\d{4})(?!\d)/gi;

/** Every whole date in a text, as `YYYY-MM-DD`. An ambiguous one gives both readings. */
export function readDates(written: string, conventions: Conventions): string[] {
  const text = written.replace(/[\s_]+/g, " ").replaceAll(" ,", ",");
  return [
    ...numericDates(text, conventions),
    ...chronoDates(ENGLISH, withoutLegalese(text)),
    ...(text.replaceAll(" ", "").match(HAN_DATE) ?? []).flatMap((date) => chronoDates(HAN, date)),
    ...otherLanguageDates(text),
  ];
}

function numericDates(text: string, conventions: Conventions): string[] {
  const yearFirst = [...text.matchAll(YEAR_FIRST)].flatMap((parts) =>
    isoDate(parts[1], parts[3] ?? parts[5], parts[4] ?? parts[6]),
  );
  const yearLast = [...text.matchAll(YEAR_LAST)].flatMap(([whole, first, mark, second, digits = ""]) => {
    // 2.1.10 is a section.
    if (mark === "." && whole.length < "01.03.25".length) return [];
    const year = digits.length === 4 ? digits : Number(digits) + (Number(digits) > 50 ? 1900 : 2000);
    const readings = { dayFirst: isoDate(year, second, first), monthFirst: isoDate(year, first, second) };
    const both = [...readings.dayFirst, ...readings.monthFirst];
    if (both.length < 2) return both;
    const order = conventions.dateOrder() ?? (mark === "." ? "dayFirst" : undefined);
    return order ? readings[order] : both;
  });
  return [...yearFirst, ...yearLast];
}

/** "the first (1st) day of March, in the year 2025" becomes "the 1st March, 2025". */
function withoutLegalese(text: string): string {
  return text
    .replace(/(?<=\d) ?(s ?t|n ?d|r ?d|t ?h)\b/gi, "th")
    .replace(/\((\d\d?(?:th)?)\)/g, "$1")
    .replace(/(?<=\d|st|nd|rd|th) ?day(?: ?of(?: the month of)?)? ?(?=[adfjmnos][a-z]{2})/gi, " ")
    .replace(/\b(the|this)(?=\d)/gi, "$1 ")
    .replace(/\btwo thousand(?:[ -][a-z]+){0,3}/gi, yearInDigits)
    .replace(/(?<=[a-z]{3},? )the (?=\d)/gi, "")
    .replace(/\b(?:in the year(?: of our lord)?,?|A\.D\.,?|of|in) (?=\d{4})/gi, "")
    .replace(/ ['’](?=\d\d\b)/g, " ");
}

function yearInDigits(words: string): string {
  const [year] = wordNumerals(words);
  return year ? `${year.values[0]}${words.slice(year.end)}` : words;
}

function chronoDates(chrono: Chrono, text: string): string[] {
  return chrono.parse(text, NO_TODAY).flatMap((result) => {
    // chrono would guess the order of a date in digits.
    if (!/[^\d\s./-]/.test(result.text)) return [];
    // "Section 3.1 March 2025" has no day.
    if (/\d\.\d/.test(text.slice(Math.max(0, result.index - 2), result.index + 1))) return [];
    const after = text.slice(result.index + result.text.length);
    // In "March 1, 25 days later" and "page 3 March 12, 2025", two digits are not a year.
    if (/[ ,]\d\d$/.test(result.text) && /^(?: ?[\p{L}%]|[,.]? ?\d)/u.test(after)) return [];
    return [result.start, result.end].flatMap((date) => (date ? statedDate(date) : []));
  });
}

function statedDate(date: ParsedComponents): string[] {
  const parts = (["year", "month", "day"] as const).map((part) =>
    date.isCertain(part) ? date.get(part) : 0,
  );
  return isoDate(...parts.map(Number));
}

function otherLanguageDates(text: string): string[] {
  const named = [...text.matchAll(NAMED_MONTH)].flatMap(([whole, day, word = "", year]) => {
    // Loading the other languages' names takes milliseconds, which an English date need not pay.
    return chronoDates(ENGLISH, whole).length > 0 ? [] : isoDate(year, monthNamed(word), day);
  });
  const numbered = [...text.matchAll(VIETNAMESE)].flatMap(([, day, month, year]) =>
    isoDate(year, month, day),
  );
  return [...named, ...numbered];
}

/** The date in a list of one, or nothing if the calendar has no such day. */
function isoDate(...parts: (string | number | undefined)[]): string[] {
  const [year = 0, month = 0, day = 0] = parts.map(Number);
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists =
    date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return exists ? [date.toISOString().slice(0, 10)] : [];
}
