/** A number found in a text. */
export interface Numeral {
  start: number;
  end: number;
  /** What it proves: two numbers for 128/82, and none for a form that is damaged, unknown or undecided. */
  values: number[];
  /** The ways to read it, when nothing decides between them: `[[2450], [2, 450]]` for "2 450". */
  readings?: number[][];
}

/** Enough of the text on one side of a numeral to hold its label, currency, sign or scale. */
const REACH = 40;

export function textBefore(text: string, start: number): string {
  return text.slice(Math.max(0, start - REACH), start);
}

export function textAfter(text: string, end: number): string {
  return text.slice(end, end + REACH);
}

export function undecided({ start, end }: Pick<Numeral, "start" | "end">, readings: number[][]): Numeral {
  return { start, end, values: [], readings };
}
