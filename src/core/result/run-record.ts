import type { CacheReport } from "../cache/report.ts";
import type { PreambleError } from "../errors.ts";
import type { Attempt } from "../exchange/attempt.ts";
import type { Usage } from "../models/cost.ts";

/** What the pipeline hands to the ledger when a call ends, however it ends. */
export interface RunRecord {
  id: string;
  status: "succeeded" | "failed" | "cancelled";
  errorCode: PreambleError["code"] | null;
  stopReason: string | null;
  model: string;
  simulated: boolean;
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
  /** About the first attempt. Null when the provider reported no usage. */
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
