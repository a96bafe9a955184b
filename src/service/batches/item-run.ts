import { PreambleError } from "../../core/errors.ts";
import { priced } from "../../core/exchange/attempt.ts";
import { explainFailure } from "../../core/finish/explain.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { BATCH_PRICE_FACTOR } from "../../core/messages/batch.ts";
import { findModel } from "../../core/models/catalog.ts";
import type { Reply } from "../../core/provider.ts";
import { outcomeOf, type RunRecord } from "../../core/result/run-record.ts";
import type { ItemResult } from "../../provider/forward-batch.ts";
import type { PendingItem } from "../../store/batches/items.ts";
import type { BatchRow } from "../../store/batches/records.ts";
import type { LedgerEntry } from "../../store/ledger/entry.ts";
import type { Deployment } from "../isolate.ts";

export interface EndedBatch {
  row: BatchRow;
  endedAt: number;
  deployment: Deployment;
}

/** One request of a batch as the ledger is to have it. Without a result it is lost, and counts by its reservation. */
export function itemRun(
  { row, endedAt, deployment }: EndedBatch,
  item: PendingItem,
  result?: ItemResult,
): LedgerEntry {
  const { provider, settings } = deployment;
  const { reservedNano, ...facts } = item.facts;
  const model = findModel(facts.model, settings.catalog);
  const reply = result?.outcome instanceof PreambleError ? undefined : result?.outcome;
  const attempts = (reply ? [reply] : []).map(({ usage, billing }) => ({
    at: row.created_at,
    model: billing?.answeredBy ?? model.id,
    prefixes: [],
    markers: [],
    usageComplete: true,
    ...priced(usage, model, { billing, catalog: settings.catalog, priceFactor: BATCH_PRICE_FACTOR }),
  }));
  const spend = { id: item.runId, startedAt: row.created_at, attempts, model };
  const outcome = outcomeOf(spend, result ? errorCodeOf(result.outcome) : null, {
    provider,
    now: () => endedAt,
  });
  const isUnreadable =
    result?.outcome instanceof PreambleError && result.outcome.details?.batchResult === "unreadable";
  const isCostUnknown = !result || isUnreadable || (reply && outcome.costNano === null);
  const batch = { id: row.id, customId: result?.customId };

  return {
    ...facts,
    ...outcome,
    ...explainFailure(result?.outcome instanceof PreambleError ? result.outcome : undefined, undefined),
    ...(!result && { status: "lost", usageComplete: false }),
    ...(isUnreadable && { usageComplete: false }),
    unreportedCostNano: isCostUnknown ? reservedNano : undefined,
    id: item.runId,
    accountId: row.account_id,
    keyId: row.key_id,
    agentId: row.agent_id,
    agentVersion: row.agent_version,
    userId: row.user_id,
    sessionId: row.session_id,
    metadata: row.metadata === null ? {} : { ...parseJson(row.metadata), batch },
    reserved: Boolean(row.reserved),
    stopReason: reply?.stopReason ?? null,
    messagesApi: true,
    chat: false,
    cache: null,
    trimmedTokens: 0,
    groundingRatio: null,
    keepText: item.input !== null,
    text: { input: item.input ?? "", output: reply?.text ?? "" },
  };
}

function errorCodeOf(outcome: Reply | PreambleError): RunRecord["errorCode"] {
  if (!(outcome instanceof PreambleError)) return outcome.stopReason === "refusal" ? "output_refused" : null;
  return outcome.details?.batchResult === "canceled" ? "request_aborted" : outcome.code;
}
