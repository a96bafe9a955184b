import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import { isConversation, type Place, type Point } from "./points.ts";

export const LIFETIME_MS: Record<Ttl, number> = { "5m": 300_000, "1h": 3_600_000 };

/** An entry can be read once its response begins, which is taken to be within this time. */
export const RESPONSE_BEGINS_MS = 2000;

/** How long a prefix had been away: under five minutes, under an hour, or longer (or never seen). */
export type Pace = "soon" | "late" | "new";

/** How many recent prefixes came back in time, and how many did not. Old counts fade, so both are fractions. */
export type ReturnCount = [returned: number, missed: number];

/** Statistics for prefixes of one sort, such as the first document of each call. */
export interface Series {
  /** Did a prefix come back within five minutes? If it did not, did it within the hour? */
  tallies: Record<Ttl, Record<Pace, ReturnCount>>;
  /** When this series last sampled a prefix to follow for an hour, once the summary was full. */
  pickedAt: number;
}

/** The last time that a prefix was sent. */
export interface Sighting {
  series: string;
  at: number;
  pace: Pace;
  /** The lifetime of the cache entry that it left, if it left one. */
  ttl: Ttl | null;
  /** The entry was written for an hour on top of blocks that were paid for five minutes. */
  mixed: boolean;
  /** How long it is watched for a return. Null if it is not counted: busy traffic is only sampled. */
  followed: Ttl | null;
}

/** Which release a call ran. Only the service knows the last two. */
export interface Release {
  promptRef: string | null;
  agentVersion?: number;
  /** The call named its prompt's version, so no label chose it. */
  pinned?: boolean;
}

/** The head of a recent call, kept to tell which block a later call changed. */
export interface SeenHead extends Release {
  at: number;
  hash: string;
  digests: string[];
  /** The digest of the block after it, by which a conversation is known although its head has changed. */
  firstMessage?: string;
  /** Whether it holds variables, and the release that brought them in if an earlier one had none. */
  varies?: boolean;
  variesSince?: string;
}

/** What traffic has shown about one prompt, or one agent. It holds hashes, times and counts only. */
export interface Summary {
  at: number;
  series: Map<string, Series>;
  /** By `shortHash` of the prefix, oldest first. */
  sightings: Map<string, Sighting>;
  /** Newest first. */
  heads: SeenHead[];
  /** How far usage has spoken against mixed entries lasting the hour. Only the agent's summary has any. */
  doubt: number;
}

export interface Reuse {
  /** The prompt's summary. For a call with no prompt it is the agent's. */
  own: Summary;
  /** The agent's summary, which sees the prefixes that its prompts share. */
  shared: Summary;
}

export function emptySummary(): Summary {
  return { at: 0, series: new Map(), sightings: new Map(), heads: [], doubt: 0 };
}

export function newReuse(): Reuse {
  return { own: emptySummary(), shared: emptySummary() };
}

/** Shared by every call that has no history, so it must never be given to `learn`. */
export const NO_REUSE = newReuse();

/** A collision among a summary's few hundred hashes could only misplace a marker. */
export function shortHash(hash: string): string {
  return hash.slice(0, 8);
}

export function summaryFor(point: Point, reuse: Reuse): Summary {
  return point.shared ? reuse.shared : reuse.own;
}

export function sightingOf({ hash }: Prefix, { own, shared }: Reuse): Sighting | undefined {
  const key = shortHash(hash);
  return own.sightings.get(key) ?? shared.sightings.get(key);
}

/** The last block of the longest prefix that has been seen, or -1. */
export function seenTo(prefixes: Prefix[], reuse: Reuse): number {
  return prefixes.findLastIndex((prefix) => sightingOf(prefix, reuse));
}

export interface Sighted extends Place {
  sighting: Sighting;
}

/** The longest prefix whose sighting `matches` accepts. */
export function findSighted(
  prefixes: Prefix[],
  reuse: Reuse,
  matches: (sighting: Sighting, place: Place) => unknown,
): Sighted | undefined {
  for (let block = prefixes.length - 1; block >= 0; block--) {
    const prefix = prefixes[block];
    const sighting = prefix && sightingOf(prefix, reuse);
    if (sighting && matches(sighting, { block, prefix })) return { block, prefix, sighting };
  }
  return undefined;
}

/** Where this point was last seen. A chat's newest turn was last seen as the turn before it, and so for its answer. */
export function lastSeen(point: Point, prefixes: Prefix[], reuse: Reuse): Sighted | undefined {
  const { block, prefix, series } = point;
  const sighting = summaryFor(point, reuse).sightings.get(shortHash(prefix.hash));
  if (sighting) return { block, prefix, sighting };
  if (!isConversation(series)) return undefined;
  return findSighted(prefixes.slice(0, block), reuse, (earlier) => earlier.series === series);
}

/** The latest that is known of the conversation which this request carries on. */
export function lastTurn(prefixes: Prefix[], reuse: Reuse): Sighted | undefined {
  return findSighted(prefixes, reuse, ({ series }) => isConversation(series));
}

export function paceOf(point: Point, prefixes: Prefix[], seenAt: number | undefined, now: number): Pace {
  const away = now - (seenAt ?? Number.NEGATIVE_INFINITY);
  if (away < LIFETIME_MS["5m"]) return "soon";
  if (away < LIFETIME_MS["1h"]) return "late";
  // A history shows that the chat has come back before, even if the summary had no room for it.
  const continued = isConversation(point.series) && prefixes.some(({ kind }) => kind === "history");
  if (!continued) return "new";
  return seenAt === undefined ? "soon" : "late";
}

/** The lifetime of the entry that the sighting left, while that entry should still be there. */
export function liveTtl(sighting: Sighting | undefined, now: number): Ttl | null {
  return sighting?.ttl && now - sighting.at < LIFETIME_MS[sighting.ttl] ? sighting.ttl : null;
}
