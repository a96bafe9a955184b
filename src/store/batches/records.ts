import type { BatchQuery, MessageBatch } from "../../contract/batches.ts";
import { DAY_MS } from "../../core/lib/days.ts";
import { notFound } from "../access.ts";
import { userSubject } from "../erasure/erased-run.ts";
import type { Tenant } from "../write.ts";
import { eraseBatches, eraseBatchPrompts } from "./erase.ts";
import { insertItems, type PendingItem } from "./items.ts";

/** As long as the provider keeps a batch's results. */
export const BATCH_KEPT_MS = 29 * DAY_MS;

export interface BatchRow {
  seq: number;
  id: string;
  account_id: string;
  key_id: string;
  agent_id: string;
  agent_version: number;
  user_id: string;
  session_id: string | null;
  metadata: string | null;
  run_id: string;
  reserved: number;
  spent_nano: number;
  headers: string;
  last_seen: string;
  deleted: number;
  created_at: number;
  check_at: number | null;
}

export type NewBatchRow = Omit<BatchRow, "seq" | "spent_nano" | "deleted">;

// ?1 is the account, and ?2 the user that the caller is confined to, if any.
const THEIRS = "account_id = ?1 AND (?2 IS NULL OR user_id = ?2)";

/** One transaction, which is safe to repeat. A batch whose user was erased while it was being sent goes in erased. */
export async function insertBatch(db: D1Database, row: NewBatchRow, items: PendingItem[]): Promise<void> {
  const columns = Object.keys(row);
  const wasErased = `id = ?1 AND EXISTS (
    SELECT 1 FROM erasures WHERE account_id = batches.account_id AND subject = ?2 AND erased_at >= batches.created_at)`;
  const subject = await userSubject(row.account_id, row.user_id);
  await db.batch([
    db
      .prepare(
        `INSERT INTO batches (${columns.join(", ")}) VALUES (${columns.map(() => "?").join(", ")})
         ON CONFLICT (id) DO NOTHING`,
      )
      .bind(...Object.values(row)),
    ...insertItems(db, row.id, items),
    ...eraseBatches(wasErased).map((sql) => db.prepare(sql).bind(row.id, subject)),
    db
      .prepare(eraseBatchPrompts("SELECT subject FROM erasures WHERE account_id = ?1", "id = ?2"))
      .bind(row.account_id, row.id),
  ]);
}

export async function findBatch({ db, accountId, userId }: Tenant, id: string): Promise<BatchRow> {
  const row = await db
    .prepare(`SELECT * FROM batches WHERE ${THEIRS} AND id = ?3 AND NOT deleted`)
    .bind(accountId, userId ?? null, id)
    .first<BatchRow>();
  if (!row) throw notFound(`The batch ${id}`);
  return row;
}

/** Newest first, as the provider last described each. */
export async function listBatches(
  tenant: Tenant,
  { limit, after_id: after, before_id: before }: BatchQuery,
): Promise<{ batches: MessageBatch[]; hasMore: boolean }> {
  const { db, accountId, userId } = tenant;
  const seqOf = (id: string): string => `(SELECT seq FROM batches WHERE ${THEIRS} AND id = ${id})`;
  // A deleted batch still marks its place, since a caller may delete each one as it pages.
  const { results } = await db
    .prepare(
      `SELECT last_seen FROM batches WHERE ${THEIRS} AND NOT deleted
         AND seq < coalesce(${seqOf("?3")}, ${Number.MAX_SAFE_INTEGER}) AND seq > coalesce(${seqOf("?4")}, 0)
       ORDER BY seq ${before ? "ASC" : "DESC"} LIMIT ?5`,
    )
    .bind(accountId, userId ?? null, after ?? null, before ?? null, limit + 1)
    .all<Pick<BatchRow, "last_seen">>();
  const batches = results.slice(0, limit).map((row): MessageBatch => JSON.parse(row.last_seen));
  return { batches: before ? batches.reverse() : batches, hasMore: results.length > limit };
}

/** Returns true for the one caller who first sees that the batch has ended. */
export async function saveLastSeen(db: D1Database, row: BatchRow, batch: MessageBatch): Promise<boolean> {
  const json = JSON.stringify(batch);
  if (json === row.last_seen) return false;
  const saved = await db
    .prepare(
      "UPDATE batches SET last_seen = ? WHERE id = ? AND last_seen ->> 'processing_status' != 'ended' RETURNING 1",
    )
    .bind(json, row.id)
    .first();
  return saved !== null && batch.processing_status === "ended";
}

export async function markDeleted(db: D1Database, id: string, checkAt: number): Promise<void> {
  await db.prepare("UPDATE batches SET deleted = 1, check_at = ? WHERE id = ?").bind(checkAt, id).run();
}
