import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Segment } from "./expected-savings.ts";
import { restsOnMinutes, trustedTtl, trustsMixedEntries } from "./mixed-entries.ts";
import { ANSWER_SERIES, isConversation, lastAnswerOf, type Point, TURN_SERIES } from "./points.ts";
import { LIFETIME_MS, lastSeen, lastTurn, paceOf, type Reuse, sightingOf, summaryFor } from "./reuse.ts";
import { type Forecast, forecast, priorFor } from "./reuse-forecast.ts";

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
  /** False when a 1-hour write would lapse after five minutes, with the blocks that it rests on. */
  canLastAnHour: boolean;
}

/** Looks up what traffic has shown about each point of a request. */
export function scoreCandidates(
  points: Point[],
  prefixes: Prefix[],
  reuse: Reuse,
  now: number,
): ScoredCandidates {
  const liveAt = (prefix: Prefix): Ttl | null => trustedTtl(sightingOf(prefix, reuse), reuse, now);
  const readTo = prefixes.findLastIndex(liveAt);
  const entry = prefixes[readTo] && sightingOf(prefixes[readTo], reuse);
  // If the entry is an earlier turn's, the turns since then were served elsewhere, and were cached there.
  const cachedTo = entry?.series === TURN_SERIES ? Math.max(readTo, lastAnswerOf(prefixes) - 1) : readTo;
  const cached = prefixes[cachedTo]?.end ?? 0;
  const mixes = trustsMixedEntries(reuse);
  const firstToGrow = points.find(({ block, series }) => block > cachedTo && isConversation(series));
  const others = points.filter(({ role }) => role === "other").length;

  const candidates = points.map((point, index): Candidate => {
    const start = Math.max(cached, points[index - 1]?.prefix.end ?? 0);
    return {
      ...point,
      ...forecastFor(point, others, prefixes, reuse, now),
      grows: mixes && isConversation(point.series),
      unread: Math.max(0, point.prefix.end - start),
      shortLived: mixes && point === firstToGrow ? cached - heldForAnHour(prefixes, readTo, reuse, now) : 0,
      live: liveAt(point.prefix),
    };
  });
  return { candidates, readTo, canLastAnHour: mixes || !restsOnMinutes(entry) };
}

function forecastFor(
  point: Point,
  others: number,
  prefixes: Prefix[],
  reuse: Reuse,
  now: number,
): { forecast: Forecast; observed: boolean } {
  const inConversation = isConversation(point.series);
  const seen = (inConversation ? lastTurn(prefixes, reuse) : lastSeen(point, prefixes, reuse))?.sighting;
  const pace = paceOf(point, prefixes, seen?.at, now);
  const { series } = summaryFor(point, reuse);
  const from = (name: string): Forecast =>
    forecast(series.get(name), priorFor(point, others), pace, seen !== undefined);
  if (!inConversation) return { forecast: from(point.series), observed: series.has(point.series) };

  // Agents often rewrite their last block. What has come back once goes on with the conversation, as its answers do.
  const goesOn = from(series.has(ANSWER_SERIES) ? ANSWER_SERIES : TURN_SERIES);
  const next = point.role === "turn" ? from(TURN_SERIES).next : goesOn.next;
  return { forecast: { next, later: goesOn.later }, observed: series.has(TURN_SERIES) };
}

/** How many tokens a call can expect to read after a pause, from the 1-hour entry that is already there. */
function heldForAnHour(prefixes: Prefix[], readTo: number, reuse: Reuse, now: number): number {
  const held = prefixes.findLast((prefix) => trustedTtl(sightingOf(prefix, reuse), reuse, now) === "1h");
  const sighting = held && sightingOf(held, reuse);
  if (!sighting) return 0;
  const { "5m": minutes, "1h": hour } = LIFETIME_MS;
  const left = held === prefixes[readTo] ? hour : Math.min(hour, sighting.at + hour - now);
  // Pauses spread about evenly on a log scale: as many take 5 to 10 minutes as take 30 to 60.
  return held.end * Math.max(0, Math.log(left / minutes) / Math.log(hour / minutes));
}
