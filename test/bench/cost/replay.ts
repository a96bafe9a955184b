import { ContextBudget } from "../../../src/core/compose/budget/budget.ts";
import type { Model } from "../../../src/core/models/catalog.ts";
import { toUsd } from "../../../src/core/models/cost.ts";
import type { Prefix } from "../../../src/core/request/block.ts";
import { HindsightBound } from "./bound.ts";
import { Deployment, OUTPUT_RESERVE } from "./deployment.ts";
import { CacheAccount, FIXED_POLICIES, fixedMarkers } from "./policies.ts";
import { Requests } from "./requests.ts";
import { type TraceCall, TraceError } from "./trace.ts";

export type Costs = Record<"planner" | keyof typeof FIXED_POLICIES | "bound", number>;

export interface ReplayOptions {
  model: Model;
  window?: number;
  /** The fixed policies drop a chat's oldest turn whenever it no longer fits, in place of the pipeline's large cuts. */
  sliding?: boolean;
}

const ORIGIN_MS = Date.UTC(2027, 0, 1);

/** The input cost in USD of the same calls under the planner, each fixed policy and the bound. */
export async function replay(
  calls: TraceCall[],
  { model, window = model.window, sliding }: ReplayOptions,
): Promise<Costs> {
  const { limit } = new ContextBudget({ window, outputReserve: OUTPUT_RESERVE, model });
  for (const call of calls) assertFits(call, limit);

  const deployment = new Deployment(model, window);
  const [stepped, slid] = [new Requests(), new Requests()];
  const bound = new HindsightBound();
  const accounts = Object.entries(FIXED_POLICIES).map(([name, policy]) => ({
    name,
    policy,
    account: new CacheAccount(),
  }));

  for (const [index, call] of calls.entries()) {
    const now = ORIGIN_MS + Math.round((call.at - calls[0].at) * 1000);
    const cut = await deployment.send(call, index, now);
    const ours = stepped.next(call, index, { cut });
    bound.add(ours, now, model);
    const theirs: Prefix[] = sliding ? slid.next(call, index, { room: limit }) : ours;
    for (const { policy, account } of accounts)
      account.send(theirs, fixedMarkers(theirs, policy), now, model);
  }
  const fixed = Object.fromEntries(accounts.map(({ name, account }) => [name, toUsd(account.costNano)]));
  return { planner: toUsd(deployment.costNano), ...fixed, bound: bound.costUsd };
}

function assertFits({ systemTokens, documents = [], questionTokens, line }: TraceCall, limit: number): void {
  const tokens = documents.reduce((sum, document) => sum + document.tokens, systemTokens + questionTokens);
  if (tokens <= limit) return;
  throw new TraceError(`Line ${line} has ${tokens} input tokens, and the window has room for ${limit}.`);
}
