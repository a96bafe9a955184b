import type { Conventions } from "../conventions.ts";
import { possibleValues, readDigits } from "./decimal-mark.ts";
import { currencyAfter, currencyBefore, hasMoneyLabel } from "./money.ts";
import { type Numeral, textAfter, textBefore, undecided } from "./numeral.ts";

/** Letters that a scanner takes digits for. */
const LOOKALIKE = "[OoIlSBZ]";
const LETTER_BEFORE = new RegExp(
  String.raw`(?:[A-Za-z\ufffd]|(?<![A-Za-z.])${LOOKALIKE}{1,3}[.,'’]|(?:\d[A-Za-z]|[A-Z]l|\ufffd)[.,'’])$`,
);
/** A label that lost its space, as in TOTAL23.47, or the x of 2x1.20. */
const WORD_BEFORE = new RegExp(
  String.raw`(?:(?<![A-Za-z\d])(?!${LOOKALIKE}+$)(?:[A-Z]{2,}|[A-Za-z][a-z]+)|(?<![A-Za-z])[xX])$`,
);
const DIGIT_AFTER = new RegExp(
  String.raw`^(?:[.,'’]?\ufffd|[.,'’]?(?![xX][\d.])[A-Za-z]\d|${LOOKALIKE}{2,3}\d|[A-Za-z]{1,3}[.,]\d|[.,'’]?[OoI]{1,3}(?![A-Za-z]))`,
);

/** A damaged group of the same number, one space away: "3O6 128,99", "1 O00". */
const GROUP_BEFORE = /(?<![\p{L}\d])(?!O|I |\d+ )[\dOIl\ufffd]{1,3}(?: \d{3})* $/u;
const GROUP_AFTER = /^(?: \d{3})* (?!\d{3}|[OIl]{3}(?![.,]\d))[\dOIl\ufffd]{3}(?![\p{L}\d])/u;

/** Whether digits are part of a code (HbA1c) or of a number in which a digit became a letter (1O0.00). */
export function isInCode(text: string, { start, end }: Pick<Numeral, "start" | "end">): boolean {
  const before = textBefore(text, start);
  const after = textAfter(text, end);
  const written = text.slice(start, end);
  // R450.00, T37.5 and 2PCS9.00 are amounts. R4 and 2PCS9 are codes.
  const isLabelled =
    WORD_BEFORE.test(before) || (/\.\d/.test(written) && /(?:\b[RPTK]|\d[A-Z]{3})$/.test(before));
  if (LETTER_BEFORE.test(before) && !isLabelled && !currencyBefore(text, start)) return true;
  // The first digits are lost from "$ ,234.56", and "RM.40" may be 40 or 0.40.
  if (/(?:(?<!\d) |\p{Sc}),$/u.test(before) && /^\d{3}(?!\d)/.test(written)) return true;
  if (/\b(?:RM|USD)\.$/.test(before) && /^\d\d$/.test(written)) return true;
  if (/^\d{3}(?!\d)/.test(written) && GROUP_BEFORE.test(before)) return true;
  if (/^\d{1,3}$/.test(written) && GROUP_AFTER.test(after)) return true;
  if (hasLostDigit(text, start, end)) return true;
  // After both decimals, a letter is a tax code.
  return DIGIT_AFTER.test(after) && !(/\.\d\d$/.test(written) && /^[A-Z]\b/.test(after));
}

/** Marks that are harmless elsewhere, and stand for a digit or a point in a sum of money: RMI2.50, 12.5S, 12;50, 1|.50. */
function hasLostDigit(text: string, start: number, end: number): boolean {
  const [before, written, after] = [textBefore(text, start), text.slice(start, end), textAfter(text, end)];
  if (/[?§OIlSZ]$/.test(before) && /[.,]\d\d$/.test(written) && !currencyBefore(text, start))
    return Boolean(currencyBefore(text, start - 1)) || hasMoneyLabel(text, start - 1);
  const whole = /\d+;$/.exec(before)?.[0];
  if (whole)
    return /^\d\d$/.test(written) && !after.startsWith(";") && isMoney(text, start - whole.length, end);
  const ahead = /\d+[|*]$/.exec(before)?.[0];
  if (ahead && /^\.\d\d$/.test(written)) return isMoney(text, start - ahead.length, end);
  // B is left for billions.
  const lostEnd = /\.\d$/.test(written)
    ? /^[SZl?§](?![A-Za-z])/
    : /^(?:(?:;|[|*]\.)\d\d(?![\d;.,])|[.,][OIlSBZ]{2}\b)/;
  return lostEnd.test(after) && !/[.,]\d\d$/.test(written) && isMoney(text, start, end);
}

