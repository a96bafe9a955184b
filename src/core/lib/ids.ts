import { customAlphabet } from "nanoid";

export type IdPrefix = "ten" | "key" | "ag" | "prompt" | "ss" | "turn" | "msg" | "req" | "alarm";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/** The value of each of the six digits with which a run's id begins, in seconds. */
const TIME_PLACES = [5, 4, 3, 2, 1, 0].map((power) => 62 ** power);

export const randomBase62: (length?: number) => string = customAlphabet(DIGITS, 16);

/** A run's id begins with the time, so that a reader can tell whether its row may still be on its way. */
export function newId(prefix: IdPrefix): string {
  if (prefix !== "turn") return `${prefix}_${randomBase62()}`;
  const seconds = Date.now() / 1000;
  return `turn_${TIME_PLACES.map((place) => DIGITS[Math.floor(seconds / place) % 62]).join("")}${randomBase62(10)}`;
}

/** When a run's id was made, to the second. */
export function timeOfRunId(id: string): number {
  const digitAt = (index: number): number => DIGITS.indexOf(id.charAt("turn_".length + index));
  return 1000 * TIME_PLACES.reduce((seconds, place, index) => seconds + place * digitAt(index), 0);
}

export function idPattern(prefix: IdPrefix): RegExp {
  return new RegExp(`^${prefix}_[0-9A-Za-z]{16}$`);
}

export function newSecretKey(): string {
  return `pre_${randomBase62(40)}`;
}
