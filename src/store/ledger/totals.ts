import type { UsageTotals } from "../../contract/usage.ts";
import { toUsd } from "../../core/models/cost.ts";

/** The columns of `usage_daily` that add up. */
export const SUMMED = [
  "runs",
  "failed",
  "cancelled",
  "fallbacks",
  "unpriced",
  "duration_ms",
  "tokens",
  "cache_read_tokens",
  "cache_write_5m_tokens",
  "cache_write_1h_tokens",
  "output_tokens",
  "cost_nano",
  "unreported_nano",
  "saved_nano",
  "lost_nano",
  "attempted_runs",
  "attempts",
  "trimmed_runs",
  "trimmed_tokens",
  "grounded_runs",
  "grounding_sum",
] as const;

export type Sums = Record<(typeof SUMMED)[number], number>;

function ratio(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}

export function totalsOf(rows: Sums[]): Omit<UsageTotals, "scores"> {
  const sum = (column: keyof Sums): number => rows.reduce((total, row) => total + row[column], 0);
  const requestCount = sum("runs");
  const unpricedCount = sum("unpriced");
  const inputTokens = sum("tokens") - sum("output_tokens");
  // With no runs the cost is zero. With only runs on unpriced models it is unknown.
  const isUnknown = requestCount > 0 && unpricedCount === requestCount;
  const usd = (column: keyof Sums): number | null => (isUnknown ? null : toUsd(sum(column)));
  return {
    requestCount,
    failedCount: sum("failed"),
    cancelledCount: sum("cancelled"),
    fallbackCount: sum("fallbacks"),
    durationMs: sum("duration_ms"),
    inputTokens,
    cacheReadTokens: sum("cache_read_tokens"),
    cacheWrite5mTokens: sum("cache_write_5m_tokens"),
    cacheWrite1hTokens: sum("cache_write_1h_tokens"),
    outputTokens: sum("output_tokens"),
    costUsd: usd("cost_nano"),
    unreportedCostUsd: usd("unreported_nano"),
    unpricedCount,
    savedUsd: usd("saved_nano"),
    lostUsd: usd("lost_nano"),
    hitRate: ratio(sum("cache_read_tokens"), inputTokens),
    meanAttempts: ratio(sum("attempts"), sum("attempted_runs")),
    trimmedCount: sum("trimmed_runs"),
    trimmedTokens: sum("trimmed_tokens"),
    groundedCount: sum("grounded_runs"),
    groundingRatio: ratio(sum("grounding_sum"), sum("grounded_runs")),
  };
}
