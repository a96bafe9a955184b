import type { D1Database } from "@cloudflare/workers-types";
import { type PendingRow, RUN_COLUMNS } from "./row.ts";

/** In UTF-16 units, of at most three bytes each, so that a batch stays under D1's limit of 2 MB for a value. */
const BATCH_LENGTH = 600_000;

// Each row is parsed once, into JSONB: picking 30 columns out of its text takes over twice the time.
// ON CONFLICT and not OR IGNORE, which would also drop a row that breaks a constraint, and say nothing.
const INSERT = `WITH batch AS MATERIALIZED (SELECT jsonb(value) AS run FROM json_each(?))
  INSERT INTO runs (${RUN_COLUMNS.join(", ")})
  SELECT ${RUN_COLUMNS.map((column) => `run ->> '$.${column}'`).join(", ")}
  FROM batch WHERE true ON CONFLICT (id) DO NOTHING`;

/** One query. Rows that are already there are left alone, so it is always safe to repeat. */
export async function insertRows(db: D1Database, rows: PendingRow[]): Promise<void> {
  await db
    .prepare(INSERT)
    .bind(`[${rows.map((row) => row.json).join(",")}]`)
    .run();
}

/** As many items from the start as fit the limit. The first is always taken, even if it is too long alone. */
export function firstBatch<T>(items: Iterable<T>, lengthOf: (item: T) => number, limit = BATCH_LENGTH): T[] {
  const batch: T[] = [];
  let length = 0;
  for (const item of items) {
    length += lengthOf(item) + 1;
    if (length > limit && batch.length > 0) break;
    batch.push(item);
  }
  return batch;
}
