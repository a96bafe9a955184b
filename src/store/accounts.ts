import { encodeBase64 } from "hono/utils/encode";
import type { Account, AccountUpdate, UpdatedAccount } from "../contract/accounts.ts";
import type { Page } from "../contract/common.ts";
import { newId, randomBase62 } from "../core/lib/ids.ts";
import type { JsonObject } from "../core/lib/json.ts";
import { DEFAULT_MODEL } from "../core/models/catalog.ts";
import { notFound } from "./access.ts";
import { insertAgent } from "./agents.ts";
import { assertRepeat, seededId, writeOnce } from "./create-once.ts";
import { formerValues } from "./former-values.ts";
import { readPage, toTimestamp } from "./page.ts";
import { type Tenant, write } from "./write.ts";

/** The account that the admin key acts for. The first migration makes it. */
export const DEFAULT_ACCOUNT = "ten_0000000000000000";

interface AccountRow {
  id: string;
  name: string;
  keep_text: number;
  webhook_url: string | null;
  created_at: number;
}

function toAccount(row: AccountRow): Account {
  return {
    id: row.id,
    name: row.name,
    keepText: Boolean(row.keep_text),
    webhookUrl: row.webhook_url,
    createdAt: toTimestamp(row.created_at),
  };
}

export async function getAccount({ db, accountId }: Tenant): Promise<Account> {
  const row = await db.prepare("SELECT * FROM accounts WHERE id = ?").bind(accountId).first<AccountRow>();
  if (!row) throw notFound(`Account ${accountId}`);
  return toAccount(row);
}

export function listAccounts(
  db: D1Database,
  query: { cursor?: string; limit: number },
): Promise<Page<Account>> {
  return readPage(
    db,
    { name: "accounts", columns: "*", from: "accounts", where: {}, position: "rowid" },
    query,
    toAccount,
  );
}

export async function createAccount(admin: Tenant, name: string, idempotencyKey?: string): Promise<Account> {
  const tenant = {
    ...admin,
    accountId: idempotencyKey ? await seededId("ten", idempotencyKey) : newId("ten"),
  };
  const agent = { id: newId("ag"), name: "Default", isDefault: true, userId: "", metadata: {} };
  const change = { action: "account.create", subjectId: tenant.accountId, details: { name } };
  const wrote = await writeOnce(tenant, "accounts", change, [
    tenant.db
      .prepare("INSERT INTO accounts (id, name, tag, created_at) VALUES (?, ?, ?, ?)")
      .bind(tenant.accountId, name, `<!-- ${randomBase62(22)} -->`, Date.now()),
    ...insertAgent(tenant, agent, { instructions: "", model: DEFAULT_MODEL }),
  ]);
  const account = await getAccount(tenant);
  if (!wrote) assertRepeat(account, { name });
  return account;
}

/** A webhook's address is often a secret, so the audit log says only whether there is one. */
function auditDetails(before: Account, { webhookUrl, ...plain }: AccountUpdate): JsonObject {
  const update = { ...plain, ...(webhookUrl !== undefined && { webhookUrl: webhookUrl && "a new address" }) };
  const was = formerValues({ ...before, webhookUrl: before.webhookUrl && "an address" }, update);
  return { name: before.name, ...update, fields: Object.keys(was), was };
}

export async function updateAccount(tenant: Tenant, update: AccountUpdate): Promise<UpdatedAccount> {
  const { name = null, keepText = null, webhookUrl } = update;
  const webhookSecret = webhookUrl
    ? `whsec_${encodeBase64(crypto.getRandomValues(new Uint8Array(24)).buffer)}`
    : undefined;
  const change = {
    action: "account.update",
    subjectId: tenant.accountId,
    details: auditDetails(await getAccount(tenant), update),
  };
  await write(tenant, change, [
    tenant.db
      .prepare(
        `UPDATE accounts SET name = coalesce(?2, name), keep_text = coalesce(?3, keep_text),
           webhook_url = iif(?4, ?5, webhook_url), webhook_secret = iif(?4, ?6, webhook_secret)
         WHERE id = ?1`,
      )
      .bind(
        tenant.accountId,
        name,
        keepText,
        webhookUrl !== undefined,
        webhookUrl ?? null,
        webhookSecret ?? null,
      ),
  ]);
  return { ...(await getAccount(tenant)), webhookSecret };
}
