import { SUMMED } from "../ledger/totals.ts";

// In every statement here, ?1 is the account.

const KEY = [
  "account_id",
  "grain",
  "subject",
  "day",
  "agent_id",
  "agent_version",
  "prompt_id",
  "prompt_version",
  "model",
  "user_id",
  "session_id",
  "cache_cause",
  "cache_release",
];

const OF_THE_ACCOUNT = "account_id = ?1 AND grain = 'account' AND subject = ''";

/** Adds the chosen rows to, or with `-` takes them from, the rows whose keys differ from theirs as given. */
function addTo(differences: Record<string, string>, where: string, sign: "+" | "-" = "+"): string {
  const copied = [...KEY, "prompt_ref", "first_at", "last_at"];
  return `INSERT INTO usage_daily (${copied}, ${SUMMED})
    SELECT ${copied.map((column) => differences[column] ?? column)}, ${SUMMED.map((column) => sign + column)}
    FROM usage_daily WHERE ${where}
    ON CONFLICT DO UPDATE SET first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at),
      ${SUMMED.map((column) => `${column} = ${column} + excluded.${column}`)}`;
}

/** The user's share of the account's totals moves to the calls that have no user, so every view still adds up. */
export function eraseUserTotals(userSql: string): string[] {
  const theirs = `rowid IN (SELECT rowid FROM usage_daily INDEXED BY usage_by_subject
    WHERE account_id = ?1 AND grain = 'user' AND subject = ${userSql})`;
  const account = { grain: "'account'", subject: "''" };
  return [
    addTo({ ...account, user_id: "'*'" }, theirs, "-"),
    addTo({ ...account, user_id: "''", session_id: "''" }, theirs),
    `DELETE FROM usage_daily WHERE ${OF_THE_ACCOUNT} AND runs = 0 AND day IN (SELECT day FROM usage_daily WHERE ${theirs})`,
    `DELETE FROM usage_daily WHERE ${theirs}`,
  ];
}

/**
 * Takes the names of prompts out of the totals, given SQL for a JSON list of their ids. The account's rows lead to
 * those of other users and sessions that ran them. The user's own are left to be deleted.
 */
export function erasePromptNames(idsSql: string, userSql: string): string[] {
  const theirs = `rowid IN (
    WITH named AS (SELECT rowid AS id, day, agent_id, prompt_id FROM usage_daily INDEXED BY usage_by_subject
      WHERE ${idsSql} != '[]' AND ${OF_THE_ACCOUNT} AND prompt_id IN (SELECT value FROM json_each(${idsSql})))
    SELECT id FROM named
    UNION ALL
    SELECT u.rowid FROM (SELECT DISTINCT day, agent_id, prompt_id FROM named)
      CROSS JOIN usage_daily AS u INDEXED BY usage_by_weight USING (day, agent_id, prompt_id)
    WHERE account_id = ?1 AND grain != 'account' AND grain IN ('user', 'session') AND user_id != ${userSql})`;
  return [
    addTo({ cache_release: "''" }, `${theirs} AND cache_release != ''`),
    `DELETE FROM usage_daily WHERE ${theirs} AND cache_release != ''`,
    `UPDATE usage_daily SET prompt_ref = NULL WHERE ${theirs} AND prompt_ref IS NOT NULL`,
  ];
}
