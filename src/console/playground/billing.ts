import type { Usage } from "../../client/index.ts";

export type Billing = "read" | "written" | "full";

/** Estimates are off by a few percent, so a read that ends this near a marker ended at it. */
const MARKER_TOLERANCE = 0.1;

/**
 * How each block was billed. The provider gives only totals, in its own tokens: a read from the start
 * to the end of some block, a write from there to the last marker, and the rest in full.
 */
export function billingOf(tokens: number[], markers: number[], usage: Usage): Billing[] {
  const read = usage.cacheReadTokens;
  const written = usage.cacheWrite5mTokens + usage.cacheWrite1hTokens;
  const lastCached = read + written > 0 ? Math.max(-1, ...markers) : -1;
  const lastRead =
    written > 0 ? endOfRead(tokens.slice(0, lastCached + 1), markers, read / (read + written)) : lastCached;
  return tokens.map((_, index) => {
    if (index <= lastRead) return "read";
    return index <= lastCached ? "written" : "full";
  });
}

/** The block where the cache read most likely ended, given the `share` that was read. Never the last: it was written. */
function endOfRead(cached: number[], markers: number[], share: number): number {
  if (share === 0) return -1;
  const target = share * cached.reduce((sum, tokens) => sum + tokens, 0);
  let end = 0;
  const nearest = cached
    .slice(0, -1)
    .map((tokens, index) => {
      end += tokens;
      return { index, distance: Math.abs(end - target) };
    })
    .sort((a, b) => a.distance - b.distance);
  const marked = nearest.find(
    ({ index, distance }) => markers.includes(index) && distance <= target * MARKER_TOLERANCE,
  );
  return (marked ?? nearest[0])?.index ?? -1;
}
