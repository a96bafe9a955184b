import { wordNumerals } from "./numbers/number-words.ts";

const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sep(?:t|tem)?|octo?|nov(?:em)?|dec(?:em)?)(?:ber)?)";

/** Rewrites, applied in order. `<month>` stands for a month's name, and case is ignored. */
const REWRITES = (
  [
    // 1st, 1s t, (1st) and "1st"
    [/(?<=\d) ?(?:s ?t|n ?d|r ?d|t ?h)\b/, "th"],
    [/[("“](\d\d?(?:th)?)[)"”]/, "$1"],
    // What stands between the day and the month
    [/(?<=\d|st|nd|rd|th),? ?(?:day|date(?= of))(?: ?of,?| in)?(?: the month of)? ?(?=<month>)/, " "],
    [/(?<=th) of the month of /, " "],
    [/(?<=<month>,? )the (?=\d)/, ""],
    [/(?<=\d) - (<month>) - (?=\d)/, " $1 "],
    // What stands before the year, and a form's "20__" filled in
    [/\b(?:in the year(?: of(?: our lord)?)?,?|A\.D\.,?|of|in) (?=\d{4})/, ""],
    [/(?<=<month>(?:\.? ?\d\d?(?:th)?)?)[.)](?=,? ?\d{4}\b)/, " "],
    [/(?<=(?:th <month>|<month> \d\d?(?:th)?),? (?:19|20)) (?=\d\d\b(?![:.,]\d))/, ""],
    [/ ['’](?=\d\d\b)/, " "],
    // Spaces that PDF extraction lost
    [/\b(the|this|of|on|dated)(?=\d|<month> ?\d)/, "$1 "],
    [/(?<=, ?\d{4})(?=[a-z]{2})/, " "],
  ] as const
).map(([{ source }, plain]) => [new RegExp(source.replaceAll("<month>", MONTH), "gi"), plain] as const);

const YEAR_IN_WORDS = /\b(?:two thousand|nineteen hundred)(?:[ -][a-z]+){0,3}/gi;

/** "the first (1st) day of March, in the year 2025" becomes "the first 1th March, 2025", which chrono reads. */
export function withoutLegalese(text: string): string {
  const withDigits = text.replace(YEAR_IN_WORDS, yearInDigits);
  return REWRITES.reduce((rewritten, [form, plain]) => rewritten.replace(form, plain), withDigits);
}

function yearInDigits(words: string): string {
  const [year] = wordNumerals(words);
  return year ? `${year.values[0]}${words.slice(year.end)}` : words;
}
