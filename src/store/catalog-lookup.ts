import { PreambleError } from "../core/errors.ts";
import { DEFAULT_ACCOUNT } from "./accounts.ts";
import { AGENT_COLUMNS, AGENT_VERSIONS, type AgentRow, agentIdSql } from "./agents.ts";
import { KEY_COLUMNS, type KeyRow } from "./keys.ts";
import { findPromptSql, type ResolvedRow, referenceValues, resolveSql } from "./prompts/resolve.ts";
import type { ReuseRow } from "./reuse.ts";

/** The agent and the prompt that a call names. */
export interface CatalogQuery {
  agentId: string;
  agentVersion?: number;
  promptRef?: string;
  /** The user that the call is for, whose own prompts it may name. */
  userId?: string;
}

export interface AccountRow {
  id: string;
  tag: string | null;
  revision: number;
  keep_text: number;
}

export interface LookedUp {
  account: AccountRow | undefined;
  key: KeyRow | undefined;
  agent: AgentRow | undefined;
  versions: ResolvedRow[];
  reuse: ReuseRow[];
}

// ?1 is the key's hash, or null for the admin key. Each statement finds the account for itself, so one batch is enough.
const ACCOUNT = `iif(?1 IS NULL, '${DEFAULT_ACCOUNT}', (SELECT account_id FROM keys WHERE hash = ?1 AND revoked_at IS NULL))`;
const REVISION = `(SELECT revision FROM accounts WHERE id = ${ACCOUNT})`;

const SELECT_ACCOUNT = `SELECT id, tag, revision, keep_text FROM accounts WHERE id = ${ACCOUNT}`;
const SELECT_KEY = `SELECT ${KEY_COLUMNS} FROM keys k WHERE hash = ?1`;
const SELECT_AGENT = `SELECT ${AGENT_COLUMNS} FROM ${AGENT_VERSIONS}
  WHERE ${REVISION} IS NOT ?4 AND a.account_id = ${ACCOUNT} AND a.id = ${agentIdSql(ACCOUNT, "?2")}
    AND v.version = coalesce(?3, a.version)`;
const SELECT_VERSIONS = resolveSql(`iif(${REVISION} IS ?7, NULL, ${ACCOUNT})`);
const SELECT_REUSE = `SELECT prompt_id, summary FROM reuse
  WHERE account_id = ${ACCOUNT} AND agent_id = ${agentIdSql(ACCOUNT, "?5")}
    AND prompt_id IN ('', (SELECT id FROM (${findPromptSql(ACCOUNT)})))`;

/**
 * Everything that a call needs, in one round trip and so from one moment. The agent and the prompt
 * can be large, and are left out if the account is still at `cachedRevision`.
 */
export async function lookUp(
  db: D1Database,
  keyHash: string | null,
  query: CatalogQuery | undefined,
  cachedRevision: number | null,
): Promise<LookedUp> {
  const statements = [db.prepare(SELECT_ACCOUNT).bind(keyHash), db.prepare(SELECT_KEY).bind(keyHash)];
  if (query) {
    const reference = referenceValues(query.promptRef, query.userId);
    statements.push(
      db.prepare(SELECT_AGENT).bind(keyHash, query.agentId, query.agentVersion ?? null, cachedRevision),
      db.prepare(SELECT_VERSIONS).bind(keyHash, ...reference, cachedRevision),
      db.prepare(SELECT_REUSE).bind(keyHash, ...reference.slice(0, 3), query.agentId),
    );
  }
  const results = await db.batch(statements).catch((cause: unknown) => {
    throw new PreambleError("service_unavailable", "Storage did not answer, and nothing ran. Try again.", {
      cause,
    });
  });
  const rows = <Row>(index: number): Row[] => (results[index]?.results ?? []) as Row[];
  return {
    account: rows<AccountRow>(0)[0],
    key: rows<KeyRow>(1)[0],
    agent: rows<AgentRow>(2)[0],
    versions: rows(3),
    reuse: rows(4),
  };
}
