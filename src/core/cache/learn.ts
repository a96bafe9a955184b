import type { Ttl } from "../provider.ts";
import { asFirstRead, cachedTokens, readOf, type SentRequest } from "./cached-tokens.ts";
import { learnFromPause, restsOnMinutes } from "./mixed-entries.ts";
import { isConversation, nearsMinimum, type Point, pointsOf } from "./points.ts";
import { rememberHead } from "./recent-heads.ts";
import { advance, alwaysReturns, countReturn, countWait } from "./return-counts.ts";
import {
  findSighted,
  lastSeen,
  lastTurn,
  liveTtl,
  paceOf,
  RESPONSE_BEGINS_MS,
  type Release,
  type Reuse,
  type Sighted,
  type Summary,
  seenTo,
  shortHash,
  sightingOf,
  summaryFor,
} from "./reuse.ts";
import { makeRoom, pickToFollow, touchSeries } from "./sample.ts";

/** The part of a run that the planner learns from. */
export interface Lesson extends Release {
  attempts: SentRequest[];
  firstTokenMs: number | null;
  /** An answer that came as one message has no first token. It had begun by this time. */
  durationMs?: number;
}

/** The lowest cache minimum of any model. Learning from there up serves them all. */
const LOWEST_MINIMUM = 512;

/** False for a run that never reached the provider, or is too short for any cache. */
export function teaches({ attempts }: Lesson): boolean {
  return attempts.some(({ prefixes }) => nearsMinimum(prefixes.at(-1), LOWEST_MINIMUM));
}

/** Updates the summaries in place. Returns those that changed enough to be worth saving. */
export function learn(reuse: Reuse, run: Lesson, chat: boolean): Summary[] {
  const [first] = run.attempts;
  if (!first) return [];
  const begunAfterMs = Math.min(run.firstTokenMs ?? run.durationMs ?? 0, RESPONSE_BEGINS_MS);
  const changed = run.attempts.flatMap((attempt) => {
    const readableAfterMs = attempt === first ? begunAfterMs : 0;
    return learnAttempt(reuse, asFirstRead(attempt), chat, readableAfterMs);
  });

  if (rememberHead(reuse.own, first.prefixes, first.at, run)) changed.push(reuse.own);
  advance(reuse.own, first.at);
  return changed;
}

function learnAttempt(reuse: Reuse, attempt: SentRequest, chat: boolean, readableAfterMs: number): Summary[] {
  const { at, prefixes } = attempt;
  const read = readOf(attempt);
  const longestLive = (end: number): Sighted | undefined =>
    findSighted(prefixes, reuse, (sighting, { prefix }) => prefix.end <= end && liveTtl(sighting, at));
  const changed = learnFromPause(reuse, attempt, longestLive(Number.POSITIVE_INFINITY)) ? [reuse.shared] : [];
  const hit = longestLive(read.tokens + read.error);
  const before = { mixes: restsOnMinutes(hit?.sighting), turnAt: lastTurn(prefixes, reuse)?.sighting.at };
  const points = pointsOf(prefixes, seenTo(prefixes, reuse), chat, LOWEST_MINIMUM);

  for (const point of points.toReversed()) {
    // The provider does not promise that a hit renews the shorter entries inside it, so leave those as they were.
    if (point.prefix.end < read.tokens - read.error) break;
    const summary = summaryFor(point, reuse);
    const seen = lastSeen(point, prefixes, reuse);
    if (seen?.block === point.block && Math.abs(at - seen.sighting.at) < readableAfterMs) {
      // An entry cannot be read until its response begins, so calls sent together are one sighting.
      seen.sighting.ttl ??= entryLeft(point, attempt, null);
    } else if (recordSighting(summary, point, seen, attempt, before)) {
      changed.push(summary);
    }
  }
  if (chat) keepLatestFallback(reuse, attempt, points, hit);
  for (const summary of new Set([reuse.own, reuse.shared])) makeRoom(summary);
  return changed;
}

/** What was known of a request's conversation before any of its points was recorded. */
interface Before {
  /** An hour's entry that it wrote is a mixed one. */
  mixes: boolean;
  turnAt: number | undefined;
}

/** Replaces the point's last sighting with this one. Returns true if the summary changed and must be saved. */
function recordSighting(
  summary: Summary,
  point: Point,
  seen: Sighted | undefined,
  attempt: SentRequest,
  { mixes, turnAt }: Before,
): boolean {
  advance(summary, attempt.at);
  const series = touchSeries(summary, point.series);
  const inConversation = isConversation(point.series);
  const before = seen?.sighting;
  // Runs are recorded as they end, which is not the order in which they began.
  const at = Math.max(attempt.at, before?.at ?? 0);
  const live = liveTtl(before, at);
  const renewed = seen?.block === point.block ? live : null;
  const ttl = entryLeft(point, attempt, renewed);
  const mixed = ttl === "1h" && mixes;
  const pace = paceOf(point, attempt.prefixes, inConversation ? turnAt : before?.at, at);
  const routine = pace === "soon" && before?.ttl === ttl && alwaysReturns(series);

  if (seen) {
    countReturn(summary, seen.sighting, pace);
    seen.sighting.followed = null;
    // An earlier turn's 1-hour entry is kept for the chat to fall back on.
    if (seen.block === point.block || live !== "1h") summary.sightings.delete(shortHash(seen.prefix.hash));
  }
  const sighting = {
    series: point.series,
    at,
    pace,
    ttl,
    mixed,
    followed: pickToFollow(summary, series, at),
  };
  summary.sightings.set(shortHash(point.prefix.hash), sighting);
  countWait(summary, sighting, at, summary.at);
  return inConversation || (Boolean(sighting.followed ?? before?.followed) && !routine);
}

/** Of a conversation's earlier 1-hour entries, only the longest is worth remembering. A read has renewed it. */
function keepLatestFallback(
  reuse: Reuse,
  { at, prefixes }: SentRequest,
  points: Point[],
  hit?: Sighted,
): void {
  if (hit && isConversation(hit.sighting.series)) hit.sighting.at = Math.max(hit.sighting.at, at);
  const latest = findSighted(
    prefixes,
    reuse,
    (seen) => isConversation(seen.series) && liveTtl(seen, at) === "1h",
  );
  for (const prefix of prefixes.slice(0, latest?.block ?? 0)) {
    const series = sightingOf(prefix, reuse)?.series;
    if (series && isConversation(series) && !points.some((point) => point.prefix === prefix))
      reuse.own.sightings.delete(shortHash(prefix.hash));
  }
}

/** The lifetime of the entry now at this point. A read renews the old lifetime: the provider does not promise a longer one. */
function entryLeft({ block }: Point, { markers, usage }: SentRequest, live: Ttl | null): Ttl | null {
  const marked = markers.find((marker) => marker.block === block)?.ttl;
  if (!marked || cachedTokens(usage) === 0) return null;
  return usage.cacheReadTokens > 0 ? (live ?? marked) : marked;
}
