import { DAY_MS } from "../core/lib/days.ts";
import { LEASE_MS } from "./sessions/lease.ts";
import { NOW } from "./sessions/sql.ts";

/** A run's bid for an `Idempotency-Key`. */
export interface KeyClaim {
  accountId: string;
  userId: string;
  keyHash: string;
  digest: string;
  runId: string;
  agentId: string;
  promptId: string | null;
}

/** The run that has a key. */
export interface KeyHolder extends Pick<KeyClaim, "runId" | "digest"> {
  answered: number;
}

/** Whole characters, of at most four bytes each, within D1's 2 MB for a row. */
const PART = /.{1,400000}/gsu;
const EXPIRED_PER_STEP = 2000;

// ?1 is the account, ?2 the user and ?3 the key's hash.
const KEY = "account_id = ?1 AND user_id = ?2 AND key_hash = ?3";
const HOLDER = `SELECT run_id AS runId, digest, answered FROM idempotency_keys WHERE ${KEY}`;

/** Takes the key if it is free, and returns whichever run has it now. */
export async function claimKey(db: D1Database, claim: KeyClaim): Promise<KeyHolder | undefined> {
  const { accountId, userId, keyHash, digest, runId, agentId, promptId } = claim;
  const key = [accountId, userId, keyHash];
  const results = await db.batch<KeyHolder>([
    db.prepare(`DELETE FROM idempotency_keys WHERE ${KEY} AND expires_at <= ${NOW}`).bind(...key),
    db
      .prepare(
        `INSERT INTO idempotency_keys (account_id, user_id, key_hash, digest, run_id, agent_id, prompt_id, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ${NOW} + ${LEASE_MS}) ON CONFLICT DO NOTHING`,
      )
      .bind(...key, digest, runId, agentId, promptId),
    db.prepare(HOLDER).bind(...key),
  ]);
  return results.at(-1)?.results[0];
}

/** Null if the key is free. */
export function holderOf(
  db: D1Database,
  { accountId, userId, keyHash }: KeyClaim,
): Promise<KeyHolder | null> {
  return db.prepare(`${HOLDER} AND expires_at > ${NOW}`).bind(accountId, userId, keyHash).first<KeyHolder>();
}

export async function renewKey(db: D1Database, runId: string): Promise<void> {
  await db
    .prepare(
      `UPDATE idempotency_keys SET expires_at = ${NOW} + ${LEASE_MS} WHERE run_id = ? AND NOT answered`,
    )
    .bind(runId)
    .run();
}

export async function releaseKey(db: D1Database, runId: string): Promise<void> {
  await db.prepare("DELETE FROM idempotency_keys WHERE run_id = ?").bind(runId).run();
}

/** Keeps nothing if the run no longer has its key, as when its user has been erased. Safe to repeat. */
export async function keepAnswer(db: D1Database, runId: string, json: string): Promise<void> {
  const insert =
    "INSERT OR REPLACE INTO kept_answers SELECT seq, ?2, ?3 FROM idempotency_keys WHERE run_id = ?1";
  await db.batch([
    ...Array.from(json.matchAll(PART), ([text], part) => db.prepare(insert).bind(runId, part, text)),
    db
      .prepare(`UPDATE idempotency_keys SET answered = 1, expires_at = ${NOW} + ${DAY_MS} WHERE run_id = ?`)
      .bind(runId),
  ]);
}

/** Empty if the answer has gone in the meantime. */
export async function keptAnswer(db: D1Database, runId: string): Promise<string> {
  const { results } = await db
    .prepare(
      "SELECT json FROM idempotency_keys JOIN kept_answers ON key_seq = seq WHERE run_id = ? ORDER BY part",
    )
    .bind(runId)
    .all<{ json: string }>();
  return results.map(({ json }) => json).join("");
}

/** The sweep's part, in one query. */
export async function expireAnswers({ DB: db }: { DB: D1Database }): Promise<boolean> {
  const { results } = await db
    .prepare(
      `DELETE FROM idempotency_keys
       WHERE seq IN (SELECT seq FROM idempotency_keys WHERE expires_at <= ${NOW} LIMIT ${EXPIRED_PER_STEP}) RETURNING 1`,
    )
    .all();
  return results.length === EXPIRED_PER_STEP;
}
