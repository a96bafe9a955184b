import type { CacheReport } from "../cache/outcome.ts";
import type { Marker } from "../cache/planner.ts";
import type { Call } from "../call.ts";
import type { Draft } from "../compose/draft.ts";
import type { PreambleError } from "../errors.ts";
import type { Meter, MeterContext } from "../exchange/exchange.ts";
import type { Usage } from "../models/cost.ts";
import type { Block, Prefix } from "../request/block.ts";
import { shortfallOf } from "./incomplete.ts";
import type { RunResult } from "./result.ts";

/** One request that reached the provider. A run has several when it repairs. */
export interface Attempt {
  /** Milliseconds since the epoch. A cache entry's lifetime counts from here. */
  at: number;
  prefixes: Prefix[];
  markers: Marker[];
  usage: Usage;
}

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

interface EndedRun {
  id: string;
  call: Call;
  draft: Draft;
  meter: Meter;
  context: MeterContext;
  result?: RunResult;
  error?: PreambleError;
}

export function recordOf({ id, call, draft, meter, context, result, error }: EndedRun): RunRecord {
  const { prepared, reply, startedAt } = meter;
  const { now = Date.now } = context;
  const sections = prepared?.report.sections ?? [];
  const errorCode = (result ? shortfallOf(result) : error)?.code ?? null;
  const failure = errorCode === "request_aborted" ? "cancelled" : "failed";
  return {
    id,
    status: errorCode ? failure : "succeeded",
    errorCode,
    stopReason: reply?.stopReason ?? null,
    model: draft.model.id,
    simulated: context.provider.simulated,
    promptRef: call.prompt?.ref ?? null,
    prefixSignature: prepared?.start.prefixSignature ?? null,
    ...meter.spend(),
    cache: meter.cache(),
    trimmedTokens: sections.reduce((sum, section) => sum + section.originalTokens - section.tokens, 0),
    groundingRatio: result?.grounding?.ratio ?? null,
    variables: Object.keys(call.variables ?? {}),
    outputFields: result ? (draft.output?.fields ?? []) : [],
    startedAt,
    durationMs: now() - startedAt,
    text: { input: inputText(prepared?.sent ?? []), output: result?.text ?? reply?.text ?? "" },
  };
}

function inputText(sent: Block[]): string {
  let text = "";
  for (const block of sent) {
    if (block.place !== "user" || block.content.type !== "text") continue;
    text += block.kind === "document" ? `${block.content.text}\n` : block.content.text;
  }
  return text;
}
