import { eraseBatches, eraseBatchPrompts } from "../batches/erase.ts";
import { LEASE_MS } from "../sessions/lease.ts";
import { type Tenant, write } from "../write.ts";
import { userSubject } from "./erased-run.ts";
import { eraseStep, isFinished } from "./steps.ts";

// In every statement here, ?1 is the account and ?2 the user.

const AGENTS = "SELECT id FROM agents WHERE account_id = ?1 AND user_id = ?2";
/** Those that they have, or have deleted, and any that go with their agents. */
const PROMPTS = `SELECT id FROM prompts WHERE account_id = ?1 AND (user_id = ?2 OR agent_id IN (${AGENTS}))
  UNION SELECT prompt_id FROM former_names WHERE account_id = ?1 AND user_id = ?2`;
const OF_THEIR_RECORDS = `account_id = ?1 AND (agent_id IN (${AGENTS}) OR prompt_id IN (${PROMPTS}))`;
/** A key's alarm stays, although it names the agent of the call that raised it. */
const ALARMS = `alarms WHERE ${OF_THEIR_RECORDS} AND key_id IS NULL`;

/** In this order, since each finds what to erase through the tables that later ones empty. */
const ERASE_RECORDS = [
  `UPDATE audit SET user_id = nullif(user_id, ?2), details = '{}'
   WHERE account_id = ?1 AND (user_id = ?2 OR subject_id IN (${AGENTS} UNION ${PROMPTS}))`,
  `DELETE FROM alarm_deliveries WHERE alarm_id IN (SELECT id FROM ${ALARMS})`,
  `DELETE FROM ${ALARMS}`,
  ...["alarm_watch", "reuse"].map((table) => `DELETE FROM ${table} WHERE ${OF_THEIR_RECORDS}`),
  `DELETE FROM prompt_callers WHERE account_id = ?1 AND prompt_id IN (${PROMPTS})`,
  `DELETE FROM idempotency_keys WHERE account_id = ?1 AND user_id = ?2 OR ${OF_THEIR_RECORDS}`,
  ...eraseBatches("account_id = ?1 AND user_id = ?2"),
  eraseBatchPrompts(PROMPTS),
  ...["agents", "prompts", "former_names", "deleted_sessions"].map(
    (table) => `DELETE FROM ${table} WHERE account_id = ?1 AND user_id = ?2`,
  ),
];

// Here ?3 is the time and ?4 the user's subject. A turn that holds a lease may start its run a moment from now.
const REMEMBER_RECORDS = `INSERT OR REPLACE INTO erasures (account_id, subject, erased_at)
  SELECT ?1, id, ?3 + ${LEASE_MS} FROM (${PROMPTS}
    UNION SELECT id FROM sessions WHERE account_id = ?1 AND user_id = ?2 AND lease IS NOT NULL
      AND agent_id IN (SELECT id FROM agents WHERE account_id = ?1))`;
const REMEMBER_USER = `INSERT OR REPLACE INTO erasures (account_id, subject, erased_at, user_id, prompt_ids)
  SELECT ?1, ?4, ?3, ?2, json_group_array(id) FROM (${PROMPTS}
    UNION SELECT value FROM json_each((SELECT prompt_ids FROM erasures WHERE account_id = ?1 AND subject = ?4)))`;

/**
 * Erases a user in one transaction, and returns true. Of one with very many sessions or runs it erases the
 * records and a first share of the rest, and returns false: the sweep then finishes.
 */
export async function eraseUser(tenant: Tenant, userId: string, now: number): Promise<boolean> {
  const { db, accountId } = tenant;
  const subject = await userSubject(accountId, userId);
  // The audit entry says that an erasure took place and by which key, but not whose.
  const results = await write<{ finished?: 1 }>(
    { ...tenant, userId: undefined },
    { action: "user.erase", subjectId: accountId },
    [
      db.prepare(REMEMBER_RECORDS).bind(accountId, userId, now),
      db.prepare(REMEMBER_USER).bind(accountId, userId, now, subject),
      ...ERASE_RECORDS.map((sql) => db.prepare(sql).bind(accountId, userId)),
      ...eraseStep(db, { accountId, subject }, now),
    ],
  );
  return isFinished(results);
}
