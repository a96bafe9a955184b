import { countWords, endsLargerNumber } from "./counts.ts";
import type { PeriodUnit } from "./field-unit.ts";
import type { Amount } from "./numbers/amounts.ts";
import { type Numeral, textBefore } from "./numbers/numeral.ts";

const UNITS: [days: number, names: string][] = [
  [1 / 24, "hours?|hrs?|stunden?|heures?|horas?|ore|小时|時間"],
  [
    1,
    "days?(?! of\\s+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))|(?:kalender|werk|arbeits)?tage?n?|jours?|d[ií]as?|giorn[oi]|(?:kalender|werk)?dagen|dni|dagar|день|дн(?:я|ей)",
  ],
  [7, "weeks?|wks?|wochen?|semaines?|semanas?|settiman[ae]|weken|tygodni\\p{L}*|недел\\p{L}+"],
  [14, "fortnights?"],
  [
    30,
    "months?|mos?|mths?|(?:kalender)?monat(?:e[ns]?|s)?|mois|m[eê]s(?:es|e|i)?|maand(?:en)?|miesi[ąę]c\\p{L}*|месяц\\p{L}*",
  ],
  [365, "years?|yrs?|y/?o|(?:kalender)?jahr(?:e[ns]?)?|ans?|années?|a[nñ]os?|ann[oi]|jaar|года?|лет"],
];
const HAN_UNITS: [days: number, names: string][] = [
  [1, "(?:个工作|営業)?[日天일]"],
  [7, "[周週주]|个?星期"],
  [30, "[个個ヶかカ箇]月|개월"],
  [365, "[年년]"],
];
const QUALIFIER =
  "calendar|business|working|banking|trading|clear|full|consecutive|successive|additional|further|prior|(?:or )?more|contract|lease|fiscal|plan|policy|календарных|рабочих";

const ALL_UNITS = [...UNITS, ...HAN_UNITS];
const names = (units: typeof UNITS): string => units.map(([, written]) => `(${written})`).join("|");
// Brackets may close on the number, as in "thirty (30) days", or spell it out, as in "30 (thirty) days".
const UNIT = new RegExp(
  String.raw`^(?:\s?[(\[][\p{L}\d\s-]{1,40}[)\]]|[)\]])?[\s-]{0,3}(?:(?:${QUALIFIER})[\s-]{1,3}){0,2}(?:(?:${names(UNITS)})(?!\p{L})|${names(HAN_UNITS)})`,
  "iu",
);
const NET = /\bnet[ -]?$/i;
const NET_DAYS = "7 10 14 15 20 21 30 45 60 75 90 120".split(" ");
const AND_A_HALF = /^\s(?:and a half|et demie?|y medi[oa])(?![a-z]|\s(?:day|week|month|hour))/i;
const ENDS_TERMS = /^(?![.,]?\d)(?:\)?\s?(?:$|[.,;)\n\t])| (?:from|after|of|terms|upon|and|with|on|eom)\b)/i;
const RANGE = /^(?:\s?\(\d+\)|\))?(?:\sto\s|-)$/i;
/** A form's label that gives the unit first: "Term (months): 24". */
const UNIT_LABEL = /(?:(?:\(|\bin )(days|weeks|months|years)\)?:?|\b(days|weeks|months|years):)[\s|]{0,3}$/i;
/** Periods that need no count. */
const ONE_PERIOD =
  /\b(?:(year|month)[ -]to[ -]\1|(?:renew\w{0,3}(?: automatically)?) (annual|year|month)ly|(annual|yearly|monthly) (?:renewal )?(?:terms?|periods?))\b/gi;
const REACH = 80;

