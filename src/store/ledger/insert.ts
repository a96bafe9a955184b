import type { D1Database } from "@cloudflare/workers-types";
import { parseJson } from "../../core/lib/json-exact.ts";
import { logError } from "../../log.ts";
import { userSubject, WITHOUT_PROMPT, WITHOUT_USER } from "../erasure/erased-run.ts";
import { RUN_COLUMNS, type RunRow } from "./row.ts";

/** In UTF-16 units, of at most three bytes each, so that a batch stays under D1's limit of 2 MB for a value. */
export const BATCH_LENGTH = 600_000;

/** SQL for whether the run started before one of these was erased. */
function wasErased(subjects: string): string {
  return `EXISTS (SELECT 1 FROM erasures WHERE account_id = run ->> '$.account_id' AND subject IN (${subjects})
    AND erased_at >= run ->> '$.started_at')`;
}

function columnValue(column: string): string {
  const sent = `run ->> '$.${column}'`;
  const [withoutUser, withoutPrompt] = [WITHOUT_USER[column], WITHOUT_PROMPT[column]];
  const value = withoutUser ? `iif(user_erased, ${withoutUser(sent)}, ${sent})` : sent;
  return withoutPrompt ? `iif(prompt_erased, ${withoutPrompt(value)}, ${value})` : value;
}

// Each row is parsed once, into JSONB: picking 30 columns out of its text takes over twice the time.
// ON CONFLICT and not OR IGNORE, which would also drop a row that breaks a constraint, and say nothing.
const INSERT = `WITH batch AS MATERIALIZED (SELECT jsonb(value) AS run, ?2 ->> key AS user FROM json_each(?1)),
  checked AS MATERIALIZED (SELECT run, ${wasErased("user, run ->> '$.session_id'")} AS user_erased,
    ${wasErased("run ->> '$.prompt_id'")} AS prompt_erased FROM batch)
  INSERT INTO runs (${RUN_COLUMNS.join(", ")})
  SELECT ${RUN_COLUMNS.map(columnValue).join(", ")}
  FROM checked WHERE true ON CONFLICT (id) DO NOTHING`;

/**
 * One query, and the only way into `runs`. Rows that are already there are left alone, so it is always safe to
 * repeat. A row that was on its way while its user was erased goes in erased.
 */
export async function insertRows(db: D1Database, rows: string[]): Promise<void> {
  const users = rows.map((row) => {
    const { account_id: accountId, user_id: userId }: RunRow = parseJson(row);
    return userId ? userSubject(accountId, userId) : null;
  });
  await db
    .prepare(INSERT)
    .bind(`[${rows.join(",")}]`, JSON.stringify(await Promise.all(users)))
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
