import { PreambleError } from "../core/errors.ts";
import { DAY_MS } from "../core/lib/days.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { IdPrefix } from "../core/lib/ids.ts";
import type { JsonObject } from "../core/lib/json.ts";
import { formerValues } from "./former-values.ts";
import { type BatchItem, type Change, type Tenant, write } from "./write.ts";

type Created = { id: string; name: string; createdAt: string };

// A record that is created with an Idempotency-Key takes its id from that, so a repeat finds it.

export async function seededId(prefix: IdPrefix, seed: string): Promise<string> {
  return `${prefix}_${(await sha256(`${prefix} ${seed}`)).slice(0, 16)}`;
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

/** Refuses a repeat that comes over a day late, or asks for other settings. Only the latter has `details.fields`. */
export function assertRepeat(stored: Created, asked: JsonObject): void {
  if (Date.now() - Date.parse(stored.createdAt) >= DAY_MS) throw refusedRepeat(stored, "over a day ago");
  const fields = Object.keys(formerValues(stored, asked));
  if (fields.length > 0) throw refusedRepeat(stored, "with other settings", { fields });
}

export function refusedRepeat({ id, name }: Created, how: string, details: JsonObject = {}): PreambleError {
  const message = `An earlier try of this request created "${name}", ${how}. Start a new request to create another.`;
  return new PreambleError("message_id_conflict", message, { details: { id, ...details } });
}
