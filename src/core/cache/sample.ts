import { LIFETIME_MS, type Pace, type Series, type Summary, type Tally } from "./reuse.ts";

const MAX_FOLLOWED = 64;
const MAX_SIGHTINGS = 128;
const MAX_SERIES = 24;

/** Finds or starts a series, and makes it the last to be forgotten. */
export function touchSeries(summary: Summary, name: string): Series {
  const byPace = (): Record<Pace, Tally> => ({ new: [0, 0], soon: [0, 0], late: [0, 0] });
  const series = summary.series.get(name) ?? { tallies: { "5m": byPace(), "1h": byPace() }, pickedAt: 0 };
  summary.series.delete(name);
  summary.series.set(name, series);
  return series;
}

/**
 * Every prefix is followed while there is room. After that a series picks one at intervals, long
 * enough that each can be followed for its hour. The choice cannot depend on whether it will return.
 */
export function picksToFollow({ sightings }: Summary, series: Series, now: number): boolean {
  const followed = [...sightings.values()].filter((sighting) => sighting.followed);
  if (followed.length >= MAX_FOLLOWED) {
    const counts = new Map<string, number>();
    for (const sighting of followed) counts.set(sighting.series, (counts.get(sighting.series) ?? 0) + 1);
    if (now - series.pickedAt < (LIFETIME_MS["1h"] * counts.size) / MAX_FOLLOWED) return false;
    const most = Math.max(...counts.values());
    const longestAway = followed.find((sighting) => counts.get(sighting.series) === most);
    if (longestAway) longestAway.followed = false;
  }
  series.pickedAt = now;
  return true;
}

/** Forgets the oldest of what is not followed, so that a summary stays a few kilobytes. */
export function makeRoom({ series, sightings }: Summary): void {
  for (const name of series.keys()) {
    if (series.size <= MAX_SERIES) break;
    series.delete(name);
  }
  for (const [hash, { followed }] of sightings) {
    if (sightings.size <= MAX_SIGHTINGS) break;
    if (!followed) sightings.delete(hash);
  }
}
