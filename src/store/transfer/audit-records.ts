import { agentIdSql } from "../agents.ts";
import type { BatchItem, Change, Tenant } from "../write.ts";

const SUBJECT = "value ->> 'subjectId'";

/**
 * Gives each imported record an entry in its prompt's or agent's own audit trail, which could otherwise end with a
 * delete. It runs after the writes, since the record of a version or a label does not have the name.
 */
export function auditRecords({ db, accountId, keyId, userId }: Tenant, changes: Change[]): BatchItem {
  return db
    .prepare(
      `INSERT INTO audit (account_id, key_id, user_id, action, subject_id, details, created_at)
       SELECT ?1, ?2, ?3, value ->> 'action', coalesce(p.id, a.id),
         json_set(value -> 'details', '$.name', coalesce(p.name, a.name)), ?4
       FROM json_each(?5) AS change
         LEFT JOIN prompts p ON p.account_id = ?1 AND p.id = ${SUBJECT}
         LEFT JOIN agents a ON a.account_id = ?1 AND a.id = ${agentIdSql("?1", SUBJECT)}
       ORDER BY change.key`,
    )
    .bind(accountId, keyId, userId ?? null, Date.now(), JSON.stringify(changes));
}
