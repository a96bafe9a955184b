import type { Amount } from "./amounts.ts";
import type { Numeral } from "./number-words.ts";

const UNITS: [days: number, names: string][] = [
  [1 / 24, "hours?|stunden?|heures?|horas?|ore|小时|時間"],
  [
    1,
    "days?(?! of\\s+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))|(?:kalender|werk|arbeits)?tage?n?|jours?|d[ií]as?|giorn[oi]|dagen|день|дн(?:я|ей)",
  ],
  [7, "weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken|недел\\p{L}+"],
  [30, "months?|monate?n?|mois|m[eê]s(?:es|e|i)?|maand(?:en)?|месяц\\p{L}*"],
  [365, "years?|jahre?n?|ans?|années?|a[nñ]os?|ann[oi]|jaar|года?|лет"],
];
const HAN_UNITS: [days: number, names: string][] = [
  [1, "(?:个工作|営業)?[日天일]"],
  [7, "[周週주]|个?星期"],
  [30, "[个個ヶかカ箇]月|개월"],
  [365, "[年년]"],
];
const QUALIFIER =
  "calendar|business|working|banking|trading|clear|full|consecutive|successive|additional|further|prior|(?:or )?more|contract|календарных|рабочих";

const ALL_UNITS = [...UNITS, ...HAN_UNITS];
const names = (units: typeof UNITS): string => units.map(([, written]) => `(${written})`).join("|");
// Brackets may close on the number, as in "thirty (30) days", or spell it out, as in "30 (thirty) days".
const UNIT = new RegExp(
  String.raw`^(?:\s?\([\p{L}\d\s-]{1,40}\)|\))?[\s-]{0,3}(?:(?:${QUALIFIER})[\s-]{1,3}){0,2}(?:(?:${names(UNITS)})(?!\p{L})|${names(HAN_UNITS)})`,
  "iu",
);
// Not the "a" of "twice a year" or "$5 a day".
const ARTICLE = /(?<=\b(?:of|for|within|than|least|after|to|is)\s)a(?=\s)/gi;
const REACH = 80;

/** The periods in a text, in days. */
export function readPeriods(text: string, amounts: Amount[]): Numeral[] {
  const articles = Array.from(text.matchAll(ARTICLE), ({ index }) => ({
    start: index,
    end: index + 1,
    values: [1],
  }));
  const periods: Numeral[] = [];
  let previousUnit = 0;
  for (const { start, end, values } of [...amounts, ...articles].sort((a, b) => a.start - b.start)) {
    const written = UNIT.exec(text.slice(end, end + REACH));
    const unit = ALL_UNITS.find((_, index) => written?.[index + 1])?.[0];
    const previous = periods.at(-1);
    // 3月1日 is a date.
    if (!written || !unit || /\d[月월] ?$/.test(text.slice(Math.max(0, start - 3), start))) continue;
    if (previous && start < previous.end) continue;

    const period = {
      start,
      end: end + written[0].length,
      values: values.flatMap((count) => inDays(count, unit)),
    };
    // "one year and six months" is one period.
    if (previous && unit < previousUnit && /^(?:\sand)?\s?$/.test(text.slice(previous.end, start))) {
      previous.end = period.end;
      previous.values = previous.values.flatMap((days) => period.values.map((more) => days + more));
    } else {
      periods.push(period);
    }
    previousUnit = unit;
  }
  return periods;
}

function inDays(count: number, unit: number): number[] {
  const days = Number((count * unit).toPrecision(12));
  return unit === 30 && count % 12 === 0 ? [days, (count / 12) * 365] : [days];
}
