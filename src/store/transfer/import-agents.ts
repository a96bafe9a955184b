import type { AgentVersion, RecordOf } from "../../contract/transfer.ts";
import { canonicalJson } from "../../core/lib/json.ts";
import type { PromptLimits } from "../../core/prompts/definition.ts";
import { checkEncodable, checkLength } from "../../core/prompts/validate.ts";
import { agentIdSql } from "../agents.ts";
import { assertStorable, type Tenant } from "../write.ts";
import type { Plan } from "./plan.ts";

// In every statement, ?1 is the account and ?2 is the agent's id or `default`.
const ID = agentIdSql("?1", "?2");
const AGENT = `agents WHERE account_id = ?1 AND id = ${ID}`;
const INTO_VERSIONS = "INTO agent_versions (account_id, agent_id, version, settings, created_at)";
const SETTINGS = `(SELECT settings FROM agent_versions WHERE account_id = ?1 AND agent_id = ${ID} AND version = ?3)`;

function settingsOf({ settings }: AgentVersion, limits: PromptLimits): string {
  checkEncodable(settings, ["settings"]);
  checkLength("instructions", settings.instructions?.length ?? 0, limits.systemLength, "Raise the limit.");
  const json = canonicalJson(settings);
  assertStorable("The agent", json);
  return json;
}

/**
 * Every account starts with a default agent. If nobody has edited it, the import replaces it. If someone has, it
 * is compared like any other, except for its first version, which is the built-in one.
 */
export function planAgent({ db, accountId }: Tenant, record: RecordOf<"agent">, limits: PromptLimits): Plan {
  const { id, name, status, first } = record;
  const version = [accountId, id, first.version, settingsOf(first, limits)];
  const identity = [name, status, id === "default" ? "" : record.userId, JSON.stringify(record.metadata)];
  const isSame = "(name, status, user_id, metadata) = (?5, ?6, ?7, ?8)";
  return {
    subject: `Agent ${id}`,
    verdict: `coalesce((SELECT CASE
        WHEN ?2 = 'default' AND edits = 1 AND NOT (${isSame} AND ${SETTINGS} = ?4 AND updated_at = ?9) THEN 'created'
        WHEN ${isSame} AND (?2 = 'default' OR ${SETTINGS} = ?4) THEN 'unchanged'
        ELSE 'is stored with another name, status, user, metadata or first version' END FROM ${AGENT}), 'created')`,
    values: [...version, ...identity, Date.parse(record.updatedAt)],
    change: { action: "agent.import", subjectId: id, details: { version: first.version } },
    writes: [
      db
        .prepare(
          `INSERT INTO agents (account_id, id, version, name, status, user_id, metadata, created_at, updated_at)
           VALUES (?1, ${ID}, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
           ON CONFLICT (account_id, id) DO UPDATE SET version = ?3, name = ?4, status = ?5, metadata = ?7,
             created_at = ?8, updated_at = ?9, edits = edits + 1`,
        )
        .bind(
          accountId,
          id,
          first.version,
          ...identity,
          Date.parse(record.createdAt),
          Date.parse(record.updatedAt),
        ),
      db
        .prepare(`INSERT OR REPLACE ${INTO_VERSIONS} VALUES (?1, ${ID}, ?3, ?4, ?5)`)
        .bind(...version, Date.parse(first.createdAt)),
    ],
  };
}

export function planAgentVersion(
  { db, accountId }: Tenant,
  record: RecordOf<"agentVersion">,
  limits: PromptLimits,
): Plan {
  const { agentId, version } = record;
  const values = [accountId, agentId, version, settingsOf(record, limits)];
  return {
    subject: `Version ${version} of agent ${agentId}`,
    change: { action: "agent.import", subjectId: agentId, details: { version } },
    verdict: `CASE WHEN NOT EXISTS (SELECT 1 FROM ${AGENT}) THEN 'has no agent in the account'
      WHEN ${SETTINGS} IS NULL THEN 'created' WHEN ${SETTINGS} = ?4 THEN 'unchanged'
      ELSE 'is stored with other settings' END`,
    values,
    writes: [
      db
        .prepare(`INSERT ${INTO_VERSIONS} VALUES (?1, ${ID}, ?3, ?4, ?5)`)
        .bind(...values, Date.parse(record.createdAt)),
      db
        .prepare(
          `UPDATE agents SET version = max(version, ?3), edits = edits + 1 WHERE account_id = ?1 AND id = ${ID}`,
        )
        .bind(accountId, agentId, version),
    ],
  };
}
