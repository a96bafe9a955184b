import type { D1Database } from "@cloudflare/workers-types";
import { logError } from "../../log.ts";
import { RUN_COLUMNS } from "./row.ts";

/** In UTF-16 units, of at most three bytes each, so that a batch stays under D1's limit of 2 MB for a value. */
const BATCH_LENGTH = 600_000;

// Each row is parsed once, into JSONB: picking 30 columns out of its text takes over twice the time.
// ON CONFLICT and not OR IGNORE, which would also drop a row that breaks a constraint, and say nothing.
const INSERT = `WITH batch AS MATERIALIZED (SELECT jsonb(value) AS run FROM json_each(?))
  INSERT INTO runs (${RUN_COLUMNS.join(", ")})
  SELECT ${RUN_COLUMNS.map((column) => `run ->> '$.${column}'`).join(", ")}
  FROM batch WHERE true ON CONFLICT (id) DO NOTHING`;

/** One query. Rows that are already there are left alone, so it is always safe to repeat. */
export async function insertRows(db: D1Database, rows: string[]): Promise<void> {
  await db
    .prepare(INSERT)
    .bind(`[${rows.join(",")}]`)
    .run();
}

/**
 * Writes as many rows as it can in this many queries, and returns the rest. A batch that D1 refuses is halved until
 * the rows at fault stand alone, so they hold back no others.
 */
export async function insertApart(db: D1Database, rows: string[], queries: number): Promise<Set<string>> {
  const unwritten = new Set(rows);
  let queriesLeft = queries;
  async function tryInsert(batch: string[]): Promise<boolean> {
    if (queriesLeft-- <= 0) return false;
    try {
      await insertRows(db, batch);
      for (const row of batch) unwritten.delete(row);
      return true;
    } catch (error) {
      logError("ledger_write_failed", error, { rows: batch.length });
      return false;
    }
  }

  const refused: string[][] = [];
  for (const rest = [...unwritten]; rest.length > 0; ) {
    const batch = rest.splice(0, firstBatch(rest, (row) => row.length).length);
    if (await tryInsert(batch)) continue;
    // If an empty batch fails too, the fault is D1's and not a row's.
    if (refused.length === 0 && !(await tryInsert([]))) return unwritten;
    refused.push(batch);
  }
  for (const batch of refused) {
    if (batch.length === 1) continue;
    const middle = Math.ceil(batch.length / 2);
    for (const half of [batch.slice(0, middle), batch.slice(middle)]) {
      if (!(await tryInsert(half))) refused.push(half);
    }
  }
  return unwritten;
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
