import type { z } from "zod";
import type { Page } from "../contract/common.ts";
import type { Key, KeyName, KeyNamesQuery, KeysQuery, KeyUpdate } from "../contract/keys.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { toUsd } from "../core/models/cost.ts";
import { notFound } from "./access.ts";
import { formerValues } from "./former-values.ts";
import { readPage, toTimestamp } from "./page.ts";
import type { KeyLimit } from "./spend/book.ts";
import { type Tenant, write } from "./write.ts";

export interface KeyRow {
  id: string;
  account_id: string;
  hint: string;
  name: string;
  scopes: string;
  monthly_limit_nano: number | null;
  requests_per_minute: number | null;
  month: string;
  spent_nano: number;
  settled_nano: number;
  created_at: number;
  revoked_at: number | null;
}

const THIS_MONTH = "strftime('%Y-%m', unixepoch(), 'unixepoch')";
const spend = (column: string): string =>
  `coalesce((SELECT ${column} FROM key_spend WHERE key_id = k.id AND month = ${THIS_MONTH}), 0)`;

export const KEY_COLUMNS = `k.id, k.account_id, k.hint, k.name, k.scopes, k.monthly_limit_nano, k.requests_per_minute,
  k.created_at, k.revoked_at,
  ${THIS_MONTH} AS month, ${spend("cost_nano")} AS spent_nano, ${spend("settled_nano")} AS settled_nano`;

export function toKey(row: KeyRow): Key {
  return {
    id: row.id,
    accountId: row.account_id,
    name: row.name,
    scopes: parseJson(row.scopes),
    monthlyLimitUsd: toUsd(row.monthly_limit_nano),
    requestsPerMinute: row.requests_per_minute,
    hint: row.hint,
    spentThisMonthUsd: toUsd(row.spent_nano),
    createdAt: toTimestamp(row.created_at),
    revokedAt: row.revoked_at === null ? null : toTimestamp(row.revoked_at),
  };
}

export function limitOf(row: KeyRow): KeyLimit | undefined {
  const { monthly_limit_nano: limitNano, month, spent_nano, settled_nano } = row;
  if (limitNano === null) return undefined;
  return { limitNano, month, settledNano: settled_nano, unreservedNano: spent_nano - settled_nano };
}

export function toNano(usd: number | null): number | null {
  return usd === null ? null : Math.round(usd * 1e9);
}

export async function getKey(db: D1Database, id: string): Promise<Key> {
  const row = await db.prepare(`SELECT ${KEY_COLUMNS} FROM keys k WHERE id = ?`).bind(id).first<KeyRow>();
  if (!row) throw notFound(`Key ${id}`);
  return toKey(row);
}

export function listKeys(db: D1Database, query: z.output<typeof KeysQuery>): Promise<Page<Key>> {
  const where = { "account_id = ?": query.accountId };
  return readPage(
    db,
    { name: "keys", columns: KEY_COLUMNS, from: "keys k", where, position: "k.rowid" },
    query,
    toKey,
  );
}

/** What an account may know of its own keys: enough to tell whose a run is. */
export async function listKeyNames(
  { db, accountId }: Tenant,
  query: z.output<typeof KeyNamesQuery>,
): Promise<Page<KeyName>> {
  const { data, nextCursor } = await listKeys(db, { ...query, accountId });
  return { data: data.map(({ id, name, hint, revokedAt }) => ({ id, name, hint, revokedAt })), nextCursor };
}

export async function updateKey(admin: Tenant, id: string, update: KeyUpdate): Promise<Key> {
  const before = await getKey(admin.db, id);
  const columns = Object.entries({
    name: update.name,
    scopes: update.scopes && JSON.stringify(update.scopes),
    monthly_limit_nano: update.monthlyLimitUsd && toNano(update.monthlyLimitUsd),
    requests_per_minute: update.requestsPerMinute,
  }).filter(([, value]) => value !== undefined);
  const was = formerValues(before, update);
  if (Object.keys(was).length === 0) return before;
  const details = { name: before.name, ...update, was };
  await write({ ...admin, accountId: before.accountId }, { action: "key.update", subjectId: id, details }, [
    admin.db
      .prepare(`UPDATE keys SET ${columns.map(([column]) => `${column} = ?`).join(", ")} WHERE id = ?`)
      .bind(...columns.map(([, value]) => value), id),
  ]);
  return getKey(admin.db, id);
}

/** The row stays, so that the ledger and the audit log can still name the key. */
export async function revokeKey(admin: Tenant, id: string): Promise<void> {
  const { accountId, name, revokedAt } = await getKey(admin.db, id);
  if (revokedAt) return;
  await write({ ...admin, accountId }, { action: "key.revoke", subjectId: id, details: { name } }, [
    admin.db.prepare("UPDATE keys SET revoked_at = ? WHERE id = ?").bind(Date.now(), id),
  ]);
}