/** The periods in a text, counted in `target`. */
export function readPeriods(text: string, amounts: Amount[], target: PeriodUnit): Numeral[] {
  const counts = [...amounts, ...countWords(text)]
    .filter(({ start }) => !endsLargerNumber(text, start))
    .sort((a, b) => a.start - b.start);
  const periods: Numeral[] = [];
  let previousUnit = 0;
  for (const [place, { start, end, values }] of counts.entries()) {
    const written = UNIT.exec(text.slice(end, end + REACH));
    const unit = ALL_UNITS.find((_, index) => written?.[index + 1])?.[0];
    const previous = periods.at(-1);
    // 3月1日 is a date.
    if (!written || !unit || /\d[月월] ?$/.test(text.slice(Math.max(0, start - 3), start))) continue;
    if (previous && start < previous.end) continue;

    const unitEnd = end + written[0].length;
    const [half = ""] = AND_A_HALF.exec(text.slice(unitEnd, unitEnd + REACH)) ?? [];
    const period = {
      start,
      end: unitEnd + half.length,
      values: values.flatMap((count) => convert(half ? count + 0.5 : count, unit, target)),
    };
    // "one year and six months" is one period.
    if (previous && unit < previousUnit && /^(?:\sand)?\s?$/.test(text.slice(previous.end, start))) {
      previous.end = period.end;
      previous.values = previous.values.flatMap((count) =>
        period.values.map((more) => rounded(count + more)),
      );
    } else {
      periods.push(period);
    }
    previousUnit = unit;

    // In "30 to 60 days" the unit is shared.
    const lower = counts[place - 1];
    if (lower && startsRange(text, lower, start, values)) {
      const counted = lower.values.flatMap((count) => convert(count, unit, target));
      periods.splice(-1, 0, { start: lower.start, end: period.end, values: counted });
    }
  }
  const withUnit = new Set(periods.map(({ start }) => start));
  const bare = amounts.filter(({ start }) => !withUnit.has(start));
  return [
    ...periods,
    ...bare.flatMap((amount) => withUnitBefore(text, amount, target)),
    ...uncounted(text, target),
  ];
}

function withUnitBefore(text: string, amount: Numeral, target: PeriodUnit): Numeral[] {
  const inTarget = (unit: number): number[] => amount.values.flatMap((count) => convert(count, unit, target));
  if (isNetTerm(text, amount)) return [{ ...amount, values: inTarget(1) }];
  const before = textBefore(text, amount.start);
  const label = UNIT_LABEL.exec(before);
  // In "after 30 days: 5%" the unit has its own count.
  if (!label || (/[\d)] $/.test(before.slice(0, label.index)) && label[2])) return [];
  return [{ start: amount.start - label[0].length, end: amount.end, values: inTarget(daysIn(label[0])) }];
}

function uncounted(text: string, target: PeriodUnit): Numeral[] {
  return Array.from(text.matchAll(ONE_PERIOD), ({ 0: written, index }) => ({
    start: index,
    end: index + written.length,
    values: convert(1, daysIn(written), target),
  }));
}

function daysIn(words: string): number {
  if (/day/i.test(words)) return 1;
  if (/week/i.test(words)) return 7;
  return /month/i.test(words) ? 30 : 365;
}

function startsRange(text: string, lower: Numeral, next: number, upper: number[]): boolean {
  const lead = text.slice(Math.max(0, lower.start - 10), lower.start);
  const isOther = /(?:\p{Sc}|section|clause|article)\s?$/iu.test(lead);
  return (
    !isOther && Math.max(...lower.values) < Math.min(...upper) && RANGE.test(text.slice(lower.end, next))
  );
}

/** "Net 30", and not "net 30 kg" or "net 1,250.00". */
function isNetTerm(text: string, { start, end }: Numeral): boolean {
  return (
    NET_DAYS.includes(text.slice(start, end)) &&
    NET.test(text.slice(Math.max(0, start - 5), start)) &&
    ENDS_TERMS.test(text.slice(end, end + 10))
  );
}

/** `count` units of `unit` days each, in `target`. A month is 30 days, and a year is 365 days or twelve months. */
function convert(count: number, unit: number, target: PeriodUnit): number[] {
  const days = rounded(count * unit);
  if (target === "days") return unit === 30 && count % 12 === 0 ? [days, (count / 12) * 365] : [days];
  const isYears = unit === 365 || (unit !== 30 && days % 365 === 0);
  const months = isYears ? (days / 365) * 12 : days / 30;
  return [rounded(target === "months" ? months : months / 12)];
}

function rounded(count: number): number {
  return Number(count.toPrecision(12));
}
