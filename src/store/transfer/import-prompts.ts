import type { PromptVersion, RecordOf } from "../../contract/transfer.ts";
import { invalidField } from "../../core/errors.ts";
import { isPinned } from "../../core/prompts/copies.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { agentIdSql } from "../agents.ts";
import { putLabel, roomForLabel } from "../labels/read.ts";
import { compileStorable } from "../prompts/compose.ts";
import { type AccountLimits, insertVersion, roomForPrompt } from "../prompts/save.ts";
import type { BatchItem, Tenant } from "../write.ts";
import type { Plan } from "./plan.ts";

// In every statement, ?1 is the account and ?2 is the prompt's id.
const PROMPT = "prompts WHERE account_id = ?1 AND id = ?2";
const hashOf = (version: string): string =>
  `(SELECT hash FROM prompt_versions WHERE account_id = ?1 AND prompt_id = ?2 AND version = ${version})`;
const VERSION_VERDICT = `WHEN ${hashOf("?3")} IS NULL THEN 'created' WHEN ${hashOf("?3")} = ?4 THEN 'unchanged'
  ELSE 'is stored with other text, as v' || CAST(?3 AS INTEGER) || '+' || substr(${hashOf("?3")}, 1, 8)`;

async function compileAndVerify(name: string, record: PromptVersion, limits: AccountLimits): Promise<Prompt> {
  const { version, definition, included, hash } = record;
  const stray = definition.includes?.find(
    (ref) => !isPinned(ref) || !included.some((text) => text.ref === ref),
  );
  if (stray !== undefined)
    throw invalidField("/included", `The text of "${stray}" is missing. Export again.`);
  const prompt = await compileStorable({ name, version, definition, included }, limits);
  if (prompt.hash === hash) return prompt;
  throw invalidField(
    "/hash",
    "The text was changed after the export. Import the original, and then edit it.",
  );
}

function addVersion(
  tenant: Tenant,
  id: string,
  prompt: Prompt,
  { note, createdAt }: PromptVersion,
): BatchItem[] {
  return [
    insertVersion(tenant, id, prompt, { note, createdAt: Date.parse(createdAt) }),
    tenant.db
      .prepare(
        "UPDATE prompts SET version = max(version, ?3), edits = edits + 1 WHERE account_id = ?1 AND id = ?2",
      )
      .bind(tenant.accountId, id, prompt.version),
  ];
}

function importOf(id: string, { version, fingerprint }: Prompt): Plan["change"] {
  return { action: "prompt.import", subjectId: id, details: { version, fingerprint } };
}

export async function planPrompt(
  tenant: Tenant,
  record: RecordOf<"prompt">,
  limits: AccountLimits,
): Promise<Plan> {
  const { id, name, nameFloor, agentId, userId, first } = record;
  const prompt = await compileAndVerify(name, first, limits);
  const identity = [name, nameFloor, agentId, userId, JSON.stringify(record.metadata)];
  const changed = record.changedDuringExport ?? false;
  const details = [record.description ?? "", JSON.stringify(record.tags ?? [])];
  const values = [tenant.accountId, id, first.version, first.hash, ...identity, changed, ...details];
  const agent = agentIdSql("?1", "?7");
  const isHeld =
    "EXISTS (SELECT 1 FROM prompts WHERE account_id = ?1 AND name = ?5 AND user_id = ?8 AND id <> ?2)";
  // The file can also hold the prompt that this one replaced. That keeps the name, and this is named by its id.
  const storedName = `iif(?10 AND (${isHeld} OR EXISTS (SELECT 1 FROM ${PROMPT} AND name = ?2)), ?2, ?5)`;
  const room = roomForPrompt(tenant, changed ? { ...limits, prompts: 2 * limits.prompts } : limits, id);
  return {
    subject: `Prompt "${name}" (${id})`,
    verdict: `CASE
      WHEN EXISTS (SELECT 1 FROM ${PROMPT} AND (name, agent_id, user_id, metadata) IS NOT (${storedName}, ${agent}, ?8, ?9))
        THEN 'is stored with another name, agent, user or metadata'
      WHEN EXISTS (SELECT 1 FROM ${PROMPT} AND (description, tags) IS NOT (?11, ?12))
        THEN 'is stored with another description or other tags'
      WHEN NOT ?10 AND ${isHeld} THEN 'has the name of another prompt'
      WHEN NOT EXISTS (SELECT 1 FROM ${PROMPT}) AND (SELECT iif(prompt_id = ?2, name_floor, last_version)
          FROM former_names WHERE account_id = ?1 AND name = ${storedName} AND user_id = ?8) > ?6
        THEN 'has a name whose version numbers meant other text in this account'
      WHEN ?7 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM agents WHERE account_id = ?1 AND id = ${agent})
        THEN 'belongs to an agent that the account lacks'
      ${VERSION_VERDICT} END`,
    values,
    change: importOf(id, prompt),
    writes: [
      room,
      tenant.db
        .prepare(
          `INSERT INTO prompts (account_id, id, version, name, name_floor, agent_id, user_id, metadata,
             description, tags, created_at, updated_at)
           VALUES (?1, ?2, ?3, ${storedName}, ?6, ${agent}, ?8, ?9, ?11, ?12, ?13, ?14) ON CONFLICT (account_id, id) DO NOTHING`,
        )
        .bind(...values, Date.parse(record.createdAt), Date.parse(record.updatedAt)),
      ...addVersion(tenant, id, prompt, first),
    ],
  };
}

