import { z } from "zod";
import type { Prefix } from "../context/block.ts";
import type { Model } from "../models/catalog.ts";
import type { Ttl } from "../provider.ts";
import { bestBet, ratesAt } from "./bet.ts";
import { pointsOf } from "./points.ts";
import type { Reuse } from "./reuse.ts";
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

const ASKED_FOR = "The request's `cache` setting asks for it.";

/** A marker, and how much would be lost without it. */
type Ranked = [marker: Marker, worth: number];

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
  const rates = ratesAt(model, request.at(-1)?.end ?? 0);
  const points = pointsOf(prefixes, chat, model.cacheMinimum);
  const { candidates, readTo } = survey(points, prefixes, reuse, rates, now);

  const asked = countAskedFor(candidates, prefixes, override);
  const read = candidates.findLastIndex(({ point }) => point.block <= readTo) + 1;
  const readForHour = candidates.findLastIndex(({ live }) => live === "1h") + 1;
  const { hour, end } = bestBet(candidates, rates, (bet) => {
    if (bet.end < Math.max(asked, read)) return false;
    return override.ttl ? bet.hour === (override.ttl === "1h" ? bet.end : 0) : bet.hour >= readForHour;
  });

  const ranked = candidates.slice(0, end).map((candidate, index): Ranked => {
    const { block, prefix } = candidate.point;
    const ttl = index < hour ? "1h" : "5m";
    const setsBill = index + 1 === end || index + 1 === hour || block === readTo;
    const reason = index < asked ? ASKED_FOR : reasonFor(candidate, ttl, readTo, setsBill);
    const worth = setsBill ? Number.MAX_VALUE : prefix.end * candidate.odds[ttl];
    return [{ block, name: prefix.name, ttl, reason }, worth];
  });
  const bridge = bridgeToHistory(prefixes, readTo, ranked, override.ttl);
  if (bridge) ranked.push([bridge, Number.MAX_VALUE]);
  return ranked
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_MARKERS)
    .map(([marker]) => marker)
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
  const forDocuments =
    lastDocument < 0 ? -1 : candidates.findIndex(({ point }) => point.block >= lastDocument);
  const forTtl = ttl ? candidates.findLastIndex(({ point }) => point.role !== "other") : -1;
  return Math.max(forDocuments, forTtl) + 1;
}

function reasonFor(
  { point, odds, observed }: Candidate,
  ttl: Ttl,
  readTo: number,
  setsBill: boolean,
): string {
  if (point.block === readTo) return "Reads the entry that an earlier call left, which also renews it.";
  if (point.block < readTo) return "Free: a fallback in case the longer entry is gone.";
  const what = point.role === "turn" ? "the chat goes on" : "this prefix is sent again";
  if (!observed && point.role !== "other") return `No history yet, so it is assumed that ${what}.`;
  if (!setsBill) return "Free: a later marker pays for these tokens, and a call may share just this much.";
  const [soon, hour] = [Math.round(odds["5m"] * 100), Math.round(odds["1h"] * 100)];
  return `The odds that ${what} are ${soon}% within 5 minutes and ${hour}% within the hour, so ${ttl} costs least.`;
}

/** A marker to read a chat's earlier turns, when the newest turn has none or is too many blocks away. */
function bridgeToHistory(
  prefixes: Prefix[],
  readTo: number,
  ranked: Ranked[],
  ttl: Ttl | undefined,
): Marker | undefined {
  const known = prefixes[readTo]?.kind === "history";
  const block = known
    ? readTo
    : prefixes.findLastIndex(({ kind, markable }) => kind === "history" && markable);
  const next = ranked.find(([marker]) => marker.block >= block)?.[0];
  const needed = next ? next.block - block >= SAFE_LOOK_BACK : known;
  if (block < 0 || !needed) return undefined;
  const lifetime = next?.ttl ?? ttl ?? "5m";
  return {
    block,
    name: "history",
    ttl: lifetime,
    reason: "Reads the earlier turns, which no later marker would reach.",
  };
}
