import type { Break } from "../../contract/breaks.ts";
import type { PromptCreate, PromptUpdate, VersionCreate } from "../../contract/prompts.ts";
import { PreambleError } from "../../core/errors.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import { PromptDefinition, type PromptLimits } from "../../core/prompts/definition.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { assertMayChange, notFound, userFor } from "../access.ts";
import { getAgent } from "../agents.ts";
import { breaksOfEdit } from "../breaks/prompt.ts";
import { createRecord } from "../create-record.ts";
import { changedFields, unchanged } from "../edits.ts";
import {
  type BatchItem,
  type Change,
  type Guard,
  ownerDetail,
  type Tenant,
  transact,
  write,
} from "../write.ts";
import { changeOf } from "./change.ts";
import { composePrompt } from "./compose.ts";
import { assertAboveFloor, claimName } from "./names.ts";
import { getPrompt, type PromptRow, selectPrompt, sourceOf, toVersion } from "./read.ts";

export type AccountLimits = PromptLimits & { prompts: number };

export interface Saved {
  row: PromptRow;
  prompt: Prompt;
  /** False when the same text was stored already. */
  isNew: boolean;
}

export type Edited = Saved & { breaks: Break[] };

interface EditOptions {
  limits: PromptLimits;
  catalog: Catalog;
  ifMatch?: string;
}

export function createPrompt(
  tenant: Tenant,
  input: PromptCreate,
  { limits, idempotencyKey }: { limits: AccountLimits; idempotencyKey?: string },
): Promise<Saved> {
  const { name, agentId, userId, metadata = {}, version: asked, copies, ...fields } = input;
  const { description = "", tags = [], note = "", ...definition } = fields;
  const owner = userFor(tenant, userId) ?? "";
  const compose = (version: number): Promise<Prompt> =>
    composePrompt(tenant, { name, owner, version, definition, copies }, limits);
  const columns = {
    name,
    user_id: owner,
    metadata: JSON.stringify(metadata),
    description,
    tags: JSON.stringify(tags),
  };

  async function create(id: string, once: Guard[]): Promise<Saved> {
    const { floor, guards } = await claimName(tenant, { id, owner }, name);
    const version = asked ?? floor + 1;
    const prompt = await compose(version);
    assertAboveFloor(name, version, floor);
    const link = await linkAgent(tenant, agentId);
    const details = { name, version, fingerprint: prompt.fingerprint, ...ownerDetail(owner) };
    return save(tenant, { action: "prompt.create", subjectId: id, details }, prompt, [
      ...once,
      ...guards,
      ...link.guards,
      roomForPrompt(tenant, limits, id),
      tenant.db
        .prepare(
          `INSERT INTO prompts (account_id, id, agent_id, version, name_floor, created_at, updated_at, ${Object.keys(columns)})
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8, ?9, ?10, ?11)`,
        )
        .bind(tenant.accountId, id, link.agentId, version, floor, Date.now(), ...Object.values(columns)),
      insertVersion(tenant, id, prompt, { note }),
    ]);
  }

  async function findSame(id: string): Promise<Saved | undefined> {
    const row = await selectPrompt(tenant, id).first<PromptRow>();
    if (!row) return undefined;
    const [prompt, link] = await Promise.all([compose(asked ?? row.version), linkAgent(tenant, agentId)]);
    const wanted = {
      ...row,
      ...columns,
      note,
      agent_id: link.agentId,
      hash: prompt.hash,
      version: prompt.version,
    };
    return changedFields({ ...row }, wanted).length === 0 ? { row, prompt, isNew: false } : undefined;
  }
  return createRecord(tenant, "prompt", idempotencyKey, { create, findSame });
}

