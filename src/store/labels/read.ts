import { type Label, MAX_LABELS } from "../../contract/labels.ts";
import { invalidField } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { notFound } from "../access.ts";
import { etagOf } from "../edits.ts";
import { toTimestamp } from "../page.ts";
import { getPrompt } from "../prompts/read.ts";
import type { Guard, Tenant } from "../write.ts";

export interface LabelRow {
  account_id: string;
  prompt_id: string;
  name: string;
  version: number;
  canary_version: number | null;
  canary_percent: number | null;
  canary_since: number | null;
  guard_due_at: number | null;
  ignore_variables: string;
  earlier: string;
  edits: number;
  updated_at: number;
}

export function toLabel(row: LabelRow): Label {
  const { canary_version: version, canary_percent: percent } = row;
  return {
    promptId: row.prompt_id,
    name: row.name,
    version: row.version,
    canary:
      version === null || percent === null
        ? null
        : { version, percent, ...(row.guard_due_at !== null && { guard: true }) },
    ignoreVariables: parseJson(row.ignore_variables),
    earlier: parseJson(row.earlier),
    etag: etagOf(row),
    updatedAt: toTimestamp(row.updated_at),
  };
}

/** Checks no access. Call `getPrompt` as well, which does. */
export function findLabel(tenant: Tenant, promptId: string, name: string): Promise<LabelRow | null> {
  return tenant.db
    .prepare("SELECT * FROM labels WHERE account_id = ? AND prompt_id = ? AND name = ?")
    .bind(tenant.accountId, promptId, name)
    .first<LabelRow>();
}

export async function getLabel(tenant: Tenant, promptId: string, name: string): Promise<Label> {
  const [prompt, row] = await Promise.all([getPrompt(tenant, promptId), findLabel(tenant, promptId, name)]);
  if (!row) throw notFound(`The label "${name}" of "${prompt.name}"`);
  return toLabel(row);
}

export async function listLabels(tenant: Tenant, promptId: string): Promise<Label[]> {
  await getPrompt(tenant, promptId);
  const { results } = await tenant.db
    .prepare("SELECT * FROM labels WHERE account_id = ? AND prompt_id = ? ORDER BY name")
    .bind(tenant.accountId, promptId)
    .all<LabelRow>();
  return results.map(toLabel);
}

/** A new share restarts the verdict: an outage under the old one would otherwise weigh more on one side. */
export function putLabel({ db, accountId }: Tenant, label: Omit<Label, "etag">): D1PreparedStatement {
  return db
    .prepare(
      `INSERT OR REPLACE INTO labels
         (account_id, prompt_id, name, version, canary_version, canary_percent, ignore_variables, earlier, updated_at, edits,
          guard_due_at, canary_since)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, (SELECT revision FROM accounts WHERE id = ?1), ?10,
         coalesce((SELECT coalesce(canary_since, updated_at) FROM labels
           WHERE (account_id, prompt_id, name, version, canary_version, canary_percent) = (?1, ?2, ?3, ?4, ?5, ?6)), ?9))
       RETURNING *`,
    )
    .bind(
      accountId,
      label.promptId,
      label.name,
      label.version,
      label.canary?.version ?? null,
      label.canary?.percent ?? null,
      JSON.stringify(label.ignoreVariables),
      JSON.stringify(label.earlier),
      Date.parse(label.updatedAt),
      label.canary?.guard ? 0 : null,
    );
}

export function roomForLabel({ accountId }: Tenant, promptId: string): Guard {
  return {
    holds: "(SELECT count(*) FROM labels WHERE account_id = ? AND prompt_id = ?) < ?",
    values: [accountId, promptId, MAX_LABELS],
    otherwise: invalidField("", `The prompt has its ${MAX_LABELS} labels. Remove one.`),
  };
}
