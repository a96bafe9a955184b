import type { Ttl } from "../provider.ts";
import { LIFETIME_MS, type Pace, type Series, type Sighting, type Summary, type Tally } from "./reuse.ts";

const MAX_FOLLOWED: Record<Ttl, number> = { "5m": 32, "1h": 64 };
const MAX_SIGHTINGS = 144;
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
 * For how long to follow a prefix. Every one gets an hour while there is room. After that a series picks
 * one at intervals, and gives others five minutes. The choice never depends on whether it will return.
 */
export function pickToFollow({ sightings }: Summary, series: Series, now: number): Ttl | null {
  const followed: Record<Ttl, Sighting[]> = { "5m": [], "1h": [] };
  for (const sighting of sightings.values())
    if (sighting.followed) followed[sighting.followed].push(sighting);

  if (followed["1h"].length >= MAX_FOLLOWED["1h"]) {
    const counts = new Map<string, number>();
    for (const { series: name } of followed["1h"]) counts.set(name, (counts.get(name) ?? 0) + 1);
    const due = now - series.pickedAt >= (LIFETIME_MS["1h"] * counts.size) / MAX_FOLLOWED["1h"];
    if (!due) return followed["5m"].length < MAX_FOLLOWED["5m"] ? "5m" : null;
    const most = Math.max(...counts.values());
    const longestAway = followed["1h"].find((sighting) => counts.get(sighting.series) === most);
    if (longestAway) longestAway.followed = null;
  }
  series.pickedAt = now;
  return "1h";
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
