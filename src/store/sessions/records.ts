import type { Page } from "../../contract/common.ts";
import type { Session } from "../../contract/sessions.ts";
import { PreambleError } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { notFound, userFor } from "../access.ts";
import { agentIdSql } from "../agents.ts";
import { readPage, toTimestamp } from "../page.ts";
import { type Guard, type Tenant, transact } from "../write.ts";
import { sessionBusy } from "./open.ts";
import { NOW } from "./sql.ts";

export interface SessionRow {
  pk: number;
  account_id: string;
  id: string;
  agent_id: string;
  user_id: string;
  metadata: string;
  agent_version: number;
  prompt_id: string | null;
  message_count: number;
  preview: string | null;
  created_at: number;
  touched: number;
}

export interface SessionAddress {
  agentId: string;
  sessionId: string;
}

/** Unlike an agent or a prompt, a session of the whole account is hidden from a caller confined to one user. */
export const ADDRESSED = `account_id = ?1 AND id = ?2 AND agent_id = ${agentIdSql("?1", "?3")}
  AND user_id = coalesce(?4, user_id)`;

export function addressValues(tenant: Tenant, { agentId, sessionId }: SessionAddress): unknown[] {
  return [tenant.accountId, sessionId, agentId, tenant.userId ?? null];
}

export function toSession(row: SessionRow): Session {
  return {
    id: row.id,
    tenantId: row.account_id,
    agentId: row.agent_id,
    messageCount: row.message_count,
    lastMessagePreview: row.preview,
    userId: row.user_id,
    metadata: parseJson(row.metadata),
    createdAt: toTimestamp(row.created_at),
    updatedAt: toTimestamp(Math.floor(row.touched / 1000)),
  };
}

export async function getSession(
  tenant: Tenant,
  address: SessionAddress,
): Promise<SessionRow & { cut: number }> {
  const row = await tenant.db
    .prepare(
      `SELECT *, coalesce((SELECT cut FROM turns WHERE session = pk ORDER BY seq DESC LIMIT 1), 0) AS cut
       FROM sessions WHERE ${ADDRESSED}`,
    )
    .bind(...addressValues(tenant, address))
    .first<SessionRow & { cut: number }>();
  if (row) return row;
  throw notFound(`Session ${address.sessionId}`);
}

export function listSessions(
  tenant: Tenant,
  agentId: string,
  query: { userId?: string; cursor?: string; limit: number },
): Promise<Page<Session>> {
  const listing = {
    name: "sessions",
    columns: "*",
    from: "sessions",
    where: {
      "account_id = ?": tenant.accountId,
      "agent_id = ?": agentId,
      "user_id = ?": userFor(tenant, query.userId),
    },
    position: "touched",
    large: ["metadata"],
  };
  return readPage(tenant.db, listing, query, toSession);
}

/** Its turns and bodies go with it, by their foreign keys. */
export async function deleteSession(tenant: Tenant, address: SessionAddress): Promise<void> {
  const { db } = tenant;
  const values = addressValues(tenant, address);
  await transact(db, [
    {
      holds: `NOT EXISTS (SELECT 1 FROM sessions WHERE ${ADDRESSED} AND lease_until > ${NOW})`,
      values,
      otherwise: sessionBusy(),
    },
    db
      .prepare(
        `INSERT OR REPLACE INTO deleted_sessions (account_id, id, agent_id, user_id, deleted_at)
         SELECT account_id, id, agent_id, user_id, ${NOW} FROM sessions WHERE ${ADDRESSED}`,
      )
      .bind(...values),
    {
      holds: `EXISTS (SELECT 1 FROM deleted_sessions WHERE ${ADDRESSED})`,
      values,
      otherwise: notFound(`Session ${address.sessionId}`),
    },
    db.prepare(`DELETE FROM sessions WHERE ${ADDRESSED}`).bind(...values),
  ]);
}

export function noTurnRunning({ accountId }: Tenant, agentId: string): Guard {
  return {
    holds: `NOT EXISTS (SELECT 1 FROM sessions WHERE account_id = ? AND agent_id = ? AND lease_until > ${NOW})`,
    values: [accountId, agentId],
    otherwise: new PreambleError(
      "agent_busy",
      `Agent ${agentId} has a chat turn running. Wait for it to end.`,
    ),
  };
}
