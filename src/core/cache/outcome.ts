import { z } from "zod";
import type { Model } from "../models/catalog.ts";
import { pricesAt, totalInput, toUsd, type Usage } from "../models/cost.ts";
import type { Attempt } from "../result/run-record.ts";
import { findMiss, type RunFacts } from "./miss.ts";
import { Marker } from "./planner.ts";
import { cachedTokens, scaleOf } from "./read.ts";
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
  /** The block that changed, or else the last one that a hit would have read. */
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

/** Says what the cache did for one request, why it did no more, and what that cost. */
export function explainCache(attempt: Attempt, reuse: Reuse, model: Model, run: RunFacts): CacheReport {
  const { markers, usage } = attempt;
  const read = usage.cacheReadTokens;
  const miss = findMiss(attempt, reuse, model, run);
  if (!miss) {
    const written = cachedTokens(usage) - read;
    const reason = `Read ${read} tokens from the cache${written > 0 ? ` and wrote ${written} more` : ""}.`;
    return {
      markers,
      outcome: "hit",
      cause: null,
      reason,
      lostTokens: 0,
      lostUsd: priceBeyondRead(0, usage, model),
    };
  }

  const { expected, ...why } = miss;
  const readable = Math.min(totalInput(usage), Math.round((expected?.end ?? 0) * scaleOf(attempt)));
  const lostTokens = Math.max(0, readable - read);
  const lostUsd = priceBeyondRead(lostTokens, usage, model);
  return { markers, outcome: read > 0 ? "partial" : "miss", ...why, lostTokens, lostUsd };
}

/** The tokens that follow a read are billed in this order: written for an hour, for five minutes, plain. */
function priceBeyondRead(tokens: number, usage: Usage, model: Model): number | null {
  const prices = pricesAt(model, totalInput(usage));
  if (!prices) return null;
  const hour = Math.min(tokens, usage.cacheWrite1hTokens);
  const minutes = Math.min(tokens - hour, usage.cacheWrite5mTokens);
  const paid =
    hour * prices.cacheWrite1h + minutes * prices.cacheWrite5m + (tokens - hour - minutes) * prices.input;
  return toUsd(Math.round((paid - tokens * prices.cacheRead) * 1000));
}
