import type { Conventions } from "../conventions.ts";
import { isInCode, mendGaps } from "./damage.ts";
import { possibleValues, readDigits } from "./decimal-mark.ts";
import { type Numeral, textAfter, textBefore } from "./numeral.ts";
import { readSpacedGroups } from "./spaced-groups.ts";

const JOINER = String.raw`['’/:_]|[.,]?[?#!§\ufffd]{1,3}[.,]?|[&$]\.|[.,]{1,2}|\^-?|e[+-]?`;
// The last form takes all that is joined, so that no part of 1.2.3, 3/1/25, 10^2 or 1#4.00 is read alone.
const NUMERAL = new RegExp(
  String.raw`\d{1,4}(?:-\d+){2,}|(?<mixed>\d+[ -][1-9]\d?/(?:[2-68]|16|32|64))(?![\d/]|[.,]\d)|(?<euros>\d{1,6}€\d\d)(?![\d€]|[.,]\d)|(?:(?<![\p{L}\d.])\.)?\d+(?:(?:${JOINER})\d+)*`,
  "gu",
);
/** Denominators that measure, as in 3/4, and those that may also be a score, as in 4/5. */
const MEASURES = [2, 3, 4, 8, 16, 32, 64];
const SCORES = [5, 6, 10, 100];

/**
 * Numbers in digits. Each is first read between the spaces around it. Neighbours are then joined
 * where a space has got into one number ("1, 234.56") or groups its thousands ("1 234,56").
 */
export function digitNumerals(text: string, conventions: Conventions): Numeral[] {
  const pieces = Array.from(text.matchAll(NUMERAL)).flatMap(({ 0: written, index: start, groups }) => {
    const place = { start, end: start + written.length };
    if (isInCode(text, place)) return { ...place, values: [] };
    if (groups?.mixed) return { ...place, values: mixedNumber(written) };
    // French prices put the sign for the decimal mark: 12€50.
    if (groups?.euros) return { ...place, values: [Number(written.replace("€", "."))] };
    if (written.includes("/")) return { ...place, values: slashed(written) };
    const numeral = readDigits(written, text, place, conventions);
    return asCsvCells(text, numeral) ?? numeral;
  });
  return readSpacedGroups(text, mendGaps(text, pieces, conventions), conventions);
}

function mixedNumber(written: string): number[] {
  const [whole = 0, over = 0, under = 0] = written.split(/\D/).map(Number);
  return over < under ? [Number((whole + over / under).toFixed(15))] : [];
}

/** A fraction (3/4), a score (7/10) or a pair (128/82). A date, or a part of one, states no number. */
function slashed(written: string): number[] {
  if (/^0\d\/100$/.test(written)) return [Number.parseInt(written, 10) / 100];
  const parts = written.split("/");
  const sides = parts.map((part) => (/^(?:0\d+|(?:19|20)\d\d)$/.test(part) ? [] : possibleValues(part)));
  if (sides.length > 2 || sides.some((side) => side.length !== 1)) return [];
  const [over = 0, under = 0] = sides.flat();
  if (over >= under || !Number.isInteger(over)) return [over, under];
  const ratio = Number((over / under).toFixed(15));
  if (MEASURES.includes(under)) return [ratio];
  return SCORES.includes(under) ? [ratio, over, under] : [over, under];
}

/** In `toner,2,450.00` the commas may end cells. They do if the whole is no number; else nothing decides. */
function asCsvCells(text: string, { start, end, values, readings }: Numeral): Numeral | undefined {
  const cells = text.slice(start, end).split(",");
  const isInRow = /[A-Za-z"],$/.test(textBefore(text, start)) || /^,[A-Za-z"]\S*,/.test(textAfter(text, end));
  if (!isInRow || cells.length < 2 || !cells.every((cell) => /^(?!0\d)\d+(?:\.\d+)?$/.test(cell))) return;
  const whole = readings ?? values.map((value) => [value]);
  const apart = cells.map(Number);
  return whole.length > 0
    ? { start, end, values: [], readings: [...whole, apart] }
    : { start, end, values: apart };
}
