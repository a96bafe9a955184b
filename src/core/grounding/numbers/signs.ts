import { currencyBefore, hasMoneyLabel } from "./money.ts";
import { wordNumerals } from "./number-words.ts";
import { type Numeral, textAfter, textBefore, undecided } from "./numeral.ts";

const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|RM|R[ps]\.?) ?`;
const MINUS = new RegExp(
  [
    String.raw`(?<![\p{L}\d)%+-]|\d |\+/)-(?:${CURRENCY})?`,
    // Japanese accounts print a triangle. Elsewhere a black one is a rise.
    String.raw`(?:△|[\p{sc=Han}\p{sc=Kana}\p{sc=Hira}][^\n]*▲) ?\p{Sc}?`,
    // A spaced dash only separates, as in "Total - $5", unless a colon or a currency has done that.
    String.raw`(?::\s|(?<!\d ?)\p{Sc} ?|\bRM ?)- (?:${CURRENCY})?`,
    String.raw`(?<!or )\b(?:minus|negative) \p{Sc}?`,
  ]
    .map((form) => `${form}$`)
    .join("|"),
  "u",
);
const AFTER_NUMBER = new RegExp(String.raw`(\d+(?:[.,]\d+)?) -(?:${CURRENCY})?$`, "u");
/** Tills and ledgers print 1.50-, perhaps with a tax code. Not "1.5-year", "1.5- and 2-year" or "1.50-2.00". */
const TRAILING_MINUS =
  /^(?: ?\p{Sc})?-(?:[A-Z]{1,2}(?![\p{L}\d])|(?![\p{L}\d\p{Sc}>-]|\s(?:and|or|to)\b|\n\p{Ll}))/u;
/** A whole number needs the end of its cell too: "1- Introduction" is a heading. */
const ENDS_CELL = /^-(?:$|\t| ?\||\n(?![\d\p{Ll}]))/u;
const DEDUCTION_BEFORE =
  /\b(?:disc(?:ount)?|coupon|voucher|rebate|refund|savings?|promo|void|return)\b[^\n\d]*$/i;

/** The amount with the minus that is written before or after it. */
export function signed<Amount extends Numeral>(text: string, amount: Amount): Amount {
  const { start, end, values } = amount;
  const [before, written, after] = [textBefore(text, start), text.slice(start, end), textAfter(text, end)];
  const negative = { ...amount, values: values.map((value) => -value) };
  if (MINUS.test(before)) return negative;
  // RM-0.05, and not the hyphen of PO-12345.
  if (/[A-Za-z]-$/.test(before) && /[.,]\d\d$/.test(written) && currencyBefore(text, start)) return negative;
  // A dash closes a sum in yen, so that no digit can be added: ¥1,280-.
  if (/(?<!\d )¥ ?$/.test(before)) return amount;
  // "2.5- 3.5" may be a range that has gained a space.
  const upper = /^- (\d+[.,]\d+)/.exec(after)?.[1] ?? "";
  const rises = values.some((value) => value < Number(upper.replace(",", ".")));
  if (rises && decimalsOf(upper) === decimalsOf(written)) return eitherSign(amount);
  if (/\d$/.test(written) && (/[.,]/.test(written) ? TRAILING_MINUS : ENDS_CELL).test(after)) return negative;
  // In "DISCOUNT 2.00 -" the dash may be a minus, or an empty column.
  if (/^ -(?:\n|$)/.test(after) && DEDUCTION_BEFORE.test(before)) return eitherSign(amount);

  // "10 -20" may be a range. "1 -5.00" and "90 -20" cannot be.
  const lower = AFTER_NUMBER.exec(before)?.[1];
  if (!lower) return amount;
  const mayBeRange =
    decimalsOf(lower) === decimalsOf(written) && values.some((value) => Number.parseInt(lower, 10) < value);
  return mayBeRange ? eitherSign(amount) : negative;
}

function decimalsOf(digits: string): number {
  return /[.,](\d+)$/.exec(digits)?.[1]?.length ?? 0;
}

function eitherSign<Amount extends Numeral>(amount: Amount): Amount {
  const { values } = amount;
  return values.length > 0
    ? { ...amount, ...undecided(amount, [values, values.map((value) => -value)]) }
    : amount;
}

const OPENS = new RegExp(String.raw`\( ?(?:${CURRENCY})?$`, "u");
const CLOSES = /^(?: ?(?:\p{Sc}|[A-Z]{3}))? ?\)/u;
const NAMES_LOSS = /\b(?:of|to|from|was|were|is|loss|deficit)\)? $/i;
const NAMES_DEDUCTION = /discount|credit|refund|rebate|coupon|less\b|deposit|payment|adjust|income|net\b/i;

/** The amount under an account's ways to mark a negative: (1,250) and 45.00 CR. */
export function withAccountingSign(text: string, amount: Numeral): Numeral {
  const negative = amount.values.map((value) => -Math.abs(value));
  switch (accountingSign(text, amount)) {
    case "none":
      return amount;
    case "minus":
      return { ...amount, values: negative };
    case "either":
      return { ...amount, values: [...amount.values, ...negative] };
    case "undecided":
      return eitherSign(amount);
  }
}

/** "either" is for an amount that is rightly stored with either sign, as a loss or a credit is. */
function accountingSign(text: string, { start, end }: Numeral): "none" | "minus" | "either" | "undecided" {
  const [before, written, after] = [textBefore(text, start), text.slice(start, end), textAfter(text, end)];
  if (/[.,]\d\d$/.test(written) && /^ ?(?:CR|DR|Cr|Dr)\b(?! [Cc][Aa][Rr][Dd])/.test(after)) return "either";
  const opening = OPENS.exec(before);
  // A scale takes the bracket into the amount: $(4.6) million.
  const closing = written.includes(")") ? "" : CLOSES.exec(after)?.[0];
  if (!opening || closing === undefined) return "none";
  const [lead, rest] = [before.slice(0, opening.index), after.slice(closing.length)];
  const line = lead.replace(/^.*[\n\t]/s, "");
  if (/(?<!\d ?)(?:\p{Sc}|\bRM) ?$/u.test(lead)) return "minus";
  // In "five thousand dollars ($5,000)" the brackets only repeat the words.
  if (/(?:dollars?|euros?|pounds?)\s?$/i.test(lead) || endsInNumberWord(lead)) return "none";

  if (/^ ?%/.test(rest) && /[.,]/.test(written)) return "minus";
  const isInColumns = /(?:\|\s?|\d\)[ \t]|\d\t)$/.test(lead) || /^(?:\s?\||[ \t]\(\d|\t\d)/.test(rest);
  const hasCurrency = /[^( )]/.test(opening[0] + closing);
  const isLabelled = hasMoneyLabel(lead, lead.length);
  if (!/[.,]/.test(written) && !hasCurrency) {
    // Small whole numbers in brackets are mostly notes, items and area codes.
    if (!/^[1-9]\d/.test(written)) return "none";
    if (isInColumns) return "minus";
    return isLabelled ? "undecided" : "none";
  }
  if (NAMES_LOSS.test(lead)) return "either";
  if (!/\p{L} $/u.test(lead)) return "minus";
  // In "the Price ($5,000) is due" they hold an aside, and in "Premium plan ($49)" they may.
  if (/^(?:[.,;]| \p{Ll})/u.test(rest)) return "none";
  return !hasCurrency || isInColumns || isLabelled || NAMES_DEDUCTION.test(line) ? "minus" : "undecided";
}

/** Also with a few words after it: "five thousand US Dollars", "ten and 00/100". */
function endsInNumberWord(lead: string): boolean {
  const last = wordNumerals(lead).at(-1);
  return last !== undefined && !/\t|\n./s.test(lead.slice(last.end));
}
