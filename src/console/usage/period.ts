import { DAY_MS, dayOf } from "../../core/lib/days.ts";

export function shifted(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY_MS);
}

/** In UTC, as the ledger counts. */
export function today(): string {
  return dayOf(Date.now());
}

export function daysOf(from: string, to: string): string[] {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return Array.from({ length }, (_, index) => shifted(from, index));
}
