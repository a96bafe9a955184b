import { PreambleError } from "../../core/errors.ts";
import { isPinned } from "../../core/prompts/copies.ts";
import { formatReference, parseReference } from "../../core/prompts/reference.ts";
import { visible } from "../access.ts";
import type { Tenant } from "../write.ts";
import { VERSION_COLUMNS, type VersionRow } from "./read.ts";

/** A version that a reference names. A label with a canary gives two, the main one first. */
export interface ResolvedRow extends VersionRow {
  /** 1 if the whole reference is the prompt's id or name, so that any `@` in it is part of the name. */
  exact: number;
  label: string | null;
  canary_percent: number | null;
  ignore_variables: string | null;
}

/** ?2 to ?5 of the SQL below: the whole reference, then its name, version and label. ?1 finds the account. */
export function referenceValues(ref: string | undefined): unknown[] {
  const { name, version, label } = parseReference(ref ?? "");
  return [ref ?? null, name || null, version ?? null, label ?? null];
}

/** Finds the prompt. A match on the whole reference beats one on the part before `@`, and an id beats a name. */
export function findPromptSql(account: string): string {
  return `SELECT id, name, user_id, account_id, version, name_floor, ?2 IN (id, name) AS exact FROM prompts
    WHERE account_id = ${account} AND (id IN (?2, ?3) OR name IN (?2, ?3))
    ORDER BY exact DESC, id IN (?2, ?3) DESC LIMIT 1`;
}

/** A bare id or name means the `production` label where one is set, else the newest version. */
export function resolveSql(account: string): string {
  return `SELECT ${VERSION_COLUMNS}, p.exact, l.name AS label, l.canary_percent, l.ignore_variables
    FROM (${findPromptSql(account)}) p
    LEFT JOIN labels l ON l.account_id = p.account_id AND l.prompt_id = p.id AND l.name = iif(p.exact, 'production', ?5)
    JOIN prompt_versions v ON v.account_id = p.account_id AND v.prompt_id = p.id
      AND v.version IN (coalesce(l.version, iif(p.exact, p.version, ?4)), l.canary_version)
    WHERE (p.exact OR ?4 IS NULL OR p.id = ?3 OR ?4 > p.name_floor)
    ORDER BY v.version IS l.canary_version`;
}

/** Returns the main version. Throws if the viewer may not see it, or the reference has another fingerprint. */
export function checkResolved<Row extends ResolvedRow>(
  ref: string,
  [first]: Row[],
  viewer: Pick<Tenant, "userId">,
): Row {
  const row = visible(first, viewer, `Prompt "${ref}"`);
  const { fingerprint } = parseReference(ref);
  if (row.exact || !fingerprint || row.hash.startsWith(fingerprint)) return row;
  const actual = formatReference({
    ...row,
    label: undefined,
    fingerprint: row.hash.slice(0, fingerprint.length),
  });
  const message = `"${ref}" names other text than is stored, which is "${actual}".`;
  throw new PreambleError("prompt_fingerprint_mismatch", message, { details: { expected: ref, actual } });
}

export function resolvePrompt(tenant: Tenant, ref: string): Promise<ResolvedRow> {
  return resolve(tenant, ref, referenceValues(ref));
}

/** A pin such as `tone@v1+a1b2c3d4` always means that version, even if a prompt has the whole pin as its name. */
export function resolveInclude(tenant: Tenant, ref: string): Promise<ResolvedRow> {
  const [whole, ...parts] = referenceValues(ref);
  return resolve(tenant, ref, [isPinned(ref) ? "" : whole, ...parts]);
}

async function resolve(tenant: Tenant, ref: string, values: unknown[]): Promise<ResolvedRow> {
  const { results } = await tenant.db
    .prepare(resolveSql("?1"))
    .bind(tenant.accountId, ...values)
    .all<ResolvedRow>();
  return checkResolved(ref, results, tenant);
}
