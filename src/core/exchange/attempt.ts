import type { SentRequest } from "../cache/cached-tokens.ts";
import { type Catalog, findModel, type Model } from "../models/catalog.ts";
import {
  addUsage,
  type Billing,
  costNano,
  NO_USAGE,
  US_REGION_FACTOR,
  type Usage,
  uncachedCostNano,
  WEB_SEARCH_NANO,
} from "../models/cost.ts";

/** Usage at its price, in billionths of a dollar. The costs are null when the model has no prices. */
export interface Spend {
  usage: Usage;
  costNano: number | null;
  uncachedCostNano: number | null;
}

/** One request that the provider began to answer. A run has several when it repairs, retries or falls back. */
export interface Attempt extends SentRequest, Spend {
  model: string;
  firstTokenAt?: number;
  /** False when the stream ended before the provider's final count, so that output is undercounted. */
  usageComplete: boolean;
  /** An estimate of what such a stream cost beyond what was reported. */
  unreportedCostNano?: number;
}

/** The run that an exchange works for. It is added to as the exchange goes, so that a failure knows what was spent. */
export interface SpendSoFar {
  id: string;
  startedAt: number;
  attempts: Attempt[];
  /** An estimate for requests that were given up on before the provider reported anything. */
  unansweredNano?: number;
  /** The provider's id for the latest request that it began to answer. */
  providerRequestId?: string;
}

/** The sum of a run's estimates, if it has any. */
export function unreportedNano({ attempts, unansweredNano }: SpendSoFar): number | undefined {
  const estimates = attempts.map((attempt) => attempt.unreportedCostNano ?? 0);
  return estimates.reduce((sum, nano) => sum + nano, unansweredNano ?? 0) || undefined;
}

/** Prices one request. A price step applies to each pass of a model, never to the sum of several. */
export function priced(
  usage: Usage,
  model: Model,
  { billing, catalog, priceFactor = 1 }: { billing?: Billing; catalog?: Catalog; priceFactor?: number } = {},
): Spend {
  const { passes = [{ usage }], region, fast, webSearches = 0 } = billing ?? {};
  const factor = priceFactor * (region === "us" ? US_REGION_FACTOR : 1);
  const total = (price: typeof costNano): number | null => {
    const costs = passes.map((pass) =>
      pass.free ? 0 : price(pass.usage, pass.model ? findModel(pass.model, catalog) : model),
    );
    const tokens = fast ? null : costs.reduce(addCosts, 0);
    return addCosts(tokens && Math.round(tokens * factor), webSearches * WEB_SEARCH_NANO);
  };
  return { usage, costNano: total(costNano), uncachedCostNano: total(uncachedCostNano) };
}

function addCosts(a: number | null, b: number | null): number | null {
  return a === null || b === null ? null : a + b;
}

/** With no attempts the cost is zero, or unknown if `model` has no prices. */
export function totalSpend(attempts: Attempt[], model: Model): Spend {
  return attempts.reduce<Spend>(
    (total, attempt) => ({
      usage: addUsage(total.usage, attempt.usage),
      costNano: addCosts(total.costNano, attempt.costNano),
      uncachedCostNano: addCosts(total.uncachedCostNano, attempt.uncachedCostNano),
    }),
    { ...priced(NO_USAGE, model), ...(attempts.length > 0 && { costNano: 0, uncachedCostNano: 0 }) },
  );
}
