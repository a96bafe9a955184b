import type { SentRequest } from "../cache/cached-tokens.ts";
import type { Model } from "../models/catalog.ts";
import { addUsage, costNano, NO_USAGE, type Usage, uncachedCostNano } from "../models/cost.ts";

/** Usage at its price, in billionths of a dollar. The costs are null when the model has no prices. */
export interface Spend {
  usage: Usage;
  costNano: number | null;
  uncachedCostNano: number | null;
}

/** One request that the provider began to answer. A run has several when it repairs. */
export interface Attempt extends SentRequest, Spend {
  model: string;
  firstTokenAt?: number;
  /** False when the stream ended before the provider's final count, so that output is undercounted. */
  usageComplete: boolean;
  /** An estimate for the text that such a stream had delivered. */
  unreportedCostNano?: number;
}

/** Prices one request. A price step applies to a request, never to the sum of several. */
export function priced(usage: Usage, model: Model, priceFactor = 1): Spend {
  const charged = (nano: number | null): number | null => nano && Math.round(nano * priceFactor);
  return {
    usage,
    costNano: charged(costNano(usage, model)),
    uncachedCostNano: charged(uncachedCostNano(usage, model)),
  };
}

/** With no attempts the cost is zero, or unknown if `model` has no prices. */
export function totalSpend(attempts: Attempt[], model: Model): Spend {
  const add = (a: number | null, b: number | null): number | null =>
    a === null || b === null ? null : a + b;
  return attempts.reduce<Spend>(
    (total, attempt) => ({
      usage: addUsage(total.usage, attempt.usage),
      costNano: add(total.costNano, attempt.costNano),
      uncachedCostNano: add(total.uncachedCostNano, attempt.uncachedCostNano),
    }),
    priced(NO_USAGE, model),
  );
}
