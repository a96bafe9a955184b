/** The database's clock, in milliseconds. Isolates' clocks differ, so leases use only this one. */
export const NOW = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";

/** A session's key, for a statement whose first two values are the account's id and the session's. */
export const SESSION = "(SELECT pk FROM sessions WHERE account_id = ?1 AND id = ?2)";

/** Claims of this kind outlive their turn, so that a late retry does not bring back what was regenerated. */
export const KEY_CLAIM = "key:";

/** The JSON of a `BodyRef`. */
export function bodyRefSql(bodyId: string): string {
  return `(SELECT json_object('id', id, 'hash', hash, 'bytes', bytes) FROM bodies WHERE id = ${bodyId})`;
}

/** The next value of `touched` for one of an agent's sessions. */
export function touchedNow(accountId: string, agentId: string): string {
  return `max(${NOW} * 1000, (SELECT coalesce(max(o.touched), 0) + 1 FROM sessions o
    WHERE o.account_id = ${accountId} AND o.agent_id = ${agentId}))`;
}

export function rowsAt<Row>(results: D1Result[], index: number): Row[] {
  return (results.at(index)?.results ?? []) as Row[];
}
