import type { Prefix } from "../context/block.ts";
import type { Model } from "../models/catalog.ts";
import type { Attempt } from "../run-record.ts";
import { findChange } from "./change.ts";
import type { CacheReport } from "./outcome.ts";
import type { CacheOverride } from "./planner.ts";
import { openingOf } from "./points.ts";
import { cachedTokens, readOf } from "./read.ts";
import { liveTtl, type Reuse, type Sighting, sightingOf } from "./reuse.ts";

export interface RunFacts {
  promptRef: string | null;
  historyCut: boolean;
  override?: CacheOverride;
}

export type Cause = Pick<CacheReport, "cause" | "reason" | "block" | "variables" | "release">;

export interface Miss extends Cause {
  /** The last block that a hit would have read. Absent when nothing in the request could have been read. */
  expected: Prefix | undefined;
}

/** Undefined when the provider read all that could be expected: the opening, and whatever was sent before. */
export function findMiss(attempt: Attempt, reuse: Reuse, model: Model, run: RunFacts): Miss | undefined {
  const { prefixes, usage } = attempt;
  const opening = openingOf(prefixes);
  const openingEnd = opening.at(-1)?.end ?? 0;
  const read = readOf(attempt);
  const seen = prefixes.findLast((prefix) => sightingOf(prefix, reuse));
  const lastHistory = prefixes.findLastIndex(({ kind }) => kind === "history");
  // With no record of the turn before, any read that reaches into the history is taken to be of that turn.
  const turnKnown = seen?.kind === "history" || read.tokens - read.error > openingEnd;
  const longest = longestOf(opening.at(-1), seen, turnKnown ? undefined : prefixes[lastHistory - 1]);
  const expected = longest && longest.end >= model.cacheMinimum ? longest : undefined;
  const named = (cause: Cause["cause"], reason: string): Miss => ({
    cause,
    reason,
    block: longest?.name,
    expected,
  });

  if (run.override === false) return named("disabled", "Disabled: the request set `cache` to false.");
  const change = expected && findChange(attempt, opening, reuse, run.promptRef);
  if (change && change.end > read.tokens - read.error) return { ...change.why, expected };
  if (usage.cacheReadTokens > 0 && (expected?.end ?? 0) <= read.tokens + read.error) return undefined;

  const marked = attempt.markers.length > 0;
  const tooShort = marked || (longest ?? prefixes.at(-1) ?? { end: 0 }).end < model.cacheMinimum;
  if (cachedTokens(usage) === 0 && tooShort) {
    const reason = `Under the model's minimum: ${model.id} caches no prefix shorter than ${model.cacheMinimum} tokens, and what repeats here is about ${longest?.end ?? 0}.`;
    return { ...named("under_minimum", reason), expected: undefined };
  }
  if (run.historyCut && (openingEnd < model.cacheMinimum || openingEnd <= read.tokens + read.error)) {
    return named(
      "history_cut",
      "History cut: the oldest turns were dropped to fit the window, so the rest were sent anew.",
    );
  }

  const sighting = expected && sightingOf(expected, reuse);
  if (sighting?.ttl) return named("expired", describeExpiry(sighting, attempt.at));
  if (sighting && run.override?.documents === false && expected.end > openingEnd) {
    return named("disabled", "Disabled: the request set `cache.documents` to false.");
  }
  if (sighting) {
    return named(
      "not_worth_writing",
      `Not worth writing: when this prefix was last sent, ${ago(sighting, attempt.at)}, a read was not likely enough to repay a write.`,
    );
  }
  if (expected?.kind === "history") {
    return named("expired", "Expired: no entry is left from the chat's earlier turns.");
  }
  return marked || usage.cacheReadTokens > 0
    ? named("first_use", "First use: no recent call is known to have sent this prefix.")
    : named(
        "not_worth_writing",
        "Not worth writing: prefixes like this one are not sent again often enough to repay a write.",
      );
}

function longestOf(...prefixes: (Prefix | undefined)[]): Prefix | undefined {
  return prefixes.reduce((a, b) => (b && b.end > (a?.end ?? 0) ? b : a));
}

function describeExpiry(sighting: Sighting, now: number): string {
  const entry = `this prefix was last cached ${ago(sighting, now)}, for ${sighting.ttl}`;
  return liveTtl(sighting, now)
    ? `Expired early, or still being written: ${entry}, but the provider had no entry to read.`
    : `Expired: ${entry}.`;
}

function ago({ at }: Sighting, now: number): string {
  const seconds = Math.max(0, Math.round((now - at) / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}
