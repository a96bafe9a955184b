import type { Conventions } from "../conventions.ts";
import { currencyAfter, currencyBefore, hasMoneyLabel } from "./money.ts";
import { type Numeral, textAfter, textBefore, undecided } from "./numeral.ts";
import { type Reading, readingsThatAddUp } from "./row-arithmetic.ts";

/** Numerals one space apart that may be the groups of one number. A numeral alone is a run of one. */
type Run = [Numeral, ...Numeral[]];

/** A longer run is a row of figures or an identifier, and is not read. */
const MAX_GROUPS = 6;
/** The most that stands between two cells of a row, such as " EUR | ". */
const MAX_CELL_GAP = 12;
/** A row's arithmetic spans at most four cells. */
const NEIGHBOURS = 3;

/** What makes the digits after it no amount: A4, #12, SKU-12, March 5. */
const NAMES_DIGITS =
  /(?:[A-Za-z#]|[A-Za-z]-|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} )$/;
/** What a sentence or a form puts before one number. */
const LEADS_ONE_NUMBER =
  /(?:(?<!(?:[Qq]ty|QTY|[Ii]tems?|ITEMS?|[Qq]uantity|QUANTITY)\W{0,4})[:=]|(?<!\p{L})(?:of|is|was|to|at|about|de|à|est|soit|von|auf|beträgt|på|om|на|до))\s?$/u;
const COUNT_LABEL = /\b(?:qty|quantity|items|item ?\(s\))\W{1,4}$/i;
const SCALE_AFTER = /^ (?:k€|M€|kr|zł|Kč|руб|₽|mil+i)/i;

/** Reads "2 450.00" as one number or as two cells, whichever the row and the document show it to be. */
export function readSpacedGroups(text: string, numerals: Numeral[], conventions: Conventions): Numeral[] {
  const runs = runsOf(text, numerals);
  const readings = runs.map((run) => readingsOf(text, run));
  return runs.flatMap((run, at) => {
    if (run.length === 1) return run;
    const own = readings[at] ?? [];
    const [from, to] = rowAround(runs, at);
    const addingUp = readingsThatAddUp(readings.slice(from, to + 1), at - from);
    const chosen = own.length < 2 ? own[0] : choose({ text, run, own, addingUp }, conventions);
    if (chosen) return chosen;
    const place = { start: run[0].start, end: endOf(run) };
    if (own.length === 0) return { ...place, values: [] };
    return undecided(
      place,
      own.map((cells) => cells.flatMap(({ values }) => values)),
    );
  });
}

function runsOf(text: string, numerals: Numeral[]): Run[] {
  const runs: Run[] = [];
  for (const numeral of numerals) {
    const run = runs.at(-1);
    if (run && continues(text, run, numeral)) run.push(numeral);
    else runs.push([numeral]);
  }
  return runs;
}

function continues(text: string, run: Run, next: Numeral): boolean {
  const [{ start, end }] = run;
  if (next.start !== endOf(run) + 1 || !/^ \d{3}(?: ?[.,] ?\d+)?$/.test(text.slice(next.start - 1, next.end)))
    return false;
  // In "2 110.000" the point has been found to group thousands, so the space does not.
  if (next.values.some((value) => value >= 1000)) return false;
  if (run.length > 1) return endOf(run) - (run.at(-1)?.start ?? 0) === 3;
  const isName = NAMES_DIGITS.test(textBefore(text, start)) && !currencyBefore(text, start);
  return /^[1-9]\d{0,2}$/.test(text.slice(start, end)) && !isName;
}

/** Every way to cut a run into cells: the whole first, and the most cells last. No cell starts with a zero. */
function readingsOf(text: string, run: Numeral[]): Reading[] {
  const [first] = run;
  if (!first) return [[]];
  if (run.length > MAX_GROUPS) return [];
  const isDamaged = ({ start, end, values, readings }: Numeral): boolean =>
    values.length === 0 && (!readings || text.slice(start, end).includes(" "));
  if (run.length > 1 && run.some(isDamaged)) return [];
  return run.toReversed().flatMap((last, fromEnd) => {
    const rest = run.slice(run.length - fromEnd);
    if (rest[0] && text[rest[0].start] === "0") return [];
    const value = Number(text.slice(first.start, last.end).replaceAll(" ", "").replace(",", "."));
    const cell = last === first ? first : { start: first.start, end: last.end, values: [value] };
    return readingsOf(text, rest).map((cells) => [cell, ...cells]);
  });
}

/** The first and last of the runs that stand close enough to the one at `at` to be in its row. */
function rowAround(runs: Run[], at: number): [from: number, to: number] {
  const adjoins = (left?: Run, right?: Run): boolean =>
    Boolean(left && right && right[0].start - endOf(left) <= MAX_CELL_GAP);
  let [from, to] = [at, at];
  while (from > at - NEIGHBOURS && adjoins(runs[from - 1], runs[from])) from--;
  while (to < at + NEIGHBOURS && adjoins(runs[to], runs[to + 1])) to++;
  return [from, to];
}

interface Question {
  text: string;
  run: Run;
  own: Reading[];
  addingUp: ReturnType<typeof readingsThatAddUp>;
}

/** The evidence in order of weight: the row's arithmetic, a currency or a cell's edges, then the document's habit. */
function choose({ text, run, own, addingUp }: Question, conventions: Conventions): Reading | undefined {
  const [{ start }] = run;
  const end = endOf(run);
  const whole = own.find((cells) => cells.length === 1);
  const [before, written, after] = [textBefore(text, start), text.slice(start, end), textAfter(text, end)];
  const habit = conventions.groupsWithSpaces();
  const hasDecimals = /[.,]/.test(written);
  // In "450,00 € 2 900,00 €" the first sign belongs to the amount before it.
  const isPriced = Boolean(currencyBefore(text, start)) && !/\d ?\S{1,3} $/.test(before);
  const hasUnit = Boolean(currencyAfter(text, end)) || SCALE_AFTER.test(after);
  const isOneCell = /\|\s?-?$/.test(before) && /^[^\d\n|]{0,6}\|/.test(after);
  const isLed = LEADS_ONE_NUMBER.test(before) || (hasMoneyLabel(text, start) && !written.includes("."));

  const [sum, otherSum] = addingUp.readings;
  if (sum && addingUp.runs > 1) return otherSum ? undefined : sum;
  if (isOneCell) return whole;
  if (isPriced) return habit === false && !hasDecimals && /^ \p{L}/u.test(after) ? undefined : whole;
  // The groups of one number may add up by chance: 1 250 250.
  if (sum) return habit || hasUnit || isLed || otherSum ? undefined : sum;
  if (!habit && run.length === 2 && conventions.hasAlone(written.slice(written.indexOf(" ") + 1)))
    return own.at(-1);
  if (!habit && run.length === 2 && /\.\d\d$/.test(written) && COUNT_LABEL.test(before)) return own.at(-1);
  if (habit === false)
    return isLed || hasMoneyLabel(text, start) || / 0/.test(written) || (hasUnit && !hasDecimals)
      ? undefined
      : own.at(-1);

  // A quantity stands between a row's name and its prices.
  const mayBeQuantity = /\p{L}\S{0,3}\s$/u.test(before) && /^[^\d\n]{1,6}\d[\d ]*[.,%]/.test(after);
  if (hasDecimals && mayBeQuantity && !isLed) return undefined;
  if (isLed || hasUnit || written.includes(",")) return whole;
  // Figures of three digits each are as likely to be columns.
  return habit && !/^\d{3}(?: [1-9]\d\d)+(?:\.|$)/.test(written) ? whole : undefined;
}

function endOf(run: Run): number {
  return (run.at(-1) ?? run[0]).end;
}
