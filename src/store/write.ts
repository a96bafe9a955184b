import { PreambleError } from "../core/errors.ts";
import type { JsonObject } from "../core/lib/json.ts";

/** D1 refuses a row over 2,000,000 bytes, although the local runtime does not. Metadata takes the rest. */
const MAX_STORED_BYTES = 1_800_000;

/** Whose records a request may touch. */
export interface Tenant {
  db: D1Database;
  accountId: string;
  keyId: string;
  /** Set when the caller acts for one user, by `X-BA-User-Id`. */
  userId: string | undefined;
  /** True if the caller may read every run of the account, and so learn which keys call and how often. */
  readsAllRuns?: boolean;
  /** Called after each write, with the account's new revision. */
  wrote(accountId: string, revision: number): void;
}

/** A condition in SQL that is checked inside the batch, where no other write can come between. */
export interface Guard {
  holds: string;
  values: unknown[];
  otherwise: PreambleError;
}

/** One entry of a D1 batch. */
export type BatchItem = D1PreparedStatement | Guard;

export interface Change {
  /** Such as `prompt.update`. */
  action: string;
  subjectId: string;
  details?: JsonObject;
}

/** For the details of a record's creation and deletion. Erasure finds a user's deleted records by it. */
export function ownerDetail(userId: string): JsonObject {
  return userId === "" ? {} : { owner: userId };
}

/** Runs one transaction. If a guard does not hold, it rolls back and throws that guard's error. */
export async function transact<Row = unknown>(db: D1Database, items: BatchItem[]): Promise<D1Result<Row>[]> {
  const statements = items.map((item, index) =>
    "holds" in item
      ? db.prepare(`INSERT INTO refusals SELECT ${index} WHERE NOT (${item.holds})`).bind(...item.values)
      : item,
  );
  try {
    return await db.batch<Row>(statements);
  } catch (error) {
    const refused = items[Number(/refused:(\d+)/.exec(String(error))?.[1])];
    throw refused && "holds" in refused ? refused.otherwise : error;
  }
}

/** A change to anything that isolates cache. Its audit entry and the new revision commit with it. */
export async function write<Row = unknown>(
  tenant: Tenant,
  change: Change,
  items: BatchItem[],
): Promise<D1Result<Row>[]> {
  const { db, accountId, keyId, userId = null } = tenant;
  const { action, subjectId, details = {} } = change;
  const results = await transact<Row & { revision: number }>(db, [
    ...items,
    db
      .prepare(
        `INSERT INTO audit (account_id, key_id, user_id, action, subject_id, details, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?)`,
      )
      .bind(accountId, keyId, userId, action, subjectId, JSON.stringify(details), Date.now()),
    db.prepare("UPDATE accounts SET revision = revision + 1 WHERE id = ? RETURNING revision").bind(accountId),
  ]);
  for (const { revision } of results.at(-1)?.results ?? []) tenant.wrote(accountId, revision);
  return results;
}

/** Refuses what would not fit one row. */
export function assertStorable(what: string, ...columns: string[]): void {
  const bytes = new Blob(columns).size;
  if (bytes <= MAX_STORED_BYTES) return;
  const message = `${what} takes ${bytes} bytes as JSON, and the limit is ${MAX_STORED_BYTES}. Shorten it.`;
  throw new PreambleError("invalid_request", message, { status: 413 });
}
