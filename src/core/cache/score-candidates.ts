import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Segment } from "./expected-savings.ts";
import type { Point } from "./points.ts";
import { LIFETIME_MS, lastSeen, liveTtl, paceOf, type Reuse, sightingOf, summaryFor } from "./reuse.ts";
import { forecast, priorFor } from "./reuse-forecast.ts";

export interface Candidate extends Segment, Point {
  /** The lifetime of the entry at this point, if there should be one. */
  live: Ttl | null;
  /** False while the odds are only the prior. */
  observed: boolean;
}

export interface ScoredCandidates {
  candidates: Candidate[];
  /** The last block of the longest entry that should be live, or -1. */
  readTo: number;
}

/** Looks up what traffic has shown about each point of a request. */
export function scoreCandidates(
  points: Point[],
  prefixes: Prefix[],
  reuse: Reuse,
  now: number,
): ScoredCandidates {
  const readTo = prefixes.findLastIndex((prefix) => liveTtl(sightingOf(prefix, reuse), now));
  const read = prefixes[readTo]?.end ?? 0;
  const others = points.filter(({ role }) => role === "other").length;

  const candidates = points.map((point, index): Candidate => {
    const { block, prefix, role } = point;
    const seen = lastSeen(point, prefixes, reuse)?.sighting;
    const series = summaryFor(point, reuse).series.get(point.series);
    const pace = paceOf(point, prefixes, seen, now);
    const start = Math.max(read, points[index - 1]?.prefix.end ?? 0);
    const grows = role === "turn";
    return {
      ...point,
      forecast: forecast(series, priorFor(role, others), pace, seen !== undefined),
      grows,
      unread: Math.max(0, prefix.end - start),
      shortLived: grows && block > readTo ? read - heldForLong(prefixes, readTo, reuse, now) : 0,
      live: liveTtl(sightingOf(prefix, reuse), now),
      observed: series !== undefined,
    };
  });
  return { candidates, readTo };
}

/** The length of the longest entry that will have most of an hour left after this call. */
function heldForLong(prefixes: Prefix[], readTo: number, reuse: Reuse, now: number): number {
  const held = prefixes.findLast((prefix, block) => {
    const sighting = sightingOf(prefix, reuse);
    return sighting?.ttl === "1h" && (block === readTo || now - sighting.at < LIFETIME_MS["1h"] / 2);
  });
  return held?.end ?? 0;
}
