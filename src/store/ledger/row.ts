import type { KeptText } from "../../contract/runs.ts";
import type { CacheReport } from "../../core/cache/report.ts";
import type { Attempt } from "../../core/exchange/attempt.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { toUsd } from "../../core/models/cost.ts";
import { MORE_NAMES } from "../../core/prompts/compatibility.ts";
import type { LedgerEntry } from "./entry.ts";

/** Characters kept of the input, and of the answer. With 128 KiB of metadata a row stays well under D1's 2 MB. */
export const KEPT_TEXT_LENGTH = 64_000;
/** Characters kept of a list of names, and of any other text whose length a caller or the provider decides. */
const NAMES_LENGTH = 16_000;
const FIELD_LENGTH = 1_000;
const LISTED_ATTEMPTS = 20;
const MODEL_LENGTH = 200;

/**
 * Every column of `runs`, with how a run fills it. The SQL and the row's type are derived from this.
 * A new column must allow NULL, because a row that an earlier release queued has no value for it.
 */
const COLUMNS = {
  id: (run) => run.id,
  account_id: (run) => run.accountId,
  key_id: (run) => run.keyId,
  agent_id: (run) => run.agentId,
  agent_version: (run) => run.agentVersion,
  prompt_id: (run) => run.promptId,
  prompt_version: (run) => versionOf(run.promptRef),
  prompt_ref: (run) => run.promptRef,
  label: (run) => run.label,
  sampling_unit: (run) => run.samplingUnit ?? null,
  session_id: (run) => run.sessionId,
  user_id: (run) => run.userId.toWellFormed(),
  model: (run) => clip(run.model),
  status: (run) => run.status,
  cache_outcome: (run) => run.cache?.outcome ?? null,
  cache_cause: (run) => run.cache?.cause ?? null,
  started_at: (run) => Math.round(run.startedAt),
  duration_ms: (run) => Math.max(0, Math.round(run.durationMs)),
  input_tokens: (run) => run.usage.inputTokens,
  cache_read_tokens: (run) => run.usage.cacheReadTokens,
  cache_write_5m_tokens: (run) => run.usage.cacheWrite5mTokens,
  cache_write_1h_tokens: (run) => run.usage.cacheWrite1hTokens,
  output_tokens: (run) => run.usage.outputTokens,
  // An unknown amount of money is null, and never zero.
  cost_nano: (run) => run.costNano,
  saved_nano: ({ costNano, uncachedCostNano }) =>
    costNano === null || uncachedCostNano === null ? null : uncachedCostNano - costNano,
  lost_nano: ({ cache }) => (typeof cache?.lostUsd === "number" ? Math.round(cache.lostUsd * 1e9) : null),
  reserved: (run) => (run.reserved ? 1 : null),
  attempts: (run) => run.attempts.length,
  trimmed_tokens: (run) => Math.round(run.trimmedTokens),
  grounding_ratio: (run) => run.groundingRatio,
  detail: detailOf,
  text: (run) => (run.keepText ? keptText(run.text) : null),
  has_content: (run) => (run.keepText && run.content ? 1 : null),
} satisfies Record<string, (run: LedgerEntry) => unknown>;

export const RUN_COLUMNS = Object.keys(COLUMNS);

/** A run as D1 returns it. A column that was given an object holds its JSON. */
export type RunRow = { [Name in keyof typeof COLUMNS]: AsStored<ReturnType<(typeof COLUMNS)[Name]>> };
type AsStored<Value> = Value extends object ? string : Value;

/** A run as the JSON of an object keyed by column name. It is queued in this form, so later releases must read it. */
export function toRow(run: LedgerEntry): string {
  return JSON.stringify(Object.fromEntries(Object.entries(COLUMNS).map(([name, read]) => [name, read(run)])));
}

/** The first release set no bound on a row, and left in KV those that were too large for D1. */
export function boundOldRow(row: string): string {
  const values: { detail: RunDetail } = parseJson(row);
  return JSON.stringify({ ...values, detail: { ...values.detail, ...boundedDetail(values.detail) } });
}

export type RunDetail = ReturnType<typeof detailOf>;

/** The fields that need no column of their own, because no query filters by them or adds them up. */
function detailOf(run: LedgerEntry) {
  return {
    errorCode: run.errorCode,
    errorMessage: run.errorMessage && clip(run.errorMessage),
    providerRequestId: run.providerRequestId && clip(run.providerRequestId),
    traceparent: run.traceparent,
    fallbackFrom: run.fallbackFrom && clip(run.fallbackFrom),
    attemptList: run.attempts.length > 1 ? run.attempts.slice(0, LISTED_ATTEMPTS).map(listed) : undefined,
    repairs: run.repairs,
    dropped: run.dropped,
    stopReason: run.stopReason && clip(run.stopReason),
    simulated: run.simulated,
    prefixSignature: run.prefixSignature,
    usageComplete: run.usageComplete,
    unreportedCostUsd: run.unreportedCostNano && toUsd(run.unreportedCostNano),
    firstTokenMs: run.firstTokenMs,
    pinned: run.pinned,
    messagesApi: run.messagesApi,
    traits: run.traits,
    laterTurn: run.prefixFrom && (run.prefixFrom.promptId === run.promptId ? "own" : "other"),
    ...boundedDetail(run),
    metadata: run.metadata,
  } as const;
}

function listed({ model, usage, usageComplete, costNano }: Attempt) {
  return { model: clip(model, MODEL_LENGTH), usage, usageComplete, costUsd: toUsd(costNano) };
}

function boundedDetail({
  cache,
  variables,
  outputFields,
}: Pick<LedgerEntry, "cache" | "variables" | "outputFields">) {
  return {
    cache: cache && boundedReport(cache),
    variables: boundedNames(variables.toSorted()),
    outputFields: boundedNames(outputFields),
  };
}

function boundedReport({ reason, block, variables, ...report }: CacheReport): CacheReport {
  return {
    ...report,
    reason: clip(reason),
    block: block && clip(block),
    variables: variables && boundedNames(variables),
  };
}

/** The names that fit, whole, and `MORE_NAMES` if any did not. */
export function boundedNames(names: string[]): string[] {
  let room = NAMES_LENGTH;
  const kept = names.filter((name) => {
    const length = `"",`.length + name.length;
    if (length > room) return false;
    room -= length;
    return true;
  });
  return kept.length < names.length ? [...kept, MORE_NAMES] : kept;
}

function clip(text: string, length = FIELD_LENGTH): string {
  return text.slice(0, length).toWellFormed();
}

function keptText({ input, output }: LedgerEntry["text"]): KeptText {
  return {
    input: input.slice(0, KEPT_TEXT_LENGTH).toWellFormed(),
    output: output.slice(0, KEPT_TEXT_LENGTH).toWellFormed(),
    truncated: Math.max(input.length, output.length) > KEPT_TEXT_LENGTH,
  };
}

function versionOf(promptRef: string | null): number | null {
  const digits = promptRef?.match(/@v(\d+)\+[0-9a-f]+$/)?.[1];
  return digits ? Number(digits) : null;
}
