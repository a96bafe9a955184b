import type { ParsedComponents } from "chrono-node";
import { Chrono, strict as english } from "chrono-node/en";
import { strict as japanese } from "chrono-node/ja";
import { strict as chinese } from "chrono-node/zh";
import type { Conventions } from "./conventions.ts";
import { withoutLegalese } from "./legalese.ts";
import { monthNamed } from "./months.ts";

// Without refiners, which would lend a date its neighbour's year or turn "5 days after 1 May" into the 6th.
const ENGLISH = new Chrono({ parsers: english.parsers, refiners: [] });
const HAN = new Chrono({ parsers: [...japanese.parsers, ...chinese.parsers], refiners: [] });

/** What chrono counts from ("in two days") lands near this year, where it equals no real value. */
const NO_TODAY = { instant: new Date("9000-06-15T12:00:00Z"), timezone: 0 };

// Neither reads what is left of a date in which a scan has lost a digit: l5/12/2018, 15/12/20l8, 15/12/20 18.
const YEAR_FIRST =
  /(?<![\d.]|(?<!-\d\d)\/)(\d{4})(?:([-/.]) ?(\d\d?)\2 ?(\d\d?)(?!\.?\d|\/(?!\d{4}-)\d|(?<!\d\d)[OolISBZ?]\b)| ?년 ?(\d\d?) ?월 ?(\d\d?) ?일)/g;
const YEAR_LAST =
  /(?<!\d|(?:\b[lIZS]|[?\ufffd])(?=\d\D)|\d[./]|(?<!\d{3})\d-)(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d|\2\d|(?<=\D(?:19|20))(?:[OolISBZ?][\dOolISBZ?]\b| [0-3]\d(?!\d| ?[:.,/] ?\d| \d)))/g;
