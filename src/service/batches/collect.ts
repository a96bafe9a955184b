import type { MessageBatch } from "../../contract/batches.ts";
import { itemRunId } from "../../core/messages/batch.ts";
import { forwardToBatches, isGone, readResults } from "../../provider/forward-batch.ts";
import { batchToCheck, stopChecking } from "../../store/batches/checks.ts";
import { closeRecordedItems, type PendingItem, pendingItems } from "../../store/batches/items.ts";
import { BATCH_KEPT_MS, type BatchRow, saveLastSeen } from "../../store/batches/records.ts";
import { BATCH_LENGTH, insertRows } from "../../store/ledger/insert.ts";
import { toRow } from "../../store/ledger/row.ts";
import { enqueue } from "../../store/queue.ts";
import { askLimiter } from "../../store/spend/ask-limiter.ts";
import type { Bindings, Deployment } from "../isolate.ts";
import { providerOf } from "../messages.ts";
import { itemRun } from "./item-run.ts";

/** Of an invocation's 50 queries. */
const INSERTS_PER_STEP = 35;

/**
 * One step towards closing a batch: if it has ended, records a share of its requests, and queues the next step.
 * The last one settles the reservation. Steps may be repeated and may overlap.
 */
export async function collectBatch(
  env: Bindings,
  deployment: Deployment,
  id: string,
  now: number,
): Promise<void> {
  const { DB: db } = env;
  const row = await batchToCheck(db, id);
  if (!row) return;
  const pending = await pendingItems(db, row.seq);
  if (pending.size === 0) return close(env, deployment, id);

  const batch = await retrieve(deployment, row, now);
  if (batch) await saveLastSeen(db, row, batch);
  if (batch && batch.processing_status !== "ended") return;
  try {
    await insertSome(db, rowsOf(deployment, row, batch, pending, now));
  } finally {
    await closeRecordedItems(db, row.seq);
  }
  await enqueue(env, { type: "batch", id });
}

function ask(deployment: Deployment, row: BatchRow, suffix = "", method?: "DELETE"): Promise<Response> {
  const headers = new Headers(JSON.parse(row.headers));
  return forwardToBatches(providerOf({ deployment }), { path: `/${row.id}${suffix}`, headers, method });
}

/** Undefined once the results are past recovery. Until then a 404 can be the work of a wrong provider key. */
async function retrieve(
  deployment: Deployment,
  row: BatchRow,
  now: number,
): Promise<MessageBatch | undefined> {
  return now < row.created_at + BATCH_KEPT_MS ? (await ask(deployment, row)).json() : undefined;
}

async function* rowsOf(
  deployment: Deployment,
  row: BatchRow,
  batch: MessageBatch | undefined,
  pending: Map<string, PendingItem>,
  now: number,
): AsyncGenerator<string> {
  const ended = { row, deployment, endedAt: Date.parse(batch?.ended_at ?? "") || now };
  if (!batch) {
    for (const item of pending.values()) yield toRow(itemRun(ended, item));
    return;
  }
  const { apiKey } = providerOf({ deployment });
  for await (const result of readResults(await ask(deployment, row, "/results"), apiKey)) {
    const item = pending.get(await itemRunId(row.run_id, result.customId));
    if (!item) continue;
    yield toRow(itemRun(ended, item, result));
    pending.delete(item.runId);
    if (pending.size === 0) return;
  }
  throw new Error(`The results of ${row.id} broke off before their end.`);
}

/** Straight to D1: through the ledger's queue, one batch could use up a free plan's operations for the day. */
async function insertSome(db: D1Database, rows: AsyncIterable<string>): Promise<void> {
  const held: string[] = [];
  let [length, inserts] = [0, 0];
  for await (const row of rows) {
    if (held.length > 0 && length + row.length > BATCH_LENGTH) {
      await insertRows(db, held.splice(0));
      if (++inserts === INSERTS_PER_STEP) return;
      length = 0;
    }
    held.push(row);
    length += row.length;
  }
  await insertRows(db, held);
}

async function close(env: Bindings, deployment: Deployment, id: string): Promise<void> {
  // Read again, since another step may have added the last costs after this one began.
  const row = await batchToCheck(env.DB, id);
  if (!row) return;
  if (row.reserved)
    await askLimiter(env.SPEND_LIMITER, row.key_id, (limiter) => limiter.settle(row.run_id, row.spent_nano));
  if (row.deleted)
    await ask(deployment, row, "", "DELETE").catch((error) => isGone(error) || Promise.reject(error));
  if (!(await stopChecking(env.DB, row))) await close(env, deployment, id);
}
