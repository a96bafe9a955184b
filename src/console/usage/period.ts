import { DAY_MS, dayOf } from "../../core/lib/days.ts";
import type { Option } from "../ui/field.tsx";

export function shifted(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY_MS);
}

/** In UTC, as the ledger counts. */
export function today(): string {
  return dayOf(Date.now());
}

export const PERIODS: Option[] = [
  ["7", "7 days"],
  ["14", "14 days"],
  ["30", "30 days"],
  // As a key's spend and limit are counted.
  ["month", "Calendar month"],
];

/** The days of the period that ends on `to`, and the last day of the next one. */
export function periodTo(to: string, period: string): { from: string; nextTo: string } {
  if (period !== "month")
    return { from: shifted(to, 1 - Number(period)), nextTo: shifted(to, Number(period)) };
  const next = new Date(shifted(to, 1));
  return {
    from: `${to.slice(0, 7)}-01`,
    nextTo: dayOf(Date.UTC(next.getUTCFullYear(), next.getUTCMonth() + 1, 0)),
  };
}

export function daysOf(from: string, to: string): string[] {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return Array.from({ length }, (_, index) => shifted(from, index));
}
