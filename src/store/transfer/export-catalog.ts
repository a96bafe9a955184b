import type { CatalogRecord, RecordOf } from "../../contract/transfer.ts";
import { PART_LENGTH, PART_RECORDS } from "../../contract/transfer-file.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { AgentRow } from "../agents.ts";
import { type LabelRow, toLabel } from "../labels/read.ts";
import { toTimestamp } from "../page.ts";
import { detailsOf, type PromptRow } from "../prompts/read.ts";
import type { Tenant } from "../write.ts";

/**
 * Where a read stopped: the `seq` of a prompt or an agent's version, which is never reused, and the rowid of the
 * last version read. Versions go in the order made, since one can be saved under a lower number than the newest.
 */
export type VersionPosition = [seq: number, versionRow: number];

export type NamePosition = [name: string, userId: string];

export interface Records<Position> {
  records: CatalogRecord[];
  position: Position;
  hasMore: boolean;
}

/** Agents or prompts, joined to their versions. In the SQL, `p` is the parent and `v` is the version. */
interface VersionedTable {
  parent: "agent" | "prompt";
  /** The table whose `seq` sets the order, oldest first. */
  orderBy: "p" | "v";
  from: string;
  columns: string;
  bytes: string;
}

interface VersionColumns {
  place: number;
  version_row: number;
  version: number;
  version_created_at: number;
  is_first: number;
  is_last: number;
  candidates: number;
}

/** The next versions with their parents, up to `PART_RECORDS` rows or about `PART_LENGTH` bytes. */
async function readVersions<Row>(
  { db, accountId }: Tenant,
  { parent, orderBy, from, columns, bytes }: VersionedTable,
  after: VersionPosition,
  toRecords: (row: Row & VersionColumns) => CatalogRecord[],
): Promise<Records<VersionPosition>> {
  const isVersionAt = (end: "min" | "max"): string =>
    `v.rowid = (SELECT ${end}(rowid) FROM ${parent}_versions WHERE account_id = p.account_id AND ${parent}_id = p.id)`;
  const { results } = await db
    .prepare(
      `WITH candidates AS MATERIALIZED (
         SELECT ${orderBy}.seq AS place, p.rowid AS parent_row, v.rowid AS version_row,
           ${isVersionAt("min")} AS is_first, ${isVersionAt("max")} AS is_last, ${bytes} AS bytes
         FROM ${from} ON v.account_id = p.account_id AND v.${parent}_id = p.id
         WHERE ${orderBy}.account_id = ?1 AND ${orderBy}.seq >= ?2 AND v.rowid > iif(${orderBy}.seq = ?2, ?3, 0)
         ORDER BY ${orderBy}.seq, v.rowid LIMIT ${PART_RECORDS + 1}
       ), sized AS (SELECT *, sum(bytes) OVER (ORDER BY place, version_row) - bytes AS before FROM candidates)
       SELECT ${columns}, p.id, p.name, p.user_id, iif(is_first, p.metadata, '{}') AS metadata, p.created_at, p.updated_at,
         v.version, v.created_at AS version_created_at, place, version_row, is_first, is_last,
         (SELECT count(*) FROM candidates) AS candidates
       FROM sized CROSS JOIN ${parent}s p ON p.rowid = parent_row CROSS JOIN ${parent}_versions v ON v.rowid = version_row
       WHERE before < ${PART_LENGTH} ORDER BY place, version_row LIMIT ${PART_RECORDS}`,
    )
    .bind(accountId, ...after)
    .all<Row & VersionColumns>();
  const last = results.at(-1);
  return {
    records: results.flatMap(toRecords),
    // A prompt that was read to its end is not opened again, or its labels would be written twice.
    position: last ? [last.place, last.is_last ? Number.MAX_SAFE_INTEGER : last.version_row] : after,
    hasMore: (last?.candidates ?? 0) > results.length,
  };
}

function ownedBy(row: AgentRow | PromptRow) {
  return {
    userId: row.user_id,
    metadata: parseJson(row.metadata),
    createdAt: toTimestamp(row.created_at),
    updatedAt: toTimestamp(row.updated_at),
  };
}

