import type { KeptText, Run } from "../../contract/runs.ts";
import { toUsd } from "../../core/models/cost.ts";
import type { LedgerEntry } from "./entry.ts";

/** Of the input, and of the answer. With 128 KiB of metadata a row stays well under D1's 2 MB. */
const KEPT_TEXT_LENGTH = 64_000;

/** A run on its way to the `runs` table, as a JSON object keyed by column. */
export interface Row {
  json: string;
  startedAt: number;
}

export type RunDetail = Pick<
  LedgerEntry,
  | "errorCode"
  | "stopReason"
  | "simulated"
  | "prefixSignature"
  | "usageComplete"
  | "firstTokenMs"
  | "cache"
  | "pinned"
  | "variables"
  | "outputFields"
  | "metadata"
> &
  Pick<Run, "unreportedCostUsd" | "laterTurn">;

function keptText({ input, output }: LedgerEntry["text"]): KeptText {
  return {
    input: input.slice(0, KEPT_TEXT_LENGTH).toWellFormed(),
    output: output.slice(0, KEPT_TEXT_LENGTH).toWellFormed(),
    truncated: Math.max(input.length, output.length) > KEPT_TEXT_LENGTH,
  };
}

function detailOf(entry: LedgerEntry): RunDetail {
  return {
    errorCode: entry.errorCode,
    stopReason: entry.stopReason,
    simulated: entry.simulated,
    prefixSignature: entry.prefixSignature,
    usageComplete: entry.usageComplete,
    unreportedCostUsd: entry.unreportedCostNano && toUsd(entry.unreportedCostNano),
    firstTokenMs: entry.firstTokenMs,
    cache: entry.cache,
    pinned: entry.pinned,
    laterTurn: entry.prefixFrom && (entry.prefixFrom.promptId === entry.promptId ? "own" : "other"),
    variables: entry.variables.toSorted(),
    outputFields: entry.outputFields,
    metadata: entry.metadata,
  };
}

function versionOf(promptRef: string | null): number | null {
  const digits = promptRef?.match(/@v(\d+)\+[0-9a-f]+$/)?.[1];
  return digits ? Number(digits) : null;
}

/** Null stays null: an unknown amount of money is not zero. */
function savedNano({ costNano, uncachedCostNano }: LedgerEntry): number | null {
  return costNano === null || uncachedCostNano === null ? null : uncachedCostNano - costNano;
}

function lostNano({ cache }: LedgerEntry): number | null {
  return typeof cache?.lostUsd === "number" ? Math.round(cache.lostUsd * 1e9) : null;
}

export interface RunColumns<Detail = string, Text = string> {
  id: string;
  account_id: string;
  key_id: string;
  agent_id: string;
  agent_version: number;
  prompt_id: string | null;
  prompt_version: number | null;
  prompt_ref: string | null;
  label: string | null;
  session_id: string | null;
  user_id: string;
  model: string;
  status: LedgerEntry["status"];
  cache_outcome: string | null;
  cache_cause: string | null;
  started_at: number;
  duration_ms: number;
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_5m_tokens: number;
  cache_write_1h_tokens: number;
  output_tokens: number;
  cost_nano: number | null;
  saved_nano: number | null;
  lost_nano: number | null;
  attempts: number;
  trimmed_tokens: number;
  grounding_ratio: number | null;
  detail: Detail;
  text: Text | null;
}

export function toRow(entry: LedgerEntry): Row {
  const { usage, cache } = entry;
  const columns: RunColumns<RunDetail, KeptText> = {
    id: entry.id,
    account_id: entry.accountId,
    key_id: entry.keyId,
    agent_id: entry.agentId,
    agent_version: entry.agentVersion,
    prompt_id: entry.promptId,
    prompt_version: versionOf(entry.promptRef),
    prompt_ref: entry.promptRef,
    label: entry.label,
    session_id: entry.sessionId,
    user_id: entry.userId.toWellFormed(),
    model: entry.model,
    status: entry.status,
    cache_outcome: cache?.outcome ?? null,
    cache_cause: cache?.cause ?? null,
    started_at: Math.round(entry.startedAt),
    duration_ms: Math.max(0, Math.round(entry.durationMs)),
    input_tokens: usage.inputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_5m_tokens: usage.cacheWrite5mTokens,
    cache_write_1h_tokens: usage.cacheWrite1hTokens,
    output_tokens: usage.outputTokens,
    cost_nano: entry.costNano,
    saved_nano: savedNano(entry),
    lost_nano: lostNano(entry),
    attempts: entry.attempts.length,
    trimmed_tokens: Math.round(entry.trimmedTokens),
    grounding_ratio: entry.groundingRatio,
    detail: detailOf(entry),
    text: entry.keepText ? keptText(entry.text) : null,
  };
  return { json: JSON.stringify(columns), startedAt: columns.started_at };
}
