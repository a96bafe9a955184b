import { shift } from "../../grounding/numbers/money.ts";

const SIGNIFICANT_DIGITS = 15;

/** JSON has one kind of number, so an author expects `price * quantity` to work whichever of them is whole. */
export const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": add,
  "-": (a, b) => add(a, -b),
  "*": (a, b) => a * b,
  "/": (a, b) => a / nonZero(b),
  "%": (a, b) => a % nonZero(b),
};

/** Keeps the digits that the larger operand has, since `100000000.1 - 100000000` leaves its noise behind. */
export function add(a: number, b: number): number {
  const wholeDigits = Math.floor(Math.log10(Math.max(Math.abs(a), Math.abs(b)))) + 1;
  return Number((a + b).toFixed(Math.min(100, Math.max(0, SIGNIFICANT_DIGITS - wholeDigits))));
}

function nonZero(divisor: number): number {
  if (divisor === 0) throw new TypeError("division by zero");
  return divisor;
}

/** Drops binary noise, so that `0.1 * 3 == 0.3`. */
export function withoutNoise(value: number): number {
  if (Number.isInteger(value)) return value;
  return Number(Number(Math.abs(value) < 0.001 ? value : value.toFixed(9)).toPrecision(SIGNIFICANT_DIGITS));
}

/** As an invoice does: by the decimal digits, with a half going away from zero. */
export function round(value: number, places: number): number {
  const rounded = Math.sign(value) * shift(Math.round(shift(Math.abs(value), places)), -places);
  if (Number.isNaN(rounded)) throw new TypeError("the number is too large to round");
  return rounded;
}
