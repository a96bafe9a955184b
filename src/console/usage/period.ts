const DAY_MS = 86_400_000;

export function shifted(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

/** In UTC, as the ledger counts. */
export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

export function daysOf(from: string, to: string): string[] {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  return Array.from({ length }, (_, index) => shifted(from, index));
}
