import type { LedgerEntry } from "../ledger/entry.ts";
import { firstBatch } from "../ledger/insert.ts";
import { MAX_PAGE_BYTES } from "../page.ts";

/** What is known of a run before its batch ends. */
export interface ItemFacts
  extends Pick<
    LedgerEntry,
    | "model"
    | "promptId"
    | "promptRef"
    | "label"
    | "pinned"
    | "samplingUnit"
    | "variables"
    | "outputFields"
    | "prefixSignature"
  > {
  /** Its share of the batch's reservation. */
  reservedNano?: number;
}

/** A request of a batch that is not yet in the ledger. */
export interface PendingItem {
  runId: string;
  facts: ItemFacts;
  input: string | null;
}

const INSERT = `INSERT INTO batch_items
  SELECT (SELECT seq FROM batches WHERE id = ?1), value ->> 'runId', value -> 'facts', value ->> 'input'
  FROM json_each(?2) WHERE true ON CONFLICT DO NOTHING`;

export function insertItems(db: D1Database, batchId: string, items: PendingItem[]): D1PreparedStatement[] {
  const statements: D1PreparedStatement[] = [];
  for (const rest = items.map((item) => JSON.stringify(item)); rest.length > 0; ) {
    const some = rest.splice(0, firstBatch(rest, (json) => json.length).length);
    statements.push(db.prepare(INSERT).bind(batchId, `[${some.join(",")}]`));
  }
  return statements;
}

/** As many as fit a page, by run id. Empty only when none is left. */
export async function pendingItems(db: D1Database, batchSeq: number): Promise<Map<string, PendingItem>> {
  const bytes = "octet_length(facts) + coalesce(octet_length(input), 0)";
  const { results } = await db
    .prepare(
      `SELECT run_id AS runId, facts, input FROM batch_items WHERE batch_seq = ?1 AND run_id <= (
         SELECT max(run_id) FROM (
           SELECT run_id, sum(${bytes}) OVER (ORDER BY run_id) - (${bytes}) AS before
           FROM batch_items WHERE batch_seq = ?1)
         WHERE before < ${MAX_PAGE_BYTES})`,
    )
    .bind(batchSeq)
    .all<Omit<PendingItem, "facts"> & { facts: string }>();
  return new Map(results.map((row) => [row.runId, { ...row, facts: JSON.parse(row.facts) }]));
}

/** Adds the cost of each item that has reached the ledger to its batch, and forgets the item. Safe to repeat. */
export async function closeRecordedItems(db: D1Database, batchSeq: number): Promise<void> {
  const statements = [
    `UPDATE batches SET spent_nano = spent_nano + (
       SELECT coalesce(sum(coalesce(cost_nano, 0) + unreported_nano), 0)
       FROM batch_items CROSS JOIN runs ON runs.id = batch_items.run_id WHERE batch_seq = ?1)
     WHERE seq = ?1`,
    "DELETE FROM batch_items WHERE batch_seq = ?1 AND EXISTS (SELECT 1 FROM runs WHERE id = batch_items.run_id)",
  ];
  await db.batch(statements.map((sql) => db.prepare(sql).bind(batchSeq)));
}
