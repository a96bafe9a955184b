import type { PromptCreate, PromptUpdate, VersionCreate } from "../../contract/prompts.ts";
import { PreambleError } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import { PromptDefinition, type PromptLimits } from "../../core/prompts/definition.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { assertMayChange, notFound, userFor } from "../access.ts";
import { getAgent } from "../agents.ts";
import { unchanged } from "../edits.ts";
import { type BatchItem, type Change, type Guard, ownerDetail, type Tenant, write } from "../write.ts";
import { composePrompt } from "./compose.ts";
import { assertAboveFloor, claimName } from "./names.ts";
import { getPrompt, type PromptRow, selectPrompt, sourceOf, toPrompt, toVersion } from "./read.ts";

export type AccountLimits = PromptLimits & { prompts: number };

export interface Saved {
  row: PromptRow;
  prompt: Prompt;
  /** False when the same text was stored already. */
  isNew: boolean;
}

export async function createPrompt(
  tenant: Tenant,
  input: PromptCreate,
  limits: AccountLimits,
): Promise<Saved> {
  const { name, agentId, userId, metadata = {}, version: asked, copies, ...fields } = input;
  const { description = "", tags = [], note, ...definition } = fields;
  const id = newId("prompt");
  const owner = userFor(tenant, userId) ?? "";
  const { floor, guards } = await claimName(tenant, { id, owner }, name);
  const version = asked ?? floor + 1;
  const prompt = await composePrompt(tenant, { name, owner, version, definition, copies }, limits);
  assertAboveFloor(name, version, floor);
  const link = await linkAgent(tenant, agentId);

  const details = { ...auditDetails(prompt), ...ownerDetail(owner) };
  return save(tenant, { action: "prompt.create", subjectId: id, details }, prompt, [
    ...guards,
    ...link.guards,
    roomForPrompt(tenant, limits, id),
    tenant.db
      .prepare(
        `INSERT INTO prompts (account_id, id, name, agent_id, user_id, metadata, version, name_floor, created_at, updated_at,
           description, tags)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, ?10, ?11)`,
      )
      .bind(
        tenant.accountId,
        id,
        name,
        link.agentId,
        owner,
        JSON.stringify(metadata),
        version,
        floor,
        Date.now(),
        description,
        JSON.stringify(tags),
      ),
    insertVersion(tenant, id, prompt, { note }),
  ]);
}

/** An edit to the definition makes the next version. An edit that changes nothing makes none. */
export async function updatePrompt(
  tenant: Tenant,
  row: PromptRow,
  update: PromptUpdate,
  { limits, ifMatch }: { limits: PromptLimits; ifMatch?: string },
): Promise<Saved> {
  assertMayChange(row, tenant);
  const notEdited = unchanged("prompts", row, ifMatch);
  const { name = row.name, agentId, metadata, description = row.description, tags, note, ...edits } = update;
  const fields = Object.entries({ ...sourceOf(row).definition, ...edits }).filter(
    ([, value]) => value !== null,
  );
  const definition = PromptDefinition.parse(Object.fromEntries(fields));
  const owner = row.user_id;
  const { floor, guards } =
    name === row.name
      ? { floor: row.name_floor, guards: [] }
      : await claimName(tenant, { id: row.id, owner }, name);
  const next = Math.max(row.version, name === row.name ? row.number_floor : floor) + 1;
  const prompt = await composePrompt(tenant, { name, owner, version: next, definition, before: row }, limits);
  // Renaming a prompt at v2 to a name that has had a v3 makes a v4, even if the text is the same.
  const isNew = prompt.hash !== row.hash || row.version <= floor;
  const link =
    agentId === undefined ? { agentId: row.agent_id, guards: [] } : await linkAgent(tenant, agentId);

  const version = isNew ? next : row.version;
  const stored = { ...prompt, version };
  const saved = await save(tenant, changeOf(row, stored), stored, [
    notEdited,
    ...guards,
    ...link.guards,
    ...(isNew ? [insertVersion(tenant, row.id, prompt)] : []),
    ...(note === undefined ? [] : [setNote(tenant, row.id, version, note ?? "")]),
    tenant.db
      .prepare(
        `UPDATE prompts SET name = ?, name_floor = ?, agent_id = ?, metadata = ?, version = ?, edits = edits + 1, updated_at = ?,
           description = ?, tags = ?
         WHERE account_id = ? AND id = ?`,
      )
      .bind(
        name,
        floor,
        link.agentId,
        metadata ? JSON.stringify(metadata) : row.metadata,
        version,
        Date.now(),
        description ?? "",
        tags === undefined ? row.tags : JSON.stringify(tags ?? []),
        tenant.accountId,
        row.id,
      ),
  ]);
  return { ...saved, isNew };
}