export async function planPromptVersion(
  tenant: Tenant,
  record: RecordOf<"promptVersion">,
  limits: AccountLimits,
): Promise<Plan> {
  const { promptId, version, hash } = record;
  // The name is no part of the hash, and this record has none.
  const prompt = await compileAndVerify("-", record, limits);
  return {
    subject: `Version ${version} (${prompt.fingerprint}) of prompt ${promptId}`,
    verdict: `CASE WHEN NOT EXISTS (SELECT 1 FROM ${PROMPT}) THEN 'has no prompt in the account' ${VERSION_VERDICT} END`,
    values: [tenant.accountId, promptId, version, hash],
    change: importOf(promptId, prompt),
    writes: addVersion(tenant, promptId, prompt, record),
  };
}

export function planLabel(tenant: Tenant, record: RecordOf<"label">): Plan {
  const { promptId, name, version, canary, hashes, ignoreVariables } = record;
  if (canary?.version === version) throw invalidField("/canary/version", "This is the label's main version.");
  const position = [
    version,
    canary?.version ?? null,
    canary?.percent ?? null,
    JSON.stringify(ignoreVariables),
  ];
  return {
    subject: `The label "${name}" of prompt ${promptId}`,
    verdict: `CASE WHEN ${hashOf("?4")} IS NOT ?8 OR (?5 IS NOT NULL AND ${hashOf("?5")} IS NOT ?9)
        THEN 'points at a version that the account lacks'
      ELSE coalesce((SELECT iif((version, canary_version, canary_percent, ignore_variables) IS (?4, ?5, ?6, ?7),
          'unchanged', 'is stored in another position, at v' || version)
        FROM labels WHERE account_id = ?1 AND prompt_id = ?2 AND name = ?3), 'created') END`,
    values: [tenant.accountId, promptId, name, ...position, hashes[0], hashes[1] ?? ""],
    change: {
      action: "label.import",
      subjectId: promptId,
      details: { label: name, from: null, to: { version, canary, ignoreVariables } },
    },
    writes: [roomForLabel(tenant, promptId), putLabel(tenant, record)],
  };
}

/** A name's last version only ever rises, so of two records the higher one wins and neither is a conflict. */
export function planFormerName({ db, accountId }: Tenant, record: RecordOf<"formerName">): Plan {
  const { name, userId = "", lastVersion, promptId, nameFloor } = record;
  const values = [accountId, name, lastVersion, promptId, userId];
  const insert = `INSERT OR REPLACE INTO former_names (account_id, name, last_version, prompt_id, user_id, name_floor)
    VALUES (?, ?, ?, ?, ?, ?)`;
  return {
    subject: `The former name "${name}" of prompt ${promptId}`,
    verdict: `iif(EXISTS (SELECT 1 FROM former_names WHERE account_id = ?1 AND name = ?2 AND last_version >= ?3
      AND (prompt_id = ?4 OR user_id = ?5)), 'unchanged', 'created')`,
    values,
    writes: [db.prepare(insert).bind(...values, nameFloor)],
  };
}
