import { totalInput, type Usage } from "../models/cost.ts";
import type { Prefix } from "../request/block.ts";
import type { Marker } from "./marker.ts";

/** A request as it was sent, with what the provider reported of it. */
export interface SentRequest {
  /** Milliseconds since the epoch. A cache entry's lifetime counts from here. */
  at: number;
  prefixes: Prefix[];
  markers: Marker[];
  usage: Usage;
  /** How the request itself was read, where server tools or other passes have added to `usage`. */
  promptUsage?: Usage;
}

/** The markers explain only how the request itself was read, and not what a server tool wrote after it. */
export function asFirstRead(sent: SentRequest): SentRequest {
  return sent.promptUsage ? { ...sent, usage: sent.promptUsage } : sent;
}

/** How far apart the estimator's errors on two segments of one request may be. */
const ESTIMATE_SPREAD = 0.15;
/** The provider adds a few tokens to each message, which no block's estimate has. */
const FRAMING_TOKENS = 16;

export function cachedTokens(usage: Usage): number {
  return usage.cacheReadTokens + usage.cacheWrite5mTokens + usage.cacheWrite1hTokens;
}

/** The provider's tokens for each that we estimated. What it read and wrote ends at the last marker. */
export function scaleOf({ prefixes, markers, usage }: SentRequest): number {
  const marked = prefixes[markers.at(-1)?.block ?? -1];
  const cached = cachedTokens(usage);
  return marked && cached > 0 ? cached / marked.end : totalInput(usage) / (prefixes.at(-1)?.end || 1);
}

/** How far the provider read, in our estimated tokens, give or take `error`. Exact unless it also wrote. */
export function readOf(attempt: SentRequest): { tokens: number; error: number } {
  const read = attempt.usage.cacheReadTokens;
  if (read === 0) return { tokens: 0, error: 0 };
  const scale = scaleOf(attempt);
  const tokens = Math.round(read / scale);
  const written = cachedTokens(attempt.usage) - read;
  if (written === 0) return { tokens, error: 0 };
  const spread = ESTIMATE_SPREAD + Math.abs(1 - scale);
  return { tokens, error: (spread * Math.min(read, written)) / scale + FRAMING_TOKENS };
}
