import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Attempt, RunRecord } from "../result/run-record.ts";
import { nearsMinimum, openingOf, type Point, pointsOf } from "./points.ts";
import { cachedTokens, readOf } from "./read.ts";
import {
  lastSeen,
  liveTtl,
  type Opening,
  paceOf,
  RESPONSE_BEGINS_MS,
  type Reuse,
  type Sighted,
  type Summary,
  seenTo,
  shortHash,
  summaryFor,
} from "./reuse.ts";
import { makeRoom, pickToFollow, touchSeries } from "./sample.ts";
import { advance, countReturn, countWait, isSure } from "./tally.ts";

export type Lesson = Pick<RunRecord, "attempts" | "promptRef" | "firstTokenMs">;

/** The lowest cache minimum of any model. Learning from there up serves them all. */
const LOWEST_MINIMUM = 512;

/** False for a run that never reached the provider, or is too short for any cache. */
export function teaches({ attempts }: Lesson): boolean {
  return attempts.some(({ prefixes }) => nearsMinimum(prefixes.at(-1), LOWEST_MINIMUM));
}

/** Updates the summaries in place. Returns those that learned something new, and not just more of the same. */
export function learn(reuse: Reuse, run: Lesson, chat: boolean): Summary[] {
  const [first] = run.attempts;
  if (!first) return [];
  const news = run.attempts.flatMap((attempt) => {
    const readableAfterMs = attempt === first ? Math.min(run.firstTokenMs ?? 0, RESPONSE_BEGINS_MS) : 0;
    return learnAttempt(reuse, attempt, chat, readableAfterMs);
  });

  const opening = describeOpening(openingOf(first.prefixes), run.promptRef);
  if (opening?.promptRef !== reuse.own.opening?.promptRef) news.push(reuse.own);
  reuse.own.opening = opening;
  advance(reuse.own, first.at);
  return news;
}

function learnAttempt(reuse: Reuse, attempt: Attempt, chat: boolean, readableAfterMs: number): Summary[] {
  const { at, prefixes } = attempt;
  const read = readOf(attempt);
  const news: Summary[] = [];

  for (const point of pointsOf(prefixes, seenTo(prefixes, reuse), chat, LOWEST_MINIMUM).reverse()) {
    // That a hit renews the shorter entries inside it is unconfirmed, so to them this call did not happen.
    if (point.prefix.end < read.tokens - read.error) break;
    const summary = summaryFor(point, reuse);
    const seen = lastSeen(point, prefixes, reuse);
    if (seen?.block === point.block && Math.abs(at - seen.sighting.at) < readableAfterMs) {
      // An entry cannot be read until its response begins, so calls sent together are one sighting.
      seen.sighting.ttl ??= entryLeft(point, attempt, null);
    } else if (sight(summary, point, seen, attempt)) {
      news.push(summary);
    }
  }
  return news;
}

/** Replaces the point's last sighting with this one. Returns whether that is news. */
function sight(summary: Summary, point: Point, seen: Sighted | undefined, attempt: Attempt): boolean {
  advance(summary, attempt.at);
  const series = touchSeries(summary, point.series);
  const before = seen?.sighting;
  // Runs are recorded as they end, which is not the order in which they began.
  const at = Math.max(attempt.at, before?.at ?? 0);
  const live = liveTtl(before, at);
  const ttl = entryLeft(point, attempt, seen?.block === point.block ? live : null);
  const pace = paceOf(point, attempt.prefixes, before, at);
  const routine = point.role !== "turn" && pace === "soon" && before?.ttl === ttl && isSure(series);

  if (seen) {
    countReturn(summary, seen.sighting, pace);
    const key = shortHash(seen.prefix.hash);
    summary.sightings.delete(key);
    // An earlier turn's entry that outlasts this one's is kept for the chat to fall back on.
    const outlasts = seen.block < point.block && live === "1h" && ttl !== "1h";
    if (outlasts) summary.sightings.set(key, { ...seen.sighting, at, followed: null });
  }
  const sighting = { series: point.series, at, pace, ttl, followed: pickToFollow(summary, series, at) };
  summary.sightings.set(shortHash(point.prefix.hash), sighting);
  countWait(summary, sighting, at, summary.at);
  makeRoom(summary);
  return Boolean(sighting.followed ?? before?.followed) && !routine;
}

/** A read renews an entry for the lifetime that it had. That a new marker extends it is unconfirmed. */
function entryLeft({ block }: Point, { markers, usage }: Attempt, live: Ttl | null): Ttl | null {
  const marked = markers.find((marker) => marker.block === block)?.ttl;
  if (!marked || cachedTokens(usage) === 0) return null;
  return usage.cacheReadTokens > 0 ? (live ?? marked) : marked;
}

function describeOpening(blocks: Prefix[], promptRef: string | null): Opening | null {
  const last = blocks.at(-1);
  if (!last) return null;
  return { promptRef, hash: shortHash(last.hash), digests: blocks.map(({ digest }) => shortHash(digest)) };
}
