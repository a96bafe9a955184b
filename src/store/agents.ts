import type { Page } from "../contract/common.ts";
import type { AgentSettings } from "../core/call.ts";
import { PreambleError } from "../core/errors.ts";
import { canonicalJson, type JsonObject } from "../core/lib/json.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { assertMayChange, userFor, visible } from "./access.ts";
import { createRecord } from "./create-record.ts";
import { changedFields, unchanged } from "./edits.ts";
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

function findAgent(tenant: Tenant, id: string, version?: number): Promise<AgentRow | null> {
  return tenant.db
    .prepare(
      `SELECT ${AGENT_COLUMNS} FROM ${AGENT_VERSIONS}
       WHERE a.account_id = ?1 AND a.id = ${agentIdSql("?1", "?2")} AND v.version = coalesce(?3, a.version)`,
    )
    .bind(tenant.accountId, id, version ?? null)
    .first<AgentRow>();
}

export async function getAgent(tenant: Tenant, id: string, version?: number): Promise<AgentRow> {
  return visible(await findAgent(tenant, id, version), tenant, describeAgent(id, version));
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

export function createAgent(
  tenant: Tenant,
  { name, userId, metadata = {} }: { name: string; userId?: string; metadata?: JsonObject },
  settings: AgentSettings,
  idempotencyKey?: string,
): Promise<AgentRow> {
  const owner = userFor(tenant, userId) ?? "";
  return createRecord(tenant, "ag", idempotencyKey, {
    async create(id, guards) {
      const agent = { id, name, isDefault: false, userId: owner, metadata };
      const change = { action: "agent.create", subjectId: id, details: { name, ...ownerDetail(owner) } };
      await write(tenant, change, [...guards, ...insertAgent(tenant, agent, settings)]);
      return getAgent(tenant, id);
    },
    async findSame(id) {
      const row = await findAgent(tenant, id);
      return row?.user_id === owner && isSame(row, changed(row, { name, metadata, settings }))
        ? row
        : undefined;
    },
  });
}

export interface AgentChange {
  name?: string;
  metadata?: JsonObject;
  status?: AgentRow["status"];
  settings?: AgentSettings;
}

/** New settings make the next version. The same settings make none. */
function changed(agent: AgentRow, change: AgentChange): AgentRow {
  const { name = agent.name, status = agent.status } = change;
  const metadata = change.metadata ? JSON.stringify(change.metadata) : agent.metadata;
  const settings = change.settings ? canonicalJson(change.settings) : agent.settings;
  const version = settings === agent.settings ? agent.version : agent.version + 1;
  return { ...agent, name, status, metadata, settings, version };
}

function isSame(before: AgentRow, after: AgentRow): boolean {
  return changedFields({ ...before }, { ...after }).length === 0;
}

function auditDetails(before: AgentRow, after: AgentRow): JsonObject {
  const fieldsOf = ({ settings, metadata }: AgentRow): JsonObject => ({ ...parseJson(settings), metadata });
  const fields = changedFields(fieldsOf(before), fieldsOf(after));
  const { name, status, version } = after;
  const was = {
    ...(name !== before.name && { name: before.name }),
    ...(status !== before.status && { status: before.status }),
  };
  return {
    name,
    version,
    ...(was.status && { status }),
    ...(Object.keys(was).length > 0 && { was }),
    ...(fields.length > 0 && { fields }),
  };
}

/** A change that changes nothing writes nothing. */
export async function updateAgent(
  tenant: Tenant,
  agent: AgentRow,
  change: AgentChange,
  { ifMatch, dryRun }: { ifMatch?: string; dryRun?: boolean } = {},
): Promise<AgentRow> {
  assertMayChange(agent, tenant);
  const notEdited = unchanged("agents", agent, ifMatch);
  const after = changed(agent, change);
  if (dryRun || isSame(agent, after)) return after;
  const { name, status, metadata, settings, version } = after;
  const now = Date.now();
  await write(tenant, { action: "agent.update", subjectId: agent.id, details: auditDetails(agent, after) }, [
    notEdited,
    ...(version === agent.version ? [] : [insertVersion(tenant, agent.id, version, settings)]),
    tenant.db
      .prepare(
        `UPDATE agents SET name = ?, status = ?, metadata = ?, version = ?, edits = edits + 1, updated_at = ?
         WHERE account_id = ? AND id = ?`,
      )
      .bind(name, status, metadata, version, now, tenant.accountId, agent.id),
  ]);
  return { ...after, edits: agent.edits + 1, updated_at: now };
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
    auditLinkedPrompts(tenant, agent),
    tenant.db.prepare("DELETE FROM agents WHERE account_id = ? AND id = ?").bind(tenant.accountId, agent.id),
  ]);
}

/** In SQL, so that a prompt which is linked a moment before the delete has its entry too. */
function auditLinkedPrompts({ db, accountId, keyId, userId }: Tenant, agent: AgentRow): BatchItem {
  return db
    .prepare(
      `INSERT INTO audit (account_id, key_id, user_id, action, subject_id, details, created_at)
       SELECT account_id, ?3, ?4, 'prompt.delete', id,
         json_patch(json_object('name', name, 'reason', 'with its agent'), json_object('owner', nullif(user_id, ''))), ?5
       FROM prompts WHERE account_id = ?1 AND agent_id = ?2`,
    )
    .bind(accountId, agent.id, keyId, userId ?? null, Date.now());
}
