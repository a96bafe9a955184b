import { initialTerm } from "./periods.ts";
import { type Found, phrase, search } from "./search.ts";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?:${MONTHS.join("|")})[a-z]{0,6}\\.?`;
const DAY = "\\d{1,2}(?:st|nd|rd|th)?";
const DATE = `\\b(?<date>${MONTH} ${DAY}\\s?,? \\d{4}|${DAY} (?:day )?(?:of )?${MONTH},? \\d{4}|\\d{4}-\\d\\d-\\d\\d|\\d\\d?/\\d\\d?/(?:\\d\\d){1,2})\\b`;
const LINK =
  "(?:(?::|,)? (?:on|upon|as|of|from|at|is|the|this|date|shall|will|be|means?|and|including)\\b){0,6}:? ";

const OPENING_LENGTH = 4000;
const ANY_DATE = [phrase(DATE)];
const SIGNED = [phrase(`\\b(?:dated|made|entered into|executed|signed)\\b…${DATE}`)];
const STARTS = [
  phrase(`${DATE},? \\((?:the )?["“]?(?:effective|commencement|start) date`),
  phrase(
    `\\b(?:effective|takes effect|commenc\\w+|begin\\w*|start\\w*|runs? from)(?: date["”]?)?${LINK}${DATE}`,
  ),
];
const ENDS = [
  phrase(`\\b(?:expir\\w+|ends?|ending|terminat\\w+|until|through)(?: date["”]?)?${LINK}${DATE}`),
  phrase(`\\bfrom…\\d{4},? to (?:the )?${DATE}`),
];

function isoDate(year: number, month: number, day: number): string {
  return new Date(Date.UTC(year, month - 1, day)).toISOString().slice(0, 10);
}

function readDate({ date = "" }: Record<string, string | undefined>): string | undefined {
  const [first = 0, second = 0, third = 0] = (date.match(/\d+/g) ?? []).map(Number);
  const named = MONTHS.findIndex((name) => date.toLowerCase().includes(name)) + 1;
  let [year, month, day] = [first, second, third];
  if (named) [year, month, day] = [second, named, first];
  else if (date.includes("/")) [year, month, day] = [third, first, second];
  if (year < 100) year += year < 50 ? 2000 : 1900;
  return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? isoDate(year, month, day) : undefined;
}

export function agreementDate(text: string): Found<string> | undefined {
  const opening = text.slice(0, OPENING_LENGTH);
  return search(opening, [...SIGNED, ...ANY_DATE], readDate) ?? search(text, SIGNED, readDate);
}

export function startDate(text: string): Found<string> | undefined {
  return search(text, STARTS, readDate) ?? agreementDate(text);
}

/** Where no end is written, it is worked out from the term, as a model would, and its quote cannot prove it. */
export function endDate(text: string): Found<string> | undefined {
  const written = search(text, ENDS, readDate);
  if (written) return written;
  const [start, term] = [startDate(text), initialTerm(text)];
  if (!start || !term || !["month", "year"].includes(term.value.unit)) return undefined;
  const [year = 0, month = 0, day = 0] = start.value.split("-").map(Number);
  const months = term.value.count * (term.value.unit === "year" ? 12 : 1);
  return { value: isoDate(year, month + months, day), quote: term.quote };
}
