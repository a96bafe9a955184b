import { ERASED_UNIT } from "../erasure/erased-run.ts";

/**
 * SQL that erases the user of the batches that `which` picks. Each stays until its requests are in the ledger,
 * with no user, and is then deleted at the provider.
 */
export function eraseBatches(which: string): string[] {
  const theirs = `user_id != '' AND ${which}`;
  return [
    `UPDATE batch_items SET input = NULL, facts = json_set(facts, '$.samplingUnit', ${ERASED_UNIT})
     WHERE batch_seq IN (SELECT seq FROM batches WHERE ${theirs})`,
    `UPDATE batches SET user_id = '', session_id = NULL, metadata = NULL, deleted = 1, check_at = 0 WHERE ${theirs}`,
  ];
}

/** SQL that takes the names of these prompts out of the account's waiting requests. ?1 is the account. */
export function eraseBatchPrompts(promptIds: string, which = "check_at IS NOT NULL"): string {
  return `UPDATE batch_items SET facts = json_replace(facts, '$.promptRef', NULL)
    WHERE batch_seq IN (SELECT seq FROM batches WHERE account_id = ?1 AND ${which})
      AND facts ->> 'promptId' IN (${promptIds})`;
}
