import { type Found, phrase, search } from "./search.ts";

const SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const NUMBER_WORDS = new Map([
  ...SMALL.map((word, value) => [word, value] as const),
  ...Object.entries({
    fourteen: 14,
    fifteen: 15,
    eighteen: 18,
    twenty: 20,
    thirty: 30,
    sixty: 60,
    ninety: 90,
  }),
  ["forty-five", 45],
]);

const DAYS_IN = { day: 1, week: 7, month: 30, year: 365 };

export interface Period {
  count: number;
  unit: keyof typeof DAYS_IN;
}

/** "thirty (30) days", "12 months", "one-year". */
const PERIOD = `(?<![\\w-])(?:[a-z-]{3,20} \\()?(?<count>\\d{1,4}|${[...NUMBER_WORDS.keys()].join("|")})\\)?(?: |-)(?:(?:calendar|business) )?(?<unit>day|week|month|year)s?`;

function readPeriod({ count = "", unit = "" }: Record<string, string | undefined>): Period {
  const found = (["week", "month", "year"] as const).find((name) => name === unit.toLowerCase());
  return { count: NUMBER_WORDS.get(count.toLowerCase()) ?? Number(count), unit: found ?? "day" };
}

export function inDays({ count, unit }: Period): number {
  return count * DAYS_IN[unit];
}

const NOTICE = `(?:${PERIOD}['’]? (?:(?:of|prior|advance|written) ){0,3}noti\\w+)`;
const NOTICE_OF = `noti\\w+…${PERIOD}`;
const RENEWAL_NOTICE = [
  phrase(`\\b(?:renew|extend)…${NOTICE}`),
  phrase(`\\b(?:renew|extend)…\\b${NOTICE_OF}`),
];
const TERMINATION_NOTICE = [
  phrase(`\\b(?:terminat|cancel)…${NOTICE}`),
  phrase(`\\bnotice period…${PERIOD}`),
  phrase(`\\b(?:terminate|cancel)\\b…\\b${NOTICE_OF}`),
];
const RENEWAL_TERM = [
  phrase(`\\b(?:renew|extend)…\\b(?:successive|additional|further|subsequent|consecutive)…${PERIOD}`),
];
const TERM = [
  phrase(`\\b(?:initial term|term of this \\w+)…${PERIOD}`),
  phrase(`\\b(?:continues?|remains?|runs?|lasts?|term)\\b…\\b(?:for|of|is) ${PERIOD}`),
];

export function renewalNotice(text: string): Found<Period> | undefined {
  return search(text, RENEWAL_NOTICE, readPeriod);
}

export function terminationNotice(text: string): Found<Period> | undefined {
  return search(text, TERMINATION_NOTICE, readPeriod) ?? renewalNotice(text);
}

export function renewalTerm(text: string): Found<Period> | undefined {
  return search(text, RENEWAL_TERM, readPeriod);
}

export function initialTerm(text: string): Found<Period> | undefined {
  return search(text, TERM, readPeriod);
}
