import type { z } from "zod";
import type { KeyCreate, NewKey } from "../contract/keys.ts";
import { sha256 } from "../core/lib/hash.ts";
import { newId, newSecretKey, randomBase62 } from "../core/lib/ids.ts";
import { toUsd } from "../core/models/cost.ts";
import { notFound } from "./access.ts";
import { assertRepeat, refusedRepeat, seededId, writeOnce } from "./create-once.ts";
import { getKey, toNano } from "./keys.ts";
import type { Tenant } from "./write.ts";

/** What a request and its repeats have in common, and the database lacks. */
interface Once {
  idempotencyKey: string;
  adminKeyHash: string | undefined;
}

/**
 * A repeat must get the same secret, although none is stored. The salt never leaves the database, so a weak or logged
 * header gives nothing away, even to someone who once had the admin key. Nor does the database alone.
 */
async function derivedSecret({ idempotencyKey, adminKeyHash }: Once, salt: string): Promise<string> {
  return `pre_${(await sha256(`${salt} ${adminKeyHash} ${idempotencyKey}`)).slice(0, 40)}`;
}

export async function createKey(
  admin: Tenant,
  input: z.output<typeof KeyCreate>,
  once?: Once,
): Promise<NewKey> {
  const { accountId = admin.accountId, name, scopes, monthlyLimitUsd, requestsPerMinute } = input;
  const id = once ? await seededId("key", once.idempotencyKey) : newId("key");
  const salt = randomBase62(32);
  const key = once ? await derivedSecret(once, salt) : newSecretKey();
  const limitNano = toNano(monthlyLimitUsd);
  const details = {
    name,
    scopes,
    ...(monthlyLimitUsd !== null && { monthlyLimitUsd }),
    ...(requestsPerMinute !== null && { requestsPerMinute }),
  };
  const change = { action: "key.create", subjectId: id, details };
  const wrote = await writeOnce({ ...admin, accountId }, "keys", change, [
    {
      holds: "EXISTS (SELECT 1 FROM accounts WHERE id = ?)",
      values: [accountId],
      otherwise: notFound(`Account ${accountId}`),
    },
    admin.db
      .prepare(
        `INSERT INTO keys (id, account_id, hash, hint, salt, name, scopes, monthly_limit_nano, requests_per_minute, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      )
      .bind(
        id,
        accountId,
        await sha256(key),
        key.slice(-4),
        once ? salt : null,
        name,
        JSON.stringify(scopes),
        limitNano,
        requestsPerMinute,
        Date.now(),
      ),
  ]);
  if (wrote || !once) return { ...(await getKey(admin.db, id)), key };

  const repeat = await earlierKey(admin.db, id, once);
  assertRepeat(repeat, { ...input, accountId, monthlyLimitUsd: toUsd(limitNano) });
  return repeat;
}

async function earlierKey(db: D1Database, id: string, once: Once): Promise<NewKey> {
  const [stored, row] = await Promise.all([
    getKey(db, id),
    db.prepare("SELECT salt, hash FROM keys WHERE id = ?").bind(id).first<{ salt: string; hash: string }>(),
  ]);
  if (stored.revokedAt) throw refusedRepeat(stored, "which has been revoked");
  const key = await derivedSecret(once, row?.salt ?? "");
  if ((await sha256(key)) !== row?.hash) throw refusedRepeat(stored, "under an earlier admin key");
  return { ...stored, key };
}
