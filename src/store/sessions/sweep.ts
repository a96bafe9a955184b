import { DAY_MS } from "../../core/lib/days.ts";
import { type BodyRef, inGroups, keyOf, readFromD1, readFromKv, type Stores } from "./bodies.ts";
import { NOW } from "./sql.ts";

/** A request may go on writing for 30 seconds after its commit, and a write takes 60 or more to spread. */
export const SETTLE_MS = 180_000;

// Together, 500 of the 1,000 KV operations that an invocation may make.
const READS_A_STEP = 50;
const WRITES_A_STEP = 100;
const PURGES_A_STEP = 350;
const BODIES_A_STEP = 5000;
/** Progress is saved after this many reads. */
const READS_A_BATCH = 10;
const EXPIRED_A_STEP = 100;
/**
 * When this many writes all fail, KV is down or out of the day's quota. Trying again each minute would use up
 * a free plan's reads, and D1's writes too, so the text waits in D1.
 */
const REFUSALS_TO_PAUSE = 5;
const PAUSE_MS = 1_800_000;

const LISTED = "IN (SELECT value FROM json_each(?1))";

async function expire(db: D1Database, retentionDays: number, now: number): Promise<boolean> {
  const idleSince = retentionDays > 0 ? now - retentionDays * DAY_MS : 0;
  const [expired] = await db.batch([
    db
      .prepare(
        `DELETE FROM sessions WHERE pk IN (
           SELECT pk FROM sessions WHERE touched < ? * 1000 AND lease_until <= ${NOW} ORDER BY touched LIMIT ?)
         RETURNING pk`,
      )
      .bind(idleSince, EXPIRED_A_STEP),
    db.prepare("DELETE FROM deleted_sessions WHERE deleted_at < ?").bind(now - 7 * DAY_MS),
  ]);
  return expired?.results.length === EXPIRED_A_STEP;
}

/** Drops from D1 the bodies that have had time to spread and read back whole. */
async function move(stores: Stores, now: number): Promise<boolean> {
  const { DB: db, KV: kv } = stores;
  const { results: due } = await db
    .prepare(
      `SELECT id, hash, bytes FROM bodies WHERE written_at <= ? ORDER BY written_at
       LIMIT iif(EXISTS (SELECT 1 FROM bodies WHERE written_at > ?), 0, ?)`,
    )
    .bind(now - SETTLE_MS, now + SETTLE_MS, BODIES_A_STEP)
    .all<BodyRef>();
  const groups = inGroups(due).slice(0, READS_A_STEP);
  const missing: BodyRef[] = [];
  // KV counts every key that is read, so reading stops once there is as much to write as one step can.
  const goesOn = (): boolean => groups.length > 0 && missing.length < WRITES_A_STEP;
  while (goesOn()) {
    const safe: string[] = [];
    for (let reads = 0; reads < READS_A_BATCH && goesOn(); reads++) {
      const group = groups.shift() ?? [];
      const found = await readFromKv(kv, group);
      safe.push(...found.keys());
      missing.push(...group.filter(({ id }) => !found.has(id)));
    }
    const ids = JSON.stringify(safe);
    await db.batch([
      db.prepare(`DELETE FROM body_parts WHERE body_id ${LISTED}`).bind(ids),
      db.prepare(`UPDATE bodies SET written_at = NULL WHERE id ${LISTED}`).bind(ids),
    ]);
  }
  const [first] = inGroups(missing.slice(0, WRITES_A_STEP));
  if (first) await writeMissing(stores, first, now);
  return due.length === BODIES_A_STEP || groups.length > 0 || missing.length > (first?.length ?? 0);
}

async function writeMissing({ DB: db, KV: kv }: Stores, refs: BodyRef[], now: number): Promise<void> {
  const ids = JSON.stringify(refs.map(({ id }) => id));
  const postpone = db.prepare(
    `UPDATE bodies SET written_at = ?2 WHERE id ${LISTED} AND written_at <= ?3 RETURNING id, hash, bytes`,
  );
  // First the wait starts again, so that an interrupted sweep never leaves a fresh write looking old,
  // and one that runs beside this does not write the same keys.
  const { results: taken } = await postpone.bind(ids, now, now - SETTLE_MS).all<BodyRef>();
  const texts = await readFromD1(db, taken);
  const writes = await Promise.allSettled([...texts].map(([id, json]) => kv.put(keyOf(id), json)));
  const isRefused = writes.length >= REFUSALS_TO_PAUSE && writes.every(({ status }) => status === "rejected");
  await db.batch([
    // A body that was deleted meanwhile may have been purged before this write landed.
    db
      .prepare(
        `INSERT OR REPLACE INTO tombstones (body_id, created_at)
         SELECT value, ${NOW} FROM json_each(?1) WHERE NOT EXISTS (SELECT 1 FROM bodies WHERE bodies.id = value)`,
      )
      .bind(ids),
    ...(isRefused ? [postpone.bind(ids, now + PAUSE_MS, now)] : []),
  ]);
  throwFirst(writes);
}

/** Deletes from KV what was deleted from D1, once no write of it can still be on its way. */
async function purge({ DB: db, KV: kv }: Stores, now: number): Promise<boolean> {
  const settled = now - SETTLE_MS;
  const { results } = await db
    .prepare("SELECT body_id AS id FROM tombstones WHERE created_at <= ? ORDER BY created_at LIMIT ?")
    .bind(settled, PURGES_A_STEP)
    .all<{ id: string }>();
  if (results.length === 0) return false;
  // The tombstone of a run's content is its whole key.
  const keys = results.map(({ id }) => (id.startsWith("runs/") ? id : keyOf(id)));
  const deletes = await Promise.allSettled(keys.map((key) => kv.delete(key)));
  const purged = results.filter((_, index) => deletes[index]?.status === "fulfilled").map(({ id }) => id);
  await db
    .prepare(`DELETE FROM tombstones WHERE body_id ${LISTED} AND created_at <= ?2`)
    .bind(JSON.stringify(purged), settled)
    .run();
  throwFirst(deletes);
  return results.length === PURGES_A_STEP;
}

function throwFirst(outcomes: PromiseSettledResult<unknown>[]): void {
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/** Chat's parts of the sweep: 12 D1 queries at most, between them. Each can be cut short or run twice. */
export const SESSION_SWEEP = {
  expireSessions: (stores: Stores, now: number, settings: { sessionRetentionDays: number }) =>
    expire(stores.DB, settings.sessionRetentionDays, now),
  moveTurns: move,
  purgeTurns: purge,
};
