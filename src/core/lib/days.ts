export const DAY_MS = 86_400_000;

/** `YYYY-MM-DD` in UTC. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** `YYYY-MM` in UTC. */
export function monthOf(time: number): string {
  return dayOf(time).slice(0, 7);
}
