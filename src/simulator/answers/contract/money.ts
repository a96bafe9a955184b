import { type Found, phrase, search } from "./search.ts";

export interface Money {
  amount: number;
  currency: string;
}

const CODES = "USD|EUR|GBP|CHF|CAD|AUD|JPY";
const SIGNS = new Map(
  Object.entries({ $: "USD", US$: "USD", C$: "CAD", A$: "AUD", "€": "EUR", "£": "GBP", "¥": "JPY" }),
);
const WORDS = new Map(Object.entries({ DOLLARS: "USD", EUROS: "EUR", POUNDS: "GBP" }));
const FIGURE = "(?<figure>\\d(?:[\\d.,'’]{0,18}\\d)?)(?: (?<scale>million|billion))?";
const FORMS = [
  `(?<unit>(?:US|C|A)?\\$|[€£¥]|\\b(?:${CODES}))\\s?${FIGURE}`,
  `(?<![\\d.,'’])${FIGURE}\\s?(?<unit>€|(?:${CODES}|dollars|euros|pounds)\\b)`,
];
const CUES = ["\\b(?:total|aggregate)\\b…", "\\b(?:fees?|price|pays?|rent|sum|amount|value)\\b…", ""];
const AMOUNTS = CUES.flatMap((cue) => FORMS.map((form) => phrase(cue + form)));

function readMoney({ figure = "", scale = "", unit = "" }: Record<string, string | undefined>): Money {
  // Under either convention, a last separator with one or two digits after it is the decimal point.
  const [whole = "", fraction = "0"] = figure.split(/[.,](?=\d\d?$)/);
  const factor = scale ? 10 ** (/^m/i.test(scale) ? 6 : 9) : 1;
  const amount = Math.round(Number(`${whole.replace(/\D/g, "")}.${fraction}`) * factor * 100) / 100;
  const name = unit.toUpperCase();
  return { amount, currency: SIGNS.get(name) ?? WORDS.get(name) ?? name };
}

export function mainAmount(text: string): Found<Money> | undefined {
  return search(text, AMOUNTS, readMoney);
}

export function inMinorUnits({ amount, currency }: Money): number {
  return Math.round(currency === "JPY" ? amount : amount * 100);
}
