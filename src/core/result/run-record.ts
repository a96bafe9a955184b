import type { CacheReport } from "../cache/report.ts";
import type { PreambleError } from "../errors.ts";
import { type Attempt, totalSpend } from "../exchange/attempt.ts";
import type { ExchangeContext } from "../exchange/requester.ts";
import type { Model } from "../models/catalog.ts";
import type { Usage } from "../models/cost.ts";

/** What the pipeline hands to the ledger when a call ends, however it ends. */
export interface RunRecord {
  id: string;
  status: "succeeded" | "failed" | "cancelled";
  errorCode: PreambleError["code"] | null;
  stopReason: string | null;
  /** The one that answered, or else the call's own. */
  model: string;
  simulated: boolean;
  /** A turn of a conversation, which a later call may extend. */
  chat: boolean;
  promptRef: string | null;
  /** Null when the call failed before it was laid out. */
  prefixSignature: string | null;
  attempts: Attempt[];
  /** Summed over the attempts. */
  usage: Usage;
  /** False when a stream ended before the provider's final count, so that output is undercounted. */
  usageComplete: boolean;
  /** An estimate for the text that such a stream had delivered. The other figures are the provider's own. */
  unreportedCostNano?: number;
  costNano: number | null;
  uncachedCostNano: number | null;
  /** About the first attempt that got an answer. Null when the provider reported no usage. */
  cache: CacheReport | null;
  trimmedTokens: number;
  groundingRatio: number | null;
  /** Names only. With `outputFields`, what a label move is checked against. */
  variables: string[];
  outputFields: string[];
  startedAt: number;
  firstTokenMs: number | null;
  durationMs: number;
  /** The rendered input and the answer. Stored only for an account that turns that on. */
  text: { input: string; output: string };
}

export interface RecordContext extends ExchangeContext {
  id?: string;
  /** Called once for every call that rendered, however it ends. */
  record?: (run: RunRecord) => void;
}

/** The part of a record that follows from a run's attempts and from how it ended, whatever made its request. */
export function outcomeOf(
  { attempts, model, startedAt }: { attempts: Attempt[]; model: Model; startedAt: number },
  errorCode: RunRecord["errorCode"],
  { provider, now = Date.now }: ExchangeContext,
) {
  const failure = errorCode === "request_aborted" ? "cancelled" : "failed";
  const firstTokenAt = attempts.find((attempt) => attempt.firstTokenAt !== undefined)?.firstTokenAt;
  const unreported = attempts.flatMap((attempt) => attempt.unreportedCostNano ?? []);
  return {
    status: errorCode ? failure : "succeeded",
    errorCode,
    model: attempts.at(-1)?.model ?? model.id,
    simulated: provider.simulated,
    attempts,
    ...totalSpend(attempts, model),
    usageComplete: attempts.every(({ usageComplete }) => usageComplete),
    unreportedCostNano: unreported.length > 0 ? unreported.reduce((sum, nano) => sum + nano) : undefined,
    startedAt,
    firstTokenMs: firstTokenAt === undefined ? null : firstTokenAt - startedAt,
    durationMs: now() - startedAt,
  } satisfies Partial<RunRecord>;
}
