import type { z } from "zod";
import type { Page } from "../../contract/common.ts";
import type { Prompt, PromptsQuery, PromptVersion } from "../../contract/prompts.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { PromptDefinition } from "../../core/prompts/definition.ts";
import { FINGERPRINT_LENGTH } from "../../core/prompts/fingerprint.ts";
import type { PromptSource } from "../../core/prompts/prompt.ts";
import { formatReference, PRODUCTION } from "../../core/prompts/reference.ts";
import { userFor, visible } from "../access.ts";
import { getAgent } from "../agents.ts";
import { etagOf } from "../edits.ts";
import { readPage, toTimestamp } from "../page.ts";
import type { Tenant } from "../write.ts";

/** One version, with the fields of its prompt that a run needs. */
export interface VersionRow {
  id: string;
  name: string;
  user_id: string;
  version: number;
  hash: string;
  variables: string;
  definition: string;
  included: string;
  note: string;
  version_created_at: number;
}

export interface PromptRow extends VersionRow {
  description: string;
  tags: string;
  account_id: string;
  agent_id: string | null;
  metadata: string;
  name_floor: number;
  /** A new version must be above this. It can exceed `name_floor` if the prompt has had this name before. */
  number_floor: number;
  edits: number;
  labels: string;
  created_at: number;
  updated_at: number;
}

export const VERSION_COLUMNS = `p.id, p.name, p.user_id, v.version, v.hash, v.variables, v.definition, v.included,
  v.note, v.created_at AS version_created_at`;
const PROMPT_COLUMNS = `${VERSION_COLUMNS}, p.description, p.tags, p.account_id, p.agent_id, p.metadata, p.name_floor, p.edits, p.created_at, p.updated_at,
  max(p.name_floor, coalesce((SELECT last_version FROM former_names f
    WHERE f.account_id = p.account_id AND f.name = p.name AND f.user_id = p.user_id), 0)) AS number_floor,
  (SELECT json_group_array(json_patch(json_object('name', l.name, 'version', l.version), json_object('canary',
     iif(l.canary_version, json_object('version', l.canary_version, 'percent', l.canary_percent), NULL)))) FROM labels l
   WHERE l.account_id = p.account_id AND l.prompt_id = p.id) AS labels`;
const VERSIONS = "prompts p JOIN prompt_versions v ON v.account_id = p.account_id AND v.prompt_id = p.id";
const LARGE = ["v.definition", "v.included"];

export function sourceOf({ name, version, definition, included }: VersionRow): Required<PromptSource> {
  return { name, version, definition: parseJson(definition), included: parseJson(included) };
}

export function toVersion(row: VersionRow): PromptVersion {
  const { name, version, hash } = row;
  const fingerprint = hash.slice(0, FINGERPRINT_LENGTH);
  const definition: PromptDefinition = parseJson(row.definition);
  return {
    promptId: row.id,
    name,
    version,
    fingerprint,
    ref: formatReference({ name, version, fingerprint }),
    variables: parseJson(row.variables),
    note: row.note || undefined,
    hash,
    definition,
    included: parseJson(row.included),
    createdAt: toTimestamp(row.version_created_at),
  };
}

/** What is empty is left out. */
export function detailsOf({ description, tags }: PromptRow): Pick<Prompt, "description" | "tags"> {
  return { description: description || undefined, tags: tags === "[]" ? undefined : parseJson(tags) };
}

export function toPrompt(row: PromptRow): Prompt {
  const { definition, version, fingerprint, ref, variables, note } = toVersion(row);
  return {
    id: row.id,
    tenantId: row.account_id,
    agentId: row.agent_id,
    name: row.name,
    ...detailsOf(row),
    ...definition,
    template: definition.template ?? null,
    syntax: definition.syntax ?? "simple",
    variables,
    version,
    fingerprint,
    ref,
    note,
    nameFloor: row.name_floor,
    labels: parseJson(row.labels),
    userId: row.user_id,
    metadata: parseJson(row.metadata),
    etag: etagOf(row),
    createdAt: toTimestamp(row.created_at),
    updatedAt: toTimestamp(row.updated_at),
  };
}

/** With no production label, the newest version is the one that callers get, so saving it is a release. */
export function goesLive(row: PromptRow, version: number): boolean {
  const labels: Prompt["labels"] = parseJson(row.labels);
  return version > row.version && !labels.some(({ name }) => name === PRODUCTION);
}

/** The prompt with the given version, by default its newest. */
export function selectPrompt({ db, accountId }: Tenant, id: string, version?: number): D1PreparedStatement {
  return db
    .prepare(
      `SELECT ${PROMPT_COLUMNS} FROM ${VERSIONS} WHERE p.account_id = ? AND p.id = ? AND v.version = coalesce(?, p.version)`,
    )
    .bind(accountId, id, version ?? null);
}

export async function getPrompt(tenant: Tenant, id: string, version?: number): Promise<PromptRow> {
  const row = await selectPrompt(tenant, id, version).first<PromptRow>();
  return visible(row, tenant, version === undefined ? `Prompt ${id}` : `Version ${version} of prompt ${id}`);
}

export async function listPrompts(
  tenant: Tenant,
  query: z.output<typeof PromptsQuery>,
): Promise<Page<Prompt>> {
  const where = {
    "p.account_id = ?": tenant.accountId,
    "p.user_id = ?": userFor(tenant, query.userId),
    "p.agent_id = ?": query.agentId === "default" ? (await getAgent(tenant, "default")).id : query.agentId,
    "p.name = ?": query.name,
    "EXISTS (SELECT 1 FROM json_each(p.tags) WHERE value = ?)": query.tag,
  };
  const from = `${VERSIONS} AND v.version = p.version`;
  const large = [...LARGE, "p.metadata"];
  return readPage(
    tenant.db,
    { name: "prompts", columns: PROMPT_COLUMNS, from, where, position: "p.rowid", large },
    query,
    toPrompt,
  );
}

export async function listVersions(
  tenant: Tenant,
  id: string,
  query: { cursor?: string; limit: number },
): Promise<Page<PromptVersion>> {
  await getPrompt(tenant, id);
  const where = { "p.account_id = ?": tenant.accountId, "p.id = ?": id };
  const listing = {
    name: "versions",
    columns: VERSION_COLUMNS,
    from: VERSIONS,
    where,
    position: "v.version",
    large: LARGE,
  };
  return readPage(tenant.db, listing, query, toVersion);
}