/** In the order in which versions were made, so that a later call finds all that are new. */
export function exportAgents(tenant: Tenant, after: VersionPosition): Promise<Records<VersionPosition>> {
  const table: VersionedTable = {
    parent: "agent",
    orderBy: "v",
    from: "agent_versions v INDEXED BY agent_versions_by_age CROSS JOIN agents p",
    columns: "p.is_default, p.status, v.settings",
    bytes: "octet_length(v.settings) + octet_length(p.metadata)",
  };
  return readVersions<AgentRow>(tenant, table, after, (row) => {
    const { name, status, version } = row;
    const id = row.is_default ? "default" : row.id;
    const first = {
      version,
      settings: parseJson(row.settings),
      createdAt: toTimestamp(row.version_created_at),
    };
    return [
      row.is_first
        ? { type: "agent", id, name, status, ...ownedBy(row), first }
        : { type: "agentVersion", agentId: id, ...first },
    ];
  });
}

const LABELS = "labels l WHERE l.account_id = p.account_id AND l.prompt_id = p.id";
const hashOf = (version: string): string =>
  `(SELECT hash FROM prompt_versions WHERE account_id = l.account_id AND prompt_id = l.prompt_id AND version = ${version})`;

/** Labels are read with their prompt's last version, so they name no version that the export lacks. */
const PROMPTS: VersionedTable = {
  parent: "prompt",
  orderBy: "p",
  from: "prompts p INDEXED BY prompts_by_age CROSS JOIN prompt_versions v",
  columns: `p.name_floor, p.description, p.tags, v.note, v.hash, v.definition, v.included,
    (SELECT iif(is_default, 'default', id) FROM agents WHERE account_id = p.account_id AND id = p.agent_id) AS agent_id,
    (SELECT json_group_array(json_object('prompt_id', l.prompt_id, 'name', l.name, 'version', l.version,
       'canary_version', canary_version, 'canary_percent', canary_percent, 'ignore_variables', ignore_variables,
       'guard_due_at', guard_due_at, 'earlier', earlier, 'updated_at', l.updated_at,
       'hashes', json_array(${hashOf("l.version")}, ${hashOf("l.canary_version")}))) FROM ${LABELS} AND is_last) AS labels,
    (SELECT max(seq) FROM audit WHERE account_id = p.account_id AND subject_id IN (p.id, p.account_id)) AS last_change`,
  bytes: `octet_length(v.definition) + octet_length(v.included) + octet_length(p.metadata)
    + octet_length(v.note) + octet_length(p.description) + octet_length(p.tags)
    + (SELECT total(octet_length(ignore_variables) + octet_length(earlier) + 400) FROM ${LABELS} AND v.version = p.version)`,
};

/** `began` is the audit log's last entry when the export began. */
export function exportPrompts(
  tenant: Tenant,
  after: VersionPosition,
  began: number,
): Promise<Records<VersionPosition>> {
  return readVersions<PromptRow & { last_change: number }>(tenant, PROMPTS, after, (row) => {
    const changedDuringExport = row.last_change > began || undefined;
    const { id, name, version, hash, name_floor: nameFloor, agent_id: agentId } = row;
    const [definition, included] = [parseJson(row.definition), parseJson(row.included)];
    const first = {
      version,
      hash,
      definition,
      included,
      note: row.note || undefined,
      createdAt: toTimestamp(row.version_created_at),
    };
    const labels: (LabelRow & { hashes: (string | null)[] })[] = parseJson(row.labels);
    return [
      row.is_first
        ? {
            type: "prompt",
            id,
            name,
            ...detailsOf(row),
            nameFloor,
            agentId,
            ...ownedBy(row),
            changedDuringExport,
            first,
          }
        : { type: "promptVersion", promptId: id, ...first },
      ...labels.map((stored): CatalogRecord => {
        const { etag: _, ...label } = toLabel(stored);
        return { type: "label", ...label, hashes: stored.hashes.filter((each) => each !== null) };
      }),
    ];
  });
}

export async function exportFormerNames(
  { db, accountId }: Tenant,
  after: NamePosition,
): Promise<Records<NamePosition>> {
  const { results } = await db
    .prepare(
      `SELECT 'formerName' AS type, name, user_id AS userId, last_version AS lastVersion, prompt_id AS promptId,
         name_floor AS nameFloor
       FROM former_names WHERE account_id = ? AND (name, user_id) > (?, ?) ORDER BY name, user_id LIMIT ${PART_RECORDS}`,
    )
    .bind(accountId, ...after)
    .all<Required<RecordOf<"formerName">>>();
  const last = results.at(-1);
  return {
    records: results.map((record) => ({ ...record, userId: record.userId || undefined })),
    position: last ? [last.name, last.userId] : after,
    hasMore: results.length === PART_RECORDS,
  };
}
