import { PreambleError } from "../core/errors.ts";
import { DAY_MS } from "../core/lib/days.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { IdPrefix } from "../core/lib/ids.ts";
import type { JsonObject } from "../core/lib/json.ts";
import { formerValues } from "./former-values.ts";
import { type BatchItem, type Change, type Tenant, write } from "./write.ts";

// A key or an account that is created with an Idempotency-Key takes its id from a seed, so a repeat finds it.

/** The admin key is part of it, so that the header alone, as a proxy may log it, gives away no secret. */
export function seedOf(
  adminKeyHash: string | undefined,
  idempotencyKey: string | undefined,
): string | undefined {
  return idempotencyKey && `${adminKeyHash} ${idempotencyKey}`;
}

export async function seededId(prefix: IdPrefix, seed: string): Promise<string> {
  return `${prefix}_${(await sha256(`${prefix} ${seed}`)).slice(0, 16)}`;
}

export async function seededSecretKey(seed: string): Promise<string> {
  return `pre_${(await sha256(`secret ${seed}`)).slice(0, 40)}`;
}

/** Returns false, and writes nothing, if the table already has the change's subject. */
export async function writeOnce(
  tenant: Tenant,
  table: "keys" | "accounts",
  change: Change,
  items: BatchItem[],
): Promise<boolean> {
  const exists = new PreambleError("message_id_conflict", `${change.subjectId} exists already.`);
  const isNew = {
    holds: `NOT EXISTS (SELECT 1 FROM ${table} WHERE id = ?)`,
    values: [change.subjectId],
    otherwise: exists,
  };
  try {
    await write(tenant, change, [isNew, ...items]);
    return true;
  } catch (error) {
    if (error === exists) return false;
    throw error;
  }
}

/** Refuses a repeat that asks for something other than what is stored, or that comes over a day late. */
export function assertRepeat(
  stored: { id: string; name: string; createdAt: string },
  asked: JsonObject,
): void {
  const differing = Object.keys(formerValues(stored, asked));
  if (differing.length === 0 && Date.now() - Date.parse(stored.createdAt) < DAY_MS) return;
  const how = differing.length > 0 ? `which differs in ${differing.join(", ")}` : "over a day ago";
  const message = `An earlier try of this request created "${stored.name}", ${how}. Use that, or start a new request.`;
  throw new PreambleError("message_id_conflict", message, { details: { id: stored.id } });
}