/** A mark with a space beside it, and then decimals or a group of thousands. */
const GAP = /^(?:[.,] | [.,] ?|,\n(?=\d{3}))(?<tail>\d{2,3}(?:[.,]\d+)*)$/;
const WORD_AFTER = /^ ?(?:\p{L}{3}|\p{Ll}|%)/u;
/** More digits than any amount has. */
const MAX_LENGTH = 40;

/** Joins the halves of a number that a stray space has split: "$1, 234.56", "23. 47". */
export function mendGaps(text: string, pieces: Numeral[], conventions: Conventions): Numeral[] {
  const mended: Numeral[] = [];
  for (const piece of pieces) {
    const head = mended.at(-1);
    const whole = head && (joined(text, head, piece, conventions) ?? splitDigits(text, head, piece));
    if (whole) mended[mended.length - 1] = whole;
    else mended.push(piece);
  }
  return mended;
}

function joined(text: string, head: Numeral, next: Numeral, conventions: Conventions): Numeral | undefined {
  const place = { start: head.start, end: next.end };
  if (place.end - place.start > MAX_LENGTH || !GAP.test(text.slice(head.end, next.end))) return;
  const digits = text.slice(place.start, place.end).replace(/\s/g, "");
  if (possibleValues(digits).length === 0) return;
  const verdict = isOneNumber(text, head, next);
  if (verdict === false) return;
  const whole = readDigits(digits, text, place, conventions);
  if (head.values.length === 0 && !head.readings) return { ...place, values: [] };
  if (verdict && next.values.length + (next.readings?.length ?? 0) > 0) return whole;
  const apart = [head, next].flatMap(({ values, readings }) => readings?.at(-1) ?? values);
  return undecided(place, [...(whole.readings ?? [whole.values]), apart]);
}

/** A price with a space or a dash for its point, or a space among its digits: "RM 23 47", "TOTAL 12-50", "$4.5 6", "1,2 34.56". */
function splitDigits(text: string, head: Numeral, next: Numeral): Numeral | undefined {
  if (next.start !== head.end + 1 || next.end - head.start > MAX_LENGTH) return;
  const written = text.slice(head.start, next.end);
  const endsLine = /^(?:\n|$)/.test(textAfter(text, next.end));
  const endsPrice = endsLine && currencyBefore(text, head.start);
  // "$12-50" may be a range, which a total is not.
  const isDashed = endsLine && /^\d+-\d\d$/.test(written) && hasMoneyLabel(text, head.start);
  const lostPoint = isDashed || (endsPrice && /^\d+(?:,\d{3})* \d\d$/.test(written));
  const isUneven =
    /\.\d \d$/.test(written) ||
    (/^\d \d\.\d\d$/.test(written) && /\p{Sc}$/u.test(textBefore(text, head.start)));
  const isSplit = (endsPrice && isUneven) || /,(?:\d \d\d|\d\d \d)\.\d\d$/.test(written);
  if (!lostPoint && !isSplit) return;
  const whole = possibleValues(written.replace(/[ -]/, lostPoint ? "." : ""));
  return undecided({ start: head.start, end: next.end }, [whole, [...head.values, ...next.values]]);
}

/** True for one damaged number, false for a list or a sentence's end, and undefined if it may be either. */
function isOneNumber(text: string, head: Numeral, next: Numeral): boolean | undefined {
  const rest = text.slice(head.end, next.end);
  const tail = GAP.exec(rest)?.groups?.tail ?? "";
  if (/^00(?:0|$)/.test(tail) || /^ ,\d/.test(rest)) return true;
  // The currency or label of "1 250, 50" stands before all its groups.
  const groups = /(?:\d{1,3} )*$/.exec(textBefore(text, head.start))?.[0] ?? "";
  const isAmount = isMoney(text, head.start - groups.length, next.end);
  const after = textAfter(text, next.end);
  const goesOn = WORD_AFTER.test(after) && !currencyAfter(text, next.end);
  const isComma = /^ ?,/.test(rest);
  if (tail.length > 3) return isAmount || undefined;
  if (tail.length === 2) {
    if (rest.startsWith(" ")) return isAmount || undefined;
    // A word in capitals may be the next label of a receipt that has lost its line breaks.
    const mayBeCents = tail.startsWith("0") || /^ \p{Lu}{3}/u.test(after);
    if (goesOn || /^[.,]/.test(after)) return isAmount && mayBeCents ? undefined : false;
    return isAmount || (isComma ? false : undefined);
  }
  if (goesOn && !isComma) return false;
  // "120, 130" is a list, unless it is money.
  const isAlike = /^\d{3}$/.test(text.slice(head.start, head.end)) && !tail.startsWith("0");
  if (isAlike) return isAmount ? undefined : false;
  return isAmount && !goesOn ? true : undefined;
}

function isMoney(text: string, start: number, end: number): boolean {
  return Boolean(currencyBefore(text, start) ?? currencyAfter(text, end)) || hasMoneyLabel(text, start);
}