/** Stores a whole definition under the given number, or the next. Repeating it changes nothing but its note. */
export async function addVersion(
  tenant: Tenant,
  row: PromptRow,
  { version: asked, copies, note, ...definition }: VersionCreate,
  { limits, ifMatch }: { limits: PromptLimits; ifMatch?: string },
): Promise<Saved> {
  assertMayChange(row, tenant);
  const notEdited = unchanged("prompts", row, ifMatch);
  const next = Math.max(row.version, row.number_floor) + 1;
  const version = asked ?? next;
  const stored = asked === undefined ? row : await selectPrompt(tenant, row.id, asked).first<PromptRow>();
  const prompt = await composePrompt(
    tenant,
    { name: row.name, owner: row.user_id, version, definition, copies, before: stored ?? row },
    limits,
  );
  const raise = (to: number): D1PreparedStatement =>
    tenant.db
      .prepare(
        "UPDATE prompts SET version = max(version, ?), edits = edits + 1, updated_at = ? WHERE account_id = ? AND id = ?",
      )
      .bind(to, Date.now(), tenant.accountId, row.id);
  if (stored?.hash === prompt.hash) {
    if (note === undefined || note === stored.note) return { row: stored, prompt, isNew: false };
    const same = { ...prompt, version: stored.version };
    const edits = [notEdited, setNote(tenant, row.id, same.version, note), raise(same.version)];
    return { ...(await save(tenant, changeOf(row, same), same, edits)), isNew: false };
  }
  if (stored?.version === version) {
    const { ref, fingerprint } = toVersion(stored);
    const message = `"${ref}" is stored, and this text has the fingerprint ${prompt.fingerprint}. A version never changes: save it as v${next}.`;
    const details = { stored: fingerprint, given: prompt.fingerprint };
    throw new PreambleError("prompt_version_conflict", message, { param: "/version", details });
  }
  assertAboveFloor(row.name, version, row.number_floor);

  return save(tenant, changeOf(row, prompt), prompt, [
    notEdited,
    insertVersion(tenant, row.id, prompt, { note }),
    raise(version),
  ]);
}

export async function deletePrompt(tenant: Tenant, id: string): Promise<void> {
  const row = await getPrompt(tenant, id);
  assertMayChange(row, tenant);
  const details = { name: row.name, ...ownerDetail(row.user_id) };
  await write(tenant, { action: "prompt.delete", subjectId: id, details }, [
    tenant.db.prepare("DELETE FROM prompts WHERE account_id = ? AND id = ?").bind(tenant.accountId, id),
  ]);
}

function auditDetails({ name, version, fingerprint }: Prompt): Change["details"] {
  return { name, version, fingerprint };
}

/** With no production label, the newest version is the one that callers get, so saving it is a release. */
function changeOf(row: PromptRow, prompt: Prompt): Change {
  const live = prompt.version > row.version && !toPrompt(row).labels.some(({ name }) => name === PRODUCTION);
  return {
    action: "prompt.update",
    subjectId: row.id,
    details: { ...auditDetails(prompt), ...(live && { live }) },
  };
}

async function save(tenant: Tenant, change: Change, prompt: Prompt, items: BatchItem[]): Promise<Saved> {
  const id = change.subjectId;
  const results = await write<PromptRow>(tenant, change, [
    ...items,
    selectPrompt(tenant, id, prompt.version),
  ]);
  const row = results[items.length]?.results[0];
  if (!row) throw notFound(`Prompt ${id}`);
  return { row, prompt, isNew: true };
}

export function roomForPrompt({ accountId }: Tenant, { prompts }: AccountLimits, id: string): Guard {
  const message = `The account has its ${prompts} prompts. Delete one, or raise PREAMBLE_MAX_PROMPTS.`;
  return {
    holds: "(SELECT count(*) FROM prompts WHERE account_id = ? AND id <> ?) < ?",
    values: [accountId, id, prompts],
    otherwise: new PreambleError("prompt_limit_reached", message),
  };
}

export function insertVersion(
  { db, accountId }: Tenant,
  id: string,
  prompt: Prompt,
  { note = "", createdAt = Date.now() }: { note?: string; createdAt?: number } = {},
): D1PreparedStatement {
  const json = [prompt.variables, prompt.definition, prompt.included].map((value) => JSON.stringify(value));
  return db
    .prepare(
      `INSERT INTO prompt_versions (account_id, prompt_id, version, hash, variables, definition, included, created_at, note)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    )
    .bind(accountId, id, prompt.version, prompt.hash, ...json, createdAt, note);
}

function setNote({ db, accountId }: Tenant, id: string, version: number, note: string): D1PreparedStatement {
  return db
    .prepare("UPDATE prompt_versions SET note = ? WHERE account_id = ? AND prompt_id = ? AND version = ?")
    .bind(note, accountId, id, version);
}

async function linkAgent(
  tenant: Tenant,
  named: string | null | undefined,
): Promise<{ agentId: string | null; guards: Guard[] }> {
  if (!named) return { agentId: null, guards: [] };
  const { id } = await getAgent(tenant, named);
  const holds = "EXISTS (SELECT 1 FROM agents WHERE account_id = ? AND id = ?)";
  return {
    agentId: id,
    guards: [{ holds, values: [tenant.accountId, id], otherwise: notFound(`Agent ${id}`) }],
  };
}
