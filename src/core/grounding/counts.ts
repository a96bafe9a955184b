import type { Numeral } from "./numbers/numeral.ts";

/** The counts that German, French and Spanish contracts write in words. */
const COUNTS: [count: number, words: string][] = [
  [1, "ein(?:e[mnrs]?)?|un[ea]?"],
  [2, "zwei|deux|dos"],
  [3, "drei|trois|tres"],
  [4, "vier|quatre|cuatro"],
  [5, "fünf|cinq|cinco"],
  [6, "sechs|seis"],
  [7, "sieben|sept|siete"],
  [8, "acht|huit|ocho"],
  [9, "neun|neuf|nueve"],
  [10, "zehn|dix|diez"],
  [12, "zwölf|douze|doce"],
  [14, "vierzehn|quatorze|catorce"],
  [15, "fünfzehn|quinze|quince"],
  [30, "dreißig|dreissig|trente|treinta"],
  [60, "sechzig|soixante|sesenta"],
  [90, "neunzig|quatre-vingt-dix|noventa"],
];
// Not the "a" of "twice a year" or "$5 a day".
const ARTICLE = String.raw`(?<=\b(?:of|for|within|than|least|after|to|is)\s)a|(?<!half\s)a(?=\s\p{L}+(?:['’]s|\snotice))|an?(?=\s(?:additional|further)\s)`;
const COUNT = new RegExp(
  String.raw`(?<!\p{L})(?:${COUNTS.map(([, words]) => `(${words})`).join("|")}|${ARTICLE})(?=\s)`,
  "giu",
);
const LARGER_PART =
  /(?:\b(?:dix|vingts?|trente|cents?)|(?:quar|cinqu|soix)ante|cient[oa]s?|hundert|(?:nt[aeo]|vingt)[ -](?:y|et?))[\s-]$/iu;

/** Words that are a number only before a unit of time: "a month's notice", "drei Monate". */
export function countWords(text: string): Numeral[] {
  return Array.from(text.matchAll(COUNT), (found) => ({
    start: found.index,
    end: found.index + found[0].length,
    values: [COUNTS.find((_, index) => found[index + 1])?.[0] ?? 1],
  }));
}

/** Whether a word is only the end of a number that is not read, as in "trente-six". */
export function endsLargerNumber(text: string, start: number): boolean {
  return /\p{L}/u.test(text.charAt(start)) && LARGER_PART.test(text.slice(Math.max(0, start - 12), start));
}
