import { ContextBudget } from "../../../src/core/compose/budget/budget.ts";
import type { Model } from "../../../src/core/models/catalog.ts";
import { toUsd } from "../../../src/core/models/cost.ts";
import type { Assumptions } from "./assumptions.ts";
import { HindsightBound } from "./bound.ts";
import { Deployment, OUTPUT_RESERVE } from "./deployment.ts";
import { CacheAccount, FIXED_POLICIES, fixedMarkers } from "./policies.ts";
import { Requests } from "./requests.ts";
import { type TraceCall, TraceError } from "./trace.ts";

export type Costs = Record<"planner" | keyof typeof FIXED_POLICIES | "bound", number>;

export interface ReplayOptions {
  model: Model;
  window?: number;
  assumed?: Assumptions;
}

const ORIGIN_MS = Date.UTC(2027, 0, 1);

/** The input cost in USD of the same calls under the planner, each fixed policy and the bound. All get the pipeline's history cuts. */
export async function replay(
  calls: TraceCall[],
  { model, window = model.window, assumed = {} }: ReplayOptions,
): Promise<Costs> {
  const { limit } = new ContextBudget({ window, outputReserve: OUTPUT_RESERVE, model });
  for (const call of calls) assertFits(call, limit);

  const deployment = new Deployment(model, window, assumed);
  const requests = new Requests();
  const bound = new HindsightBound();
  const accounts = Object.entries(FIXED_POLICIES).map(([name, policy]) => ({
    name,
    policy,
    account: new CacheAccount(assumed),
  }));

  for (const [index, call] of calls.entries()) {
    const now = ORIGIN_MS + Math.round((call.at - calls[0].at) * 1000);
    const cut = await deployment.send(call, index, now);
    const prefixes = requests.next(call, index, cut);
    bound.add(prefixes, now, model);
    for (const { policy, account } of accounts)
      account.send(prefixes, fixedMarkers(prefixes, policy), now, model);
  }
  const fixed = Object.fromEntries(accounts.map(({ name, account }) => [name, toUsd(account.costNano)]));
  return { planner: toUsd(deployment.costNano), ...fixed, bound: bound.costUsd * (assumed.tokenFactor ?? 1) };
}

function assertFits({ systemTokens, documents = [], questionTokens, line }: TraceCall, limit: number): void {
  const tokens = documents.reduce((sum, document) => sum + document.tokens, systemTokens + questionTokens);
  if (tokens <= limit) return;
  throw new TraceError(`Line ${line} has ${tokens} input tokens, and the window has room for ${limit}.`);
}
