import { PreambleError } from "../../core/errors.ts";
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

/**
 * ?2 to ?6 of the SQL below: the whole reference, its name, the user whose names count, and its version and label.
 * ?1 finds the account. A reference with a fingerprint is never a name, so its fingerprint is always checked.
 */
export function referenceValues(ref: string | undefined, userId = ""): unknown[] {
  const { name, version, label, fingerprint } = parseReference(ref ?? "");
  return [fingerprint ? "" : (ref ?? null), name || null, userId, version ?? null, label ?? null];
}

/**
 * Finds the prompt by its id or among the account's names, and only then among the user's. In each, a match on
 * the whole reference beats one on the part before `@`, and an id beats a name.
 */
export function findPromptSql(account: string): string {
  return `SELECT id, name, user_id, account_id, version, name_floor, ?2 IN (id, name) AS exact FROM prompts p
    WHERE account_id = ${account} AND (id IN (?2, ?3) OR name IN (?2, ?3))
      AND (user_id = '' OR id IN (?2, ?3) OR user_id = ?4 AND (name = ?3 OR NOT EXISTS (
        SELECT 1 FROM former_names f WHERE f.account_id = p.account_id AND f.name = ?3 AND f.user_id = '')))
    ORDER BY (user_id = '' OR id IN (?2, ?3)) DESC, exact DESC, id IN (?2, ?3) DESC LIMIT 1`;
}

/** A bare id or name means the `production` label where one is set, else the newest version. */
export function resolveSql(account: string): string {
  return `SELECT ${VERSION_COLUMNS}, p.exact, l.name AS label, l.canary_percent, l.ignore_variables
    FROM (${findPromptSql(account)}) p
    LEFT JOIN labels l ON l.account_id = p.account_id AND l.prompt_id = p.id AND l.name = iif(p.exact, 'production', ?6)
    JOIN prompt_versions v ON v.account_id = p.account_id AND v.prompt_id = p.id
      AND v.version IN (coalesce(l.version, iif(p.exact, p.version, ?5)), l.canary_version)
    WHERE (p.exact OR ?5 IS NULL OR p.id = ?3 OR ?5 > p.name_floor)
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
  if (!fingerprint || row.hash.startsWith(fingerprint)) return row;
  const actual = formatReference({
    ...row,
    label: undefined,
    fingerprint: row.hash.slice(0, fingerprint.length),
  });
  const message = `"${ref}" names other text than is stored, which is "${actual}".`;
  throw new PreambleError("prompt_fingerprint_mismatch", message, { details: { expected: ref, actual } });
}

/** `userId` is the user whose names count, besides the account's. */
export async function resolvePrompt(
  tenant: Tenant,
  ref: string,
  userId = tenant.userId,
): Promise<ResolvedRow> {
  const { results } = await tenant.db
    .prepare(resolveSql("?1"))
    .bind(tenant.accountId, ...referenceValues(ref, userId))
    .all<ResolvedRow>();
  return checkResolved(ref, results, tenant);
}
