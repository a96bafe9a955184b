import type { CacheReport } from "../cache/report.ts";
import type { PreambleError } from "../errors.ts";
import { type Attempt, type SpendSoFar, totalSpend, unreportedNano } from "../exchange/attempt.ts";
import type { ExchangeContext } from "../exchange/requester.ts";
import type { GroundingStatus } from "../grounding/report.ts";
import type { Model } from "../models/catalog.ts";
import type { Usage } from "../models/cost.ts";
import type { RunContent } from "./run-content.ts";

/** What the pipeline hands to the ledger when a call ends, however it ends. */
export interface RunRecord {
  id: string;
  /** `lost`: its spend was reserved, and nothing more was heard of it. */
  status: "succeeded" | "failed" | "cancelled" | "lost";
  errorCode: PreambleError["code"] | null;
  /** The reason that the caller got, less anything that it repeats of the call or the answer. */
  errorMessage?: string;
  /** Of the last request. */
  providerRequestId?: string;
  /** What was wrong with each attempt that was not accepted. With no `rule`, the schema refused it. */
  repairs?: { attempt: number; path: string; rule?: string }[];
  dropped?: { path: string; status: GroundingStatus }[];
  stopReason: string | null;
  /** The one that answered, or else the call's own. */
  model: string;
  /** The call's own model, when another one answered. */
  fallbackFrom?: string;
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
  /** An estimate of what such a run cost beyond `costNano`. The other figures are the provider's own. */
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
  /** Only under `keepText`. */
  content?: RunContent;
}

export interface RecordContext extends ExchangeContext {
  id?: string;
  keepText?: boolean;
  /** Called once for every call that rendered, however it ends. */
  record?: (run: RunRecord) => void;
}

/** The part of a record that follows from a run's attempts and from how it ended, whatever made its request. */
export function outcomeOf(
  run: SpendSoFar & { model: Model },
  errorCode: RunRecord["errorCode"],
  { provider, now = Date.now }: ExchangeContext,
) {
  const { attempts, model, startedAt } = run;
  const failure = errorCode === "request_aborted" ? "cancelled" : "failed";
  const firstTokenAt = attempts.find((attempt) => attempt.firstTokenAt !== undefined)?.firstTokenAt;
  const answering = attempts.at(-1)?.model ?? model.id;
  return {
    status: errorCode ? failure : "succeeded",
    errorCode,
    model: answering,
    fallbackFrom: answering === model.id ? undefined : model.id,
    simulated: provider.simulated,
    attempts,
    ...totalSpend(attempts, model),
    usageComplete: run.unansweredNano === undefined && attempts.every(({ usageComplete }) => usageComplete),
    unreportedCostNano: unreportedNano(run),
    startedAt,
    firstTokenMs: firstTokenAt === undefined ? null : firstTokenAt - startedAt,
    durationMs: now() - startedAt,
  } satisfies Partial<RunRecord>;
}