/** An edit to the definition makes the next version. An edit that changes nothing writes nothing. */
export async function updatePrompt(
  tenant: Tenant,
  row: PromptRow,
  { dryRun, ...update }: PromptUpdate,
  { limits, catalog, ifMatch }: EditOptions,
): Promise<Edited> {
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
  const composed = await composePrompt(
    tenant,
    { name, owner, version: next, definition, before: row },
    limits,
  );
  // Renaming a prompt at v2 to a name that has had a v3 makes a v4, even if the text is the same.
  const isNew = composed.hash !== row.hash || row.version <= floor;
  const prompt = { ...composed, version: isNew ? next : row.version };
  const link =
    agentId === undefined ? { agentId: row.agent_id, guards: [] } : await linkAgent(tenant, agentId);

  const after: PromptRow = {
    ...withVersion(row, prompt, note === undefined && !isNew ? row.note : (note ?? "")),
    name,
    name_floor: floor,
    agent_id: link.agentId,
    metadata: metadata ? JSON.stringify(metadata) : row.metadata,
    description: description ?? "",
    tags: tags === undefined ? row.tags : JSON.stringify(tags ?? []),
  };
  const breaks = await breaksOfEdit(tenant, catalog, row, prompt, link.agentId);
  if (dryRun || changedFields({ ...row }, { ...after }).length === 0) {
    await transact(tenant.db, [notEdited, ...guards]);
    return { row: after, prompt, isNew, breaks };
  }
  const saved = await save(tenant, changeOf(row, after), prompt, [
    notEdited,
    ...guards,
    ...link.guards,
    isNew ? insertVersion(tenant, row.id, prompt, after) : setNote(tenant, row.id, row.version, after.note),
    tenant.db
      .prepare(
        `UPDATE prompts SET name = ?, name_floor = ?, agent_id = ?, metadata = ?, version = ?, edits = edits + 1, updated_at = ?,
           description = ?, tags = ?
         WHERE account_id = ? AND id = ?`,
      )
      .bind(
        name,
        floor,
        after.agent_id,
        after.metadata,
        after.version,
        Date.now(),
        after.description,
        after.tags,
        tenant.accountId,
        row.id,
      ),
  ]);
  return { ...saved, isNew, breaks };
}

/** Stores a whole definition under the given number, or the next. Repeating it changes nothing but its note. */
export async function addVersion(
  tenant: Tenant,
  row: PromptRow,
  { version: asked, copies, note, ...definition }: VersionCreate,
  { limits, catalog, ifMatch }: EditOptions,
): Promise<Edited> {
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
    if (note === undefined || note === stored.note) return { row: stored, prompt, isNew: false, breaks: [] };
    const same = { ...prompt, version: stored.version };
    const edits = [notEdited, setNote(tenant, row.id, same.version, note), raise(same.version)];
    return {
      ...(await save(tenant, changeOf(stored, { ...stored, note }), same, edits)),
      isNew: false,
      breaks: [],
    };
  }
  if (stored?.version === version) {
    const { ref, fingerprint } = toVersion(stored);
    const message = `"${ref}" is stored, and this text has the fingerprint ${prompt.fingerprint}. A version never changes: save it as v${next}.`;
    const details = { stored: fingerprint, given: prompt.fingerprint };
    throw new PreambleError("prompt_version_conflict", message, { param: "/version", details });
  }
  assertAboveFloor(row.name, version, row.number_floor);

  const breaks = await breaksOfEdit(tenant, catalog, row, prompt);
  const saved = await save(tenant, changeOf(row, withVersion(row, prompt, note ?? "")), prompt, [
    notEdited,
    insertVersion(tenant, row.id, prompt, { note }),
    raise(version),
  ]);
  return { ...saved, breaks };
}

export async function deletePrompt(tenant: Tenant, id: string): Promise<void> {
  const row = await getPrompt(tenant, id);
  assertMayChange(row, tenant);
  const details = { name: row.name, ...ownerDetail(row.user_id) };
  await write(tenant, { action: "prompt.delete", subjectId: id, details }, [
    tenant.db.prepare("DELETE FROM prompts WHERE account_id = ? AND id = ?").bind(tenant.accountId, id),
  ]);
}

/** The row as it is read once this version is stored. */
function withVersion(row: PromptRow, prompt: Prompt, note: string): PromptRow {
  const { version, hash } = prompt;
  if (version === row.version) return { ...row, note };
  const [variables = "", definition = "", included = ""] = jsonColumns(prompt);
  return { ...row, version, hash, variables, definition, included, note };
}

function jsonColumns({ variables, definition, included }: Prompt): string[] {
  return [variables, definition, included].map((value) => JSON.stringify(value));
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
  return db
    .prepare(
      `INSERT INTO prompt_versions (account_id, prompt_id, version, hash, variables, definition, included, created_at, note)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    )
    .bind(accountId, id, prompt.version, prompt.hash, ...jsonColumns(prompt), createdAt, note);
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
