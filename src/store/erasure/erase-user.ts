import { eraseBatches, eraseBatchPrompts } from "../batches/erase.ts";
import { LEASE_MS } from "../sessions/lease.ts";
import { type Tenant, write } from "../write.ts";
import { userSubject } from "./erased-run.ts";
import { eraseStep, isFinished } from "./steps.ts";

// In every statement here, ?1 is the account and ?2 the user.

/** The ids of all the agents or prompts that the audit log shows to have been theirs, deleted ones included. */
function audited(kind: "agent" | "prompt"): string {
  return `SELECT subject_id FROM audit WHERE account_id = ?1 AND action IN ('${kind}.create', '${kind}.delete')
    AND ?2 IN (user_id, details ->> 'owner')`;
}

const AGENTS = "SELECT id FROM agents WHERE account_id = ?1 AND user_id = ?2";
const PROMPTS = `SELECT value FROM erasures INDEXED BY erasures_unfinished, json_each(prompt_ids)
  WHERE account_id = ?1 AND user_id = ?2`;

/**
 * Opens the erasure, with the prompts that they have or had, any that go with their agents, and those of an erasure
 * that is still unfinished. ?3 is the time and ?4 the user's subject.
 */
const REMEMBER_USER = `INSERT OR REPLACE INTO erasures (account_id, subject, erased_at, user_id, prompt_ids)
  SELECT ?1, ?4, ?3, ?2, json_group_array(id) FROM (
    SELECT id FROM prompts WHERE account_id = ?1 AND (user_id = ?2 OR agent_id IN (${AGENTS}))
    UNION SELECT prompt_id FROM former_names WHERE account_id = ?1 AND user_id = ?2
    UNION ${audited("prompt")} UNION ${PROMPTS})`;

/** A turn that holds a lease, or an isolate that has cached a prompt, may start a run a moment after ?3. */
const REMEMBER_RECORDS = `INSERT OR REPLACE INTO erasures (account_id, subject, erased_at)
  SELECT ?1, value, ?3 + ${LEASE_MS} FROM (${PROMPTS}
    UNION SELECT id FROM sessions WHERE account_id = ?1 AND user_id = ?2 AND lease IS NOT NULL
      AND agent_id IN (SELECT id FROM agents WHERE account_id = ?1))`;

const OF_THEIR_RECORDS = `account_id = ?1 AND (agent_id IN (${AGENTS}) OR prompt_id IN (${PROMPTS}))`;
/** A key's alarm stays, although it names the agent of the call that raised it. */
const ALARMS = `alarms WHERE ${OF_THEIR_RECORDS} AND key_id IS NULL`;

/** In this order, since each finds what to erase through the tables that later ones empty. */
const ERASE_RECORDS = [
  `UPDATE audit SET user_id = nullif(user_id, ?2), details = '{}'
   WHERE account_id = ?1 AND (user_id = ?2 OR subject_id IN (${AGENTS} UNION ${audited("agent")} UNION ${PROMPTS}))`,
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
      db.prepare(REMEMBER_USER).bind(accountId, userId, now, subject),
      db.prepare(REMEMBER_RECORDS).bind(accountId, userId, now),
      ...ERASE_RECORDS.map((sql) => db.prepare(sql).bind(accountId, userId)),
      ...eraseStep(db, { accountId, subject }, now),
    ],
  );
  return isFinished(results);
}
