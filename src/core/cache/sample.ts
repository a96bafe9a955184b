import type { Ttl } from "../provider.ts";
import { isConversation } from "./points.ts";
import {
  LIFETIME_MS,
  liveTtl,
  type Pace,
  type ReturnCount,
  type Series,
  type Sighting,
  type Summary,
} from "./reuse.ts";

/** How many prefixes are followed for each lifetime before sampling starts. */
const ROOM = 32;
const PICKS_AN_HOUR = 48;
const MAX_SIGHTINGS = 144;
/** Besides those. A conversation takes up to three, for an hour after its last turn. */
const MAX_CONVERSATION_SIGHTINGS = 768;
const MAX_SERIES = 24;

/** Finds or starts a series, and makes it the last to be forgotten. */
export function touchSeries(summary: Summary, name: string): Series {
  const byPace = (): Record<Pace, ReturnCount> => ({ new: [0, 0], soon: [0, 0], late: [0, 0] });
  const series = summary.series.get(name) ?? { tallies: { "5m": byPace(), "1h": byPace() }, pickedAt: 0 };
  summary.series.delete(name);
  summary.series.set(name, series);
  return series;
}

/**
 * For how long to follow a prefix. Every one gets an hour while there is room. After that a series picks
 * one at intervals, and gives others five minutes. None is dropped early: the one that has been away the
 * longest may well be the next to return.
 */
export function pickToFollow(summary: Summary, series: Series, now: number): Ttl | null {
  const count = { "5m": 0, "1h": 0 };
  let hasOne = false;
  for (const { followed, series: owner } of summary.sightings.values()) {
    if (followed) count[followed]++;
    hasOne ||= followed === "1h" && summary.series.get(owner) === series;
  }
  if (count["1h"] < ROOM || !hasOne) return "1h";
  const intervalMs = (LIFETIME_MS["1h"] * summary.series.size) / PICKS_AN_HOUR;
  if (now - series.pickedAt < intervalMs) return count["5m"] < ROOM ? "5m" : null;
  series.pickedAt = now;
  return "1h";
}

/** Forgets the oldest of what is not followed, so that a summary stays small. */
export function makeRoom({ at, series, sightings }: Summary): void {
  for (const name of series.keys()) {
    if (series.size <= MAX_SERIES) break;
    series.delete(name);
  }
  const forget = (most: number, matches: (sighting: Sighting) => boolean): number => {
    let forgotten = 0;
    for (const [hash, sighting] of sightings) {
      if (forgotten >= most) break;
      if (!sighting.followed && matches(sighting) && sightings.delete(hash)) forgotten++;
    }
    return forgotten;
  };

  forget(sightings.size, (seen) => isConversation(seen.series) && at - seen.at >= LIFETIME_MS["1h"]);
  let turns = 0;
  for (const seen of sightings.values()) if (isConversation(seen.series)) turns++;
  forget(sightings.size - turns - MAX_SIGHTINGS, (seen) => !isConversation(seen.series));
  const over = turns - MAX_CONVERSATION_SIGHTINGS;
  const lapsed = forget(over, (seen) => isConversation(seen.series) && !liveTtl(seen, at));
  forget(over - lapsed, (seen) => isConversation(seen.series));
}
