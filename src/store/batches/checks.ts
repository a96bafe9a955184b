import { enqueue, type Queues } from "../queue.ts";
import { BATCH_KEPT_MS, type BatchRow } from "./records.ts";

/** Each check takes three queue operations, so they thin out: after a tenth of the batch's age, within these bounds. */
export const FIRST_CHECK_MS = 60_000;
const LONGEST_WAIT_MS = 15 * 60_000;
const CHECKS_PER_STEP = 20;

const TAKE_DUE = `UPDATE batches SET check_at = ?1 + max(${FIRST_CHECK_MS}, min(${LONGEST_WAIT_MS}, (?1 - created_at) / 10))
  WHERE seq IN (SELECT seq FROM batches WHERE check_at <= ?1 ORDER BY check_at LIMIT ${CHECKS_PER_STEP})
  RETURNING id`;

/** The sweep's part, in two queries: queues a job for each batch that is due, and forgets old ones. */
export async function checkBatches(env: Queues & { DB: D1Database }, now: number): Promise<boolean> {
  const { DB: db } = env;
  const [, due] = await db.batch<Pick<BatchRow, "id">>([
    db.prepare("DELETE FROM batches WHERE created_at < ? AND check_at IS NULL").bind(now - BATCH_KEPT_MS),
    db.prepare(TAKE_DUE).bind(now),
  ]);
  const batches = due?.results ?? [];
  await Promise.all(batches.map(({ id }) => enqueue(env, { type: "batch", id })));
  return batches.length === CHECKS_PER_STEP;
}

/** Null if nothing is left to do for it. */
export function batchToCheck(db: D1Database, id: string): Promise<BatchRow | null> {
  return db.prepare("SELECT * FROM batches WHERE id = ? AND check_at IS NOT NULL").bind(id).first<BatchRow>();
}

/** False if the batch has been marked as deleted since `row` was read, which leaves that to do. */
export async function stopChecking(db: D1Database, row: BatchRow): Promise<boolean> {
  const stopped = await db
    .prepare("UPDATE batches SET check_at = NULL WHERE id = ? AND deleted = ? RETURNING 1")
    .bind(row.id, row.deleted)
    .first();
  return stopped !== null;
}
