import { z } from "zod";
import type { Model } from "../models/catalog.ts";
import type { Attempt } from "../run-record.ts";
import { type CacheOverride, Marker } from "./planner.ts";
import type { Reuse } from "./reuse.ts";

export const CacheCause = z.enum([
  "first_use",
  "expired",
  "under_minimum",
  "not_worth_writing",
  "history_cut",
  "prefix_changed",
  "disabled",
]);
export type CacheCause = z.infer<typeof CacheCause>;

export const CacheReport = z.object({
  markers: z.array(Marker),
  /** `hit`: all that could be expected was read. `partial`: some of it. `miss`: nothing was read. */
  outcome: z.enum(["hit", "partial", "miss"]),
  /** Null on a hit. */
  cause: CacheCause.nullable(),
  reason: z.string(),
  /** The name of the first block that was not read. */
  block: z.string().optional(),
  /** With `prefix_changed`: the variables in that block, when they changed it. */
  variables: z.array(z.string()).optional(),
  /** With `prefix_changed`: the prompt reference that changed it, when a release did. */
  release: z.string().optional(),
  /** Tokens that a hit would have read and this run did not. */
  lostTokens: z.number(),
  /** What they cost beyond a read, in whole billionths of a dollar. Null when the model has no prices. */
  lostUsd: z.number().nullable(),
});
export type CacheReport = z.infer<typeof CacheReport>;

export interface RunFacts {
  promptRef: string | null;
  historyCut: boolean;
  override?: CacheOverride;
}

export function explainCache(attempt: Attempt, _reuse: Reuse, model: Model, _run: RunFacts): CacheReport {
  const common = { markers: attempt.markers, lostTokens: 0, lostUsd: model.prices && 0 };
  return attempt.usage.cacheReadTokens > 0
    ? { ...common, outcome: "hit", cause: null, reason: "Read from the cache." }
    : { ...common, outcome: "miss", cause: "first_use", reason: "First use of this prefix." };
}
