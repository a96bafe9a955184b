import type { Model } from "../models/catalog.ts";
import type { Warning } from "../result/warning.ts";
import type { BudgetReport } from "./budget/budget.ts";

/** How far the provider's count was from our estimate. */
export interface Refit {
  counted: number;
  estimated: number;
}

/** About the estimator's 95th percentile. */
const ESTIMATE_ERROR = 0.07;

/** What a caller should know of how a request was fitted and priced. */
export function warningsAbout(report: BudgetReport, model: Model, refit: Refit | undefined): Warning[] {
  const warnings = report.lines
    .filter((_, index) => report.sections[index]?.status !== "kept")
    .map((message) => ({ code: "trimmed", message }));
  if (refit) {
    const message = `The provider counted ${refit.counted} tokens where we estimated ${refit.estimated}, so the request was fitted again.`;
    warnings.push({ code: "refitted", message });
  }
  const { priceStep: step, prices } = model;
  if (step && prices && report.used > step.above * (1 - ESTIMATE_ERROR)) {
    const message = `At about ${report.used} tokens this request ${report.used > step.above ? "is" : "may be"} above ${model.id}'s price step of ${step.above}, where all of it costs ${+(step.prices.input / prices.input).toFixed(2)} times as much.`;
    warnings.push({ code: "price_step", message });
  }
  if (!prices) {
    const message = `The catalog lacks ${model.id}, so its limits are assumed and its cost is unknown.`;
    warnings.push({ code: "model_unknown", message });
  }
  return warnings;
}
