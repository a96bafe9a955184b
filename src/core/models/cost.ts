import { z } from "zod";
import type { Model, Prices } from "./catalog.ts";

export const Usage = z.object({
  /** Input that was neither read from the cache nor written to it. */
  inputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWrite5mTokens: z.number(),
  cacheWrite1hTokens: z.number(),
  outputTokens: z.number(),
});
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = {
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWrite5mTokens: 0,
  cacheWrite1hTokens: 0,
  outputTokens: 0,
};

/** One time that a model ran for a reply. There are several with compaction, an advisor or the provider's fallback. */
export interface BilledPass {
  usage: Usage;
  /** Where it is not the request's. */
  model?: string;
  /** The provider reports the tokens of some refusals, and does not charge for them. */
  free?: boolean;
}

/** What decides a reply's price, besides its model and total tokens. */
export interface Billing {
  passes: BilledPass[];
  region?: string;
  /** Fast mode, whose prices the catalog does not have. */
  fast?: boolean;
  webSearches?: number;
  /** The model that answered, when the provider's own fallback chose it. */
  answeredBy?: string;
  /** How the request itself was read, where server tools or other passes have added to the total. */
  promptUsage?: Usage;
}

/** Inference that is kept to the United States costs this much more. */
export const US_REGION_FACTOR = 1.1;
export const WEB_SEARCH_NANO = 10_000_000;

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWrite5mTokens: a.cacheWrite5mTokens + b.cacheWrite5mTokens,
    cacheWrite1hTokens: a.cacheWrite1hTokens + b.cacheWrite1hTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}

export function totalInput(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWrite5mTokens + usage.cacheWrite1hTokens;
}

/** The prices that apply to a request with this much input, cached or not. */
export function pricesAt(model: Model, inputTokens: number): Prices | null {
  return model.priceStep && inputTokens > model.priceStep.above ? model.priceStep.prices : model.prices;
}

/**
 * The cost of one provider request in billionths of a dollar, so that totals add up exactly.
 * Null, never zero, when the model has no prices.
 */
export function costNano(usage: Usage, model: Model): number | null {
  const prices = pricesAt(model, totalInput(usage));
  if (!prices) return null;
  const micro =
    usage.inputTokens * prices.input +
    usage.cacheReadTokens * prices.cacheRead +
    usage.cacheWrite5mTokens * prices.cacheWrite5m +
    usage.cacheWrite1hTokens * prices.cacheWrite1h +
    usage.outputTokens * prices.output;
  return Math.round(micro * 1000);
}

/** What the same request costs with no caching. Savings are this less `costNano`, and can be negative. */
export function uncachedCostNano(usage: Usage, model: Model): number | null {
  return costNano({ ...NO_USAGE, inputTokens: totalInput(usage), outputTokens: usage.outputTokens }, model);
}

export function toUsd(nano: number): number;
export function toUsd(nano: number | null): number | null;
export function toUsd(nano: number | null): number | null {
  return nano === null ? null : nano / 1e9;
}
