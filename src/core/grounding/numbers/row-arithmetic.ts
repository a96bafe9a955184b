import type { Numeral } from "./numeral.ts";

/** One way to cut a run of digits into cells. */
export type Reading = Numeral[];

const MAX_CELLS = 4;
/** A line's total is rounded to the cent. */
const ROUNDING = 0.00501;

/**
 * The readings of `row[at]` under which it and its neighbours are a quantity, a price and their product, a rate,
 * a base and its tax, or two
 * amounts and their sum. The stretch of the row that explains the most runs wins, and `runs` is its length.
 */
export function readingsThatAddUp(row: Reading[][], at: number): { readings: Reading[]; runs: number } {
  for (let runs = Math.min(MAX_CELLS, row.length); runs > 0; runs--) {
    const found = new Set<Reading | undefined>();
    for (let from = Math.max(0, at - runs + 1); from <= Math.min(at, row.length - runs); from++) {
      for (const choice of choicesOf(row.slice(from, from + runs), MAX_CELLS))
        if (addsUp(choice)) found.add(choice[at - from]);
    }
    if (found.size > 0) return { readings: [...found].filter((reading) => reading !== undefined), runs };
  }
  return { readings: [], runs: 0 };
}

/** Each way to pick a reading for every run, with at most `room` cells in all. */
function choicesOf([first, ...rest]: Reading[][], room: number): Reading[][] {
  if (!first) return [[]];
  return first
    .filter((reading) => reading.length + rest.length <= room)
    .flatMap((reading) => choicesOf(rest, room - reading.length).map((others) => [reading, ...others]));
}

function addsUp(choice: Reading[]): boolean {
  const cells = choice.flat().map(({ values }) => values[0] ?? Number.NaN);
  const [first = 0, second = 0] = cells;
  const total = cells.at(-1) ?? 0;
  const equalsTotal = (value: number): boolean => Math.abs(value - total) < ROUNDING;
  if (cells.length === 3) return [first * second, (first * second) / 100, first + second].some(equalsTotal);
  // A rate of tax or discount may stand before the total, apart from the price and the total.
  const isRateApart = choice.at(-1)?.length === 1 && choice.at(-2)?.length === 1;
  if (cells.length < MAX_CELLS || !isRateApart) return false;
  const rate = (cells[2] ?? 0) / 100;
  return [1, 1 - rate, 1 + rate].some((factor) => equalsTotal(first * second * factor));
}
