import type { Model } from "../models/catalog.ts";
import { pricesAt, totalInput, toUsd, type Usage } from "../models/cost.ts";
import { cachedTokens, type SentRequest, scaleOf } from "./cached-tokens.ts";
import { findMiss, type RunFacts } from "./miss.ts";
import type { CacheReport } from "./report.ts";
import type { Reuse } from "./reuse.ts";

/** Says what the cache did for one request, why it did no more, and what that cost. */
export function explainCache(attempt: SentRequest, reuse: Reuse, model: Model, run: RunFacts): CacheReport {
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
