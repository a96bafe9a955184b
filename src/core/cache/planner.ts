import type { Model } from "../models/catalog.ts";
import type { Prefix } from "../request/block.ts";
import { bestWritePlan, ratesAt } from "./expected-savings.ts";
import type { CacheOverride, Marker } from "./marker.ts";
import { placeMarkers } from "./placement.ts";
import { pointsOf } from "./points.ts";
import { type Reuse, seenTo } from "./reuse.ts";
import { type Candidate, scoreCandidates } from "./score-candidates.ts";

export interface PlanOptions {
  override?: CacheOverride;
  chat: boolean;
}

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
  const { candidates, readTo, canLastAnHour } = scoreCandidates(points, prefixes, reuse, now);

  const asked = countAskedFor(candidates, prefixes, override);
  const read = candidates.findLastIndex(({ block }) => block <= readTo) + 1;
  const readForHour = candidates.findLastIndex(({ live }) => live === "1h") + 1;
  const { hour, end } = bestWritePlan(candidates, ratesAt(model, request.at(-1)?.end ?? 0), (plan) => {
    if (plan.end < Math.max(asked, read)) return false;
    if (override.ttl) return plan.hour === (override.ttl === "1h" ? plan.end : 0);
    return plan.hour >= readForHour && (canLastAnHour || plan.hour <= read);
  });

  return placeMarkers(prefixes, candidates.slice(0, end), {
    readTo,
    hourTo: override.ttl === "1h" ? prefixes.length : (candidates[hour - 1]?.block ?? -1),
    isTtlFixed: override.ttl !== undefined,
    askedTo: candidates[asked - 1]?.block ?? -1,
  });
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
