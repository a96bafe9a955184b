import type { Page } from "../contract/common.ts";
import type { AgentSettings } from "../core/call.ts";
import { PreambleError } from "../core/errors.ts";
import { newId } from "../core/lib/ids.ts";
import { canonicalJson, type JsonObject } from "../core/lib/json.ts";
import { assertMayChange, userFor, visible } from "./access.ts";
import { unchanged } from "./edits.ts";
import { readPage } from "./page.ts";
import { assertStorable, type BatchItem, ownerDetail, type Tenant, write } from "./write.ts";

/** An agent with the settings of one version. */
export interface AgentRow {
  account_id: string;
  id: string;
  name: string;
  is_default: number;
  status: "active" | "disabled";
  user_id: string;
  metadata: string;
  version: number;
  settings: string;
  edits: number;
  created_at: number;
  updated_at: number;
}

export const AGENT_COLUMNS = `a.account_id, a.id, a.name, a.is_default, a.status, a.user_id, a.metadata, a.edits,
  a.created_at, a.updated_at, v.version, v.settings`;
export const AGENT_VERSIONS =
  "agents a JOIN agent_versions v ON v.account_id = a.account_id AND v.agent_id = a.id";

/** SQL for the id that a path names, which may be `default`. */
export function agentIdSql(account: string, agentId: string): string {
  return `iif(${agentId} = 'default', (SELECT id FROM agents WHERE account_id = ${account} AND is_default), ${agentId})`;
}

export async function getAgent(tenant: Tenant, id: string, version?: number): Promise<AgentRow> {
  const row = await tenant.db
    .prepare(
      `SELECT ${AGENT_COLUMNS} FROM ${AGENT_VERSIONS}
       WHERE a.account_id = ?1 AND a.id = ${agentIdSql("?1", "?2")} AND v.version = coalesce(?3, a.version)`,
    )
    .bind(tenant.accountId, id, version ?? null)
    .first<AgentRow>();
  return visible(row, tenant, describeAgent(id, version));
}

export function describeAgent(id: string, version: number | undefined): string {
  return version === undefined ? `Agent ${id}` : `Version ${version} of agent ${id}`;
}

export function listAgents(
  tenant: Tenant,
  query: { userId?: string; cursor?: string; limit: number },
): Promise<Page<AgentRow>> {
  const listing = {
    name: "agents",
    columns: AGENT_COLUMNS,
    from: `${AGENT_VERSIONS} AND v.version = a.version`,
    where: { "a.account_id = ?": tenant.accountId, "a.user_id = ?": userFor(tenant, query.userId) },
    position: "a.rowid",
    large: ["a.metadata", "v.settings"],
  };
  return readPage(tenant.db, listing, query, (row: AgentRow) => row);
}

function insertVersion({ db, accountId }: Tenant, id: string, version: number, settings: string): BatchItem {
  assertStorable("The agent", settings);
  return db
    .prepare(
      "INSERT INTO agent_versions (account_id, agent_id, version, settings, created_at) VALUES (?, ?, ?, ?, ?)",
    )
    .bind(accountId, id, version, settings, Date.now());
}

export function insertAgent(
  tenant: Tenant,
  agent: { id: string; name: string; isDefault: boolean; userId: string; metadata: JsonObject },
  settings: AgentSettings,
): BatchItem[] {
  return [
    tenant.db
      .prepare(
        `INSERT INTO agents (account_id, id, name, is_default, user_id, metadata, created_at, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)`,
      )
      .bind(
        tenant.accountId,
        agent.id,
        agent.name,
        agent.isDefault,
        agent.userId,
        JSON.stringify(agent.metadata),
        Date.now(),
      ),
    insertVersion(tenant, agent.id, 1, canonicalJson(settings)),
  ];
}

export async function createAgent(
  tenant: Tenant,
  { name, userId, metadata = {} }: { name: string; userId?: string; metadata?: JsonObject },
  settings: AgentSettings,
): Promise<AgentRow> {
  const agent = { id: newId("ag"), name, isDefault: false, userId: userFor(tenant, userId) ?? "", metadata };
  const change = {
    action: "agent.create",
    subjectId: agent.id,
    details: { name, ...ownerDetail(agent.userId) },
  };
  await write(tenant, change, insertAgent(tenant, agent, settings));
  return getAgent(tenant, agent.id);
}

export interface AgentChange {
  name?: string;
  metadata?: JsonObject;
  status?: AgentRow["status"];
  settings?: AgentSettings;
}

/** New settings make the next version. The same settings make none. */
export async function updateAgent(
  tenant: Tenant,
  agent: AgentRow,
  change: AgentChange,
  ifMatch?: string,
): Promise<AgentRow> {
  assertMayChange(agent, tenant);
  const { name = agent.name, status = agent.status } = change;
  const metadata = change.metadata ? JSON.stringify(change.metadata) : agent.metadata;
  const settings = change.settings ? canonicalJson(change.settings) : agent.settings;
  const version = settings === agent.settings ? agent.version : agent.version + 1;
  const now = Date.now();
  await write(tenant, { action: "agent.update", subjectId: agent.id, details: { name, status, version } }, [
    unchanged("agents", agent, ifMatch),
    ...(version === agent.version ? [] : [insertVersion(tenant, agent.id, version, settings)]),
    tenant.db
      .prepare(
        `UPDATE agents SET name = ?, status = ?, metadata = ?, version = ?, edits = edits + 1, updated_at = ?
         WHERE account_id = ? AND id = ?`,
      )
      .bind(name, status, metadata, version, now, tenant.accountId, agent.id),
  ]);
  return { ...agent, name, status, metadata, version, settings, edits: agent.edits + 1, updated_at: now };
}

/** Its versions and its prompts go with it, by their foreign keys. `first` runs in the same transaction. */
export async function deleteAgent(tenant: Tenant, agent: AgentRow, first: BatchItem[] = []): Promise<void> {
  assertMayChange(agent, tenant);
  if (agent.is_default) {
    throw new PreambleError("agent_protected", "The default agent cannot be deleted. Disable it instead.");
  }
  const details = { name: agent.name, ...ownerDetail(agent.user_id) };
  await write(tenant, { action: "agent.delete", subjectId: agent.id, details }, [
    ...first,
    tenant.db.prepare("DELETE FROM agents WHERE account_id = ? AND id = ?").bind(tenant.accountId, agent.id),
  ]);
}
