import { money } from "../format.ts";

interface Costs {
  costUsd: number | null;
  unreportedCostUsd?: number | null;
}

/** With the estimate for interrupted and lost runs, as a key's limit counts it. Every view shows this one figure. */
export function spendOf({ costUsd, unreportedCostUsd }: Costs): number | null {
  return unreportedCostUsd ? (costUsd ?? 0) + unreportedCostUsd : costUsd;
}

/** A figure that holds an estimate is marked as approximate. */
export function shownSpend(costs: Costs, format = money): string {
  return `${costs.unreportedCostUsd ? "≈ " : ""}${format(spendOf(costs))}`;
}
