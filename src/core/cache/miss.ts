import type { Model } from "../models/catalog.ts";
import { totalInput } from "../models/cost.ts";
import type { Prefix } from "../request/block.ts";
import { cachedTokens, readOf, type SentRequest } from "./cached-tokens.ts";
import type { CacheOverride } from "./marker.ts";
import { headOf } from "./points.ts";
import { findChange, type RunRelease } from "./prefix-change.ts";
import type { CacheCause, MissCause } from "./report.ts";
import { liveTtl, RESPONSE_BEGINS_MS, type Reuse, type Sighting, seenTo, sightingOf } from "./reuse.ts";

export interface RunFacts extends RunRelease {
  historyCut: boolean;
  override?: CacheOverride;
  /** The caller's own markers were sent, and the planner chose none. */
  keptMarkers?: boolean;
}

export interface Miss extends MissCause {
  /** The last block that a hit would have read. Absent when nothing in the request could have been read. */
  expected: Prefix | undefined;
}

const REASONS = {
  off: "Disabled: the request set `cache` to false.",
  documentsOff: "Disabled: the request set `cache.documents` to false.",
  kept: "Disabled: the caller's own markers were kept, and they left no entry for this prefix.",
  firstUse: "First use: no recent call is known to have sent this prefix.",
  stillWriting: "First use: a call sent at the same time was still writing this prefix.",
  historyCut: "History cut: the oldest turns were dropped to fit the window, so the rest were sent anew.",
  historyGone: "Expired: no entry is left from the chat's earlier turns, or those turns were changed.",
  unlikely: "Not worth writing: prefixes like this one are too seldom sent again to repay a write.",
};

/** Undefined when the provider read all that could be expected: the head, and whatever was sent before. */
export function findMiss(attempt: SentRequest, reuse: Reuse, model: Model, run: RunFacts): Miss | undefined {
  const { prefixes, usage } = attempt;
  const head = headOf(prefixes);
  const headEnd = head.at(-1)?.end ?? 0;
  const read = readOf(attempt);
  const seen = prefixes[seenTo(prefixes, reuse)];
  const lastHistory = prefixes.findLastIndex(({ kind }) => kind === "history");
  // With no record of the turn before, any read that reaches into the history is taken to be of that turn.
  const turnKnown = seen?.kind === "history" || read.tokens - read.error > headEnd;
  const longest = longestOf(head.at(-1), seen, turnKnown ? undefined : prefixes[lastHistory - 1]);
  const expected = longest && longest.end >= model.cacheMinimum ? longest : undefined;
  const named = (cause: CacheCause, reason: string): Miss => ({
    cause,
    reason,
    block: longest?.name,
    expected,
  });

  if (run.override === false) return named("disabled", REASONS.off);
  const change = expected && findChange(attempt, reuse, run);
  if (change && change.end > read.tokens - read.error) return { ...change.why, expected };
  if (usage.cacheReadTokens > 0 && (expected?.end ?? 0) <= read.tokens + read.error) return undefined;

  const marked = attempt.markers.length > 0;
  const size = (longest ?? prefixes.at(-1))?.end ?? 0;
  if (cachedTokens(usage) === 0 && (marked || size < model.cacheMinimum)) {
    return { ...named("under_minimum", describeMinimum(model, attempt, size)), expected: undefined };
  }
  if (run.historyCut && (headEnd < model.cacheMinimum || headEnd <= read.tokens + read.error)) {
    return named("history_cut", REASONS.historyCut);
  }
  if (run.override?.documents === false && expected?.kind === "document") {
    return named("disabled", REASONS.documentsOff);
  }

  const sighting = expected && sightingOf(expected, reuse);
  if (run.keptMarkers && (sighting ? !sighting.ttl : !marked)) return named("disabled", REASONS.kept);
  if (sighting) return named(...explainReturn(sighting, attempt, expected));
  const isHeadNew =
    headEnd >= model.cacheMinimum && read.tokens === 0 && seenTo(head, reuse) < head.length - 1;
  if (expected?.kind === "history" && !isHeadNew) return named("expired", REASONS.historyGone);
  if (marked || reuse.own.series.size === 0) return named("first_use", REASONS.firstUse);
  return named("not_worth_writing", REASONS.unlikely);
}

function longestOf(...prefixes: (Prefix | undefined)[]): Prefix | undefined {
  return prefixes.reduce((a, b) => (b && b.end > (a?.end ?? 0) ? b : a));
}

/** `shared` is how much of the request other calls are known to have too. */
function describeMinimum({ id, cacheMinimum }: Model, attempt: SentRequest, shared: number): string {
  const rule = `Under the model's minimum: ${id} caches no prefix shorter than ${cacheMinimum} tokens`;
  const total = totalInput(attempt.usage);
  if (total < cacheMinimum) return `${rule}, and the whole request has ${total}.`;
  if (shared >= cacheMinimum) return `${rule}, and the provider did not cache this one.`;
  return `${rule}, and only about ${shared} of this request's ${total} are known to be shared with other calls.`;
}

/** Why a prefix that was sent before was not read. */
function explainReturn(sighting: Sighting, attempt: SentRequest, prefix: Prefix): [CacheCause, string] {
  const { at: now, prefixes, markers } = attempt;
  const when = ago(sighting, now);
  if (!sighting.ttl) {
    const isWritten = markers.some(({ block }) => block >= prefixes.indexOf(prefix));
    const reason = isWritten
      ? `Not cached earlier: this prefix had no marker when it was last sent, ${when}. This call wrote it.`
      : `Not worth writing: this prefix was last sent ${when}, and a read is still too unlikely.`;
    return ["not_worth_writing", reason];
  }
  if (now - sighting.at < RESPONSE_BEGINS_MS) return ["first_use", REASONS.stillWriting];
  const expired = liveTtl(sighting, now) ? "Expired early" : "Expired";
  return ["expired", `${expired}: this prefix was last cached ${when}, for ${sighting.ttl}.`];
}

function ago({ at }: Sighting, now: number): string {
  const seconds = Math.max(0, Math.round((now - at) / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}
