import { asFirstRead } from "../cache/cached-tokens.ts";
import { explainCache } from "../cache/explain.ts";
import type { RunFacts } from "../cache/miss.ts";
import type { CacheReport } from "../cache/report.ts";
import { NO_REUSE } from "../cache/reuse.ts";
import { findModel } from "../models/catalog.ts";
import type { Attempt } from "./attempt.ts";
import type { ExchangeContext } from "./requester.ts";

/** What the cache did for the first attempt that got an answer. Null before the provider has reported any usage. */
export function explainAttempts(
  attempts: Attempt[],
  context: ExchangeContext,
  run: RunFacts,
): CacheReport | null {
  const first = attempts.find(({ usageComplete }) => usageComplete) ?? attempts[0];
  if (!first) return null;
  return explainCache(
    asFirstRead(first),
    context.reuse ?? NO_REUSE,
    findModel(first.model, context.catalog),
    { ...context.release, ...run },
  );
}
