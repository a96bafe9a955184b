import type { Usage } from "../models/cost.ts";
import type { Attempt } from "../run-record.ts";

/** How far apart the estimator's errors on two stretches of one request may be. */
const ESTIMATE_SPREAD = 0.15;

export function cachedTokens(usage: Usage): number {
  return usage.cacheReadTokens + usage.cacheWrite5mTokens + usage.cacheWrite1hTokens;
}

/**
 * How far the provider read, in our own estimated tokens, give or take `error`. What it read and wrote
 * ends at the last marker, which ties its count to ours, so the answer is exact when it did only one.
 */
export function readOf({ prefixes, markers, usage }: Attempt): { tokens: number; error: number } {
  if (usage.cacheReadTokens === 0) return { tokens: 0, error: 0 };
  const marked = prefixes[markers.at(-1)?.block ?? prefixes.length - 1]?.end ?? 0;
  const tokens = marked * (usage.cacheReadTokens / cachedTokens(usage));
  return { tokens, error: ESTIMATE_SPREAD * Math.min(tokens, marked - tokens) };
}
