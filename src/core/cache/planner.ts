import { z } from "zod";
import type { Prefix } from "../context/block.ts";
import type { Model } from "../models/catalog.ts";
import type { Ttl } from "../provider.ts";
import { bestBet, ratesAt } from "./bet.ts";
import { type Place, pointsOf } from "./points.ts";
import { type Reuse, seenTo } from "./reuse.ts";
import { type Candidate, survey } from "./survey.ts";

const Lifetime = z.enum(["5m", "1h"]);

export const Marker = z.object({
  /** The index of the block that carries the marker. */
  block: z.number(),
  name: z.string(),
  ttl: Lifetime,
  reason: z.string(),
});
export type Marker = z.infer<typeof Marker>;

/** `false` sends no markers. `ttl` fixes their lifetime; `documents` always or never caches the documents. */
export const CacheOverride = z.union([
  z.literal(false),
  z.strictObject({ ttl: Lifetime.optional(), documents: z.boolean().optional() }),
]);
export type CacheOverride = z.infer<typeof CacheOverride>;

export interface PlanOptions {
  override?: CacheOverride;
  chat: boolean;
}

const MAX_MARKERS = 4;
/** The provider looks for an entry at a marker and the 19 blocks before it. The rest allows for an answer's blocks. */
const SAFE_LOOK_BACK = 16;

const REASONS = {
  asked: "The request's `cache` setting asks for it.",
  reads: "Reads the entry that an earlier call left, which also renews it.",
  bridge: "Reads what earlier calls sent, which no later marker would reach.",
  fallback: "Free: a fallback in case the longer entry is gone.",
  spare: "Free: a later marker pays for these tokens, and a call may share just this much.",
};

/** Chooses the markers with the lowest expected cost over this call and the calls to come. */
export function planMarkers(
  request: Prefix[],
  reuse: Reuse,
  model: Model,
  now: number,
  { override = {}, chat }: PlanOptions,
): Marker[] {
  if (override === false) return [];
  const firstDocument = override.documents === false ? request.findIndex(isDocument) : -1;
  const prefixes = firstDocument < 0 ? request : request.slice(0, firstDocument);
  const points = pointsOf(prefixes, seenTo(prefixes, reuse), chat, model.cacheMinimum);
  const { candidates, readTo } = survey(points, prefixes, reuse, now);

  const asked = countAskedFor(candidates, prefixes, override);
  const read = candidates.findLastIndex(({ block }) => block <= readTo) + 1;
  const readForHour = candidates.findLastIndex(({ live }) => live === "1h") + 1;
  const { hour, end } = bestBet(candidates, ratesAt(model, request.at(-1)?.end ?? 0), (bet) => {
    if (bet.end < Math.max(asked, read)) return false;
    return override.ttl ? bet.hour === (override.ttl === "1h" ? bet.end : 0) : bet.hour >= readForHour;
  });

  const hourTo = candidates[hour - 1]?.block ?? -1;
  const askedTo = candidates[asked - 1]?.block ?? -1;
  const ttlAt = (block: number): Ttl => override.ttl ?? (block <= hourTo ? "1h" : "5m");
  const mark = ({ block, prefix }: Place, reason: string): Marker => ({
    block,
    name: prefix.name,
    ttl: ttlAt(block),
    reason: block <= askedTo ? REASONS.asked : reason,
  });

  // Up to three markers set the bill. The others are free, and go where the most tokens may be shared.
  const cached = candidates.slice(0, end);
  const needed = cached.filter(
    ({ block }, index) => index === end - 1 || block === hourTo || block === readTo,
  );
  const worth = ({ block, prefix, forecast }: Candidate): number => prefix.end * forecast.next[ttlAt(block)];
  const spare = cached.filter((candidate) => !needed.includes(candidate)).sort((a, b) => worth(b) - worth(a));
  return [
    ...needed.map((at) => mark(at, at.block === readTo ? REASONS.reads : describeBet(at, ttlAt(at.block)))),
    ...outOfReach(prefixes, readTo, needed).map((at) => mark(at, REASONS.bridge)),
    ...spare.map((at) => mark(at, at.block < readTo ? REASONS.fallback : REASONS.spare)),
  ]
    .slice(0, MAX_MARKERS)
    .sort((a, b) => a.block - b.block);
}

function isDocument({ kind }: Prefix): boolean {
  return kind === "document";
}

/** A lifetime asks for the stable prefix and the newest turn; `documents` asks for all through the last one. */
function countAskedFor(
  candidates: Candidate[],
  prefixes: Prefix[],
  { ttl, documents }: Exclude<CacheOverride, false>,
): number {
  const lastDocument = documents ? prefixes.findLastIndex(isDocument) : -1;
  const forDocuments = lastDocument < 0 ? -1 : candidates.findIndex(({ block }) => block >= lastDocument);
  const forTtl = ttl ? candidates.findLastIndex(({ role }) => role !== "other") : -1;
  return Math.max(forDocuments, forTtl) + 1;
}

/** The entry to be read, if no marker looks back that far. A chat's history may have one that is not on record. */
function outOfReach(prefixes: Prefix[], readTo: number, marked: Place[]): Place[] {
  const history = prefixes.findLastIndex(({ kind, markable }) => kind === "history" && markable);
  const known = readTo >= history || prefixes[readTo]?.kind === "history";
  const block = known ? readTo : history;
  const prefix = prefixes[block];
  const next = marked.find((place) => place.block >= block);
  const missed = next ? next.block - block >= SAFE_LOOK_BACK : known;
  return prefix && missed ? [{ block, prefix }] : [];
}

function describeBet({ role, forecast, observed }: Candidate, ttl: Ttl): string {
  const what = role === "turn" ? "the chat goes on" : "this prefix is sent again";
  if (!observed && role !== "other") return `No history yet, so it is assumed that ${what}.`;
  const [soon, hour] = [Math.round(forecast.next["5m"] * 100), Math.round(forecast.next["1h"] * 100)];
  return `The odds that ${what} are ${soon}% within 5 minutes and ${hour}% within the hour, so ${ttl} costs least.`;
}