const NAMED_MONTH =
  /(?<![\d.,])(\d\d?)(?:er|ro|[.°oe»"]|\.o)? ?(?:de |d['’]|-)?(?![a-z]{2}[ .,-])([\p{L}\p{M}]{2,12})\.?,?(?: del?)?[ -](\d{4})(?!\d)/giu;
// chrono is given only these, as its time grows with the square of a run of numerals.
const HAN_DATE = /[^年]{1,8}年[^月]{1,3}月[^日号號]{1,3}[日号號]/g;
const LAST_DAY = /\bthe last (?:calendar )?day of ([a-z]{3,9}\.?,? \d{4})(?!\d)/gi;
const VIETNAMESE = /(?<!\d)(\d\d?) tháng (\d\d?),? (?:năm )?(\d{4})(?!\d)/gi;

/** 20240314, perhaps with its time, or 14032024. Not the end of INV-20240314. */
const COMPACT =
  /(?<![\p{L}\d#/-]|\d[.,])(\d{8})(?:T\d{4,6}Z?|[0-2]\d[0-5]\d[0-5]\d)?(?![\p{L}\d]|[.,/-]\d)/gu;
/** 14MAR24 and 14/Mar/2024. */
const TIGHT_MONTH = /(?<![\p{L}\d])(\d\d?)[/.]?([a-z]{3})[/.]?(\d{4}|\d\d)(?![\p{L}\d])/giu;
/** Dec25'18, as restaurants' tills print it. */
const MONTH_FIRST = /(?<![\p{L}\d])([a-z]{3}) ?(\d\d?) ?['’](\d\d)(?!\d)/giu;
/** A time of day, also where a scan has glued it to a year. */
const TIME = /(?:(?<!\d)|(?<=[/.-](?:19|20)\d\d))\d\d?:\d\d(?::\d\d)?(?!\d)/g;

/** Every whole date in a text, as `YYYY-MM-DD`. An ambiguous one gives both readings. */
export function readDates(written: string, conventions: Conventions): string[] {
  const text = tidy(written);
  return [
    ...numericDates(text, conventions).flatMap(({ readings }) => readings.flat()),
    ...chronoDates(ENGLISH, withoutLegalese(text)),
    ...(text.replaceAll(" ", "").match(HAN_DATE) ?? []).flatMap((date) => chronoDates(HAN, date)),
    ...lastDays(text),
    ...otherLanguageDates(text),
  ];
}

/** The dates in digits whose day and month nothing in the document puts in order. */
export function ambiguousDates(written: string, conventions: Conventions): NumericDate[] {
  return numericDates(tidy(written), conventions).filter(({ readings }) => readings.length > 1);
}

function tidy(written: string): string {
  return written
    .replace(/[\s_[\]]+/g, " ")
    .replaceAll(" ,", ",")
    .replace(TIME, ";")
    .replace(/(?<=[a-z] \d\d? );(?= \d{4}\b)/gi, ",")
    .replace(TIGHT_MONTH, "$1-$2-$3")
    .replace(MONTH_FIRST, "$2-$1-$3");
}

interface NumericDate {
  written: string;
  /** The days that it names under each order that is possible. A two-digit year may name two. */
  readings: string[][];
}

function numericDates(text: string, conventions: Conventions): NumericDate[] {
  const yearFirst = Array.from(text.matchAll(YEAR_FIRST), (parts) => ({
    written: parts[0],
    readings: [isoDate(parts[1], parts[3] ?? parts[5], parts[4] ?? parts[6])],
  }));
  const yearLast = Array.from(text.matchAll(YEAR_LAST), ([written, first, mark, second, year = ""]) => {
    // 2.1.10 is a section.
    if (mark === "." && written.length < "01.03.25".length) return { written, readings: [] };
    const order = (): Order => conventions.dateOrder() ?? (mark === "." ? "dayFirst" : undefined);
    return { written, readings: inOrder(first, second, year, order) };
  });
  const compact = Array.from(text.matchAll(COMPACT), ([written, digits = ""]) => {
    const [first, second, third, fourth] = digits.match(/../g) ?? [];
    const isCentury = (pair?: string): boolean => pair === "19" || pair === "20";
    const iso = isCentury(first) ? isoDate(digits.slice(0, 4), third, fourth) : [];
    if (iso.length > 0 || !isCentury(third)) return { written, readings: [iso] };
    return { written, readings: inOrder(first, second, digits.slice(4), conventions.dateOrder) };
  });
  return [...yearFirst, ...yearLast, ...compact];
}

type Order = ReturnType<Conventions["dateOrder"]>;

function inOrder(
  first: string | undefined,
  second: string | undefined,
  year: string,
  order: () => Order,
): string[][] {
  const dates = (month?: string, day?: string): string[] =>
    yearsFor(year).flatMap((full) => isoDate(full, month, day));
  const readings = { dayFirst: dates(second, first), monthFirst: dates(first, second) };
  const possible = Object.values(readings).filter((days) => days.length > 0);
  if (possible.length < 2 || Number(first) === Number(second)) return possible.slice(0, 1);
  const known = order();
  return known ? [readings[known]] : possible;
}

/** 55 may be a birth in 1955 or the end of a lease in 2055. */
function yearsFor(digits: string): number[] {
  const year = Number(digits);
  return digits.length === 4
    ? [year]
    : [1900 + year, 2000 + year].filter((full) => full >= 1940 && full < 2070);
}

function lastDays(text: string): string[] {
  const firsts = [...text.matchAll(LAST_DAY)].flatMap(([, month]) => chronoDates(ENGLISH, `1 ${month}`));
  return firsts.flatMap((first) => {
    const [year, month] = first.split("-");
    return [31, 30, 29, 28].flatMap((day) => isoDate(year, month, day)).slice(0, 1);
  });
}

function chronoDates(chrono: Chrono, text: string): string[] {
  return chrono.parse(text, NO_TODAY).flatMap((result) => {
    // chrono would guess the order of a date in digits.
    if (!/[^\d\s./-]/.test(result.text)) return [];
    // "Section 3.1 March 2025" has no day.
    if (/\d\.\d/.test(text.slice(Math.max(0, result.index - 2), result.index + 1))) return [];
    const after = text.slice(result.index + result.text.length);
    // In "March 1, 25 days later" and "page 3 March 12, 2025", two digits are not a year.
    const isTillDate =
      /^\d\d? \p{L}{3} \d\d$/u.test(result.text) && /^ (?:\p{Lu}|\d{1,3} \p{Lu})/u.test(after);
    if (!isTillDate && /[ ,]\d\d$/.test(result.text) && /^(?: ?[\p{L}%]|[,.]? ?\d)/u.test(after)) return [];
    return [result.start, result.end].flatMap((date) => (date ? statedDate(date) : []));
  });
}

function statedDate(date: ParsedComponents): string[] {
  const parts = (["year", "month", "day"] as const).map((part) =>
    date.isCertain(part) ? date.get(part) : 0,
  );
  return isoDate(...parts.map(Number));
}

function otherLanguageDates(written: string): string[] {
  const text = written
    .replace(/\b(?:premier|primero?|primeiro|primo|ersten?)(?= )/gi, "1")
    .replace(/(?<=\d)\)? (?:d[ií]as? )?d(?:el|o|u) m(?:[eê]s|ois) (?=d)/gi, " ");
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
