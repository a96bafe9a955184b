import { PreambleError } from "../core/errors.ts";
import { newId } from "../core/lib/ids.ts";
import { seededId } from "./create-once.ts";
import type { Guard, Tenant } from "./write.ts";

interface Creation<Result> {
  /** `guards` go first in the write. */
  create: (id: string, guards: Guard[]) => Promise<Result>;
  /** The record with this id, if it is what the request asks for. */
  findSame: (id: string) => Promise<Result | undefined>;
}

/** Creates an agent or a prompt. With an idempotency key, the id follows from the key, so that a retry finds the record and makes no second. */
export async function createRecord<Result>(
  tenant: Tenant,
  prefix: "ag" | "prompt",
  idempotencyKey: string | undefined,
  { create, findSame }: Creation<Result>,
): Promise<Result> {
  if (idempotencyKey === undefined) return create(newId(prefix), []);
  const id = await seededId(prefix, JSON.stringify([tenant.accountId, tenant.userId, idempotencyKey]));
  const used = new PreambleError(
    "message_id_conflict",
    `This Idempotency-Key already made ${id}, which differs from this request or was deleted. Edit that, or use a new key.`,
    { details: { id } },
  );
  // The audit log outlives a record, so a deleted one's id is never given out again.
  const holds = "NOT EXISTS (SELECT 1 FROM audit WHERE account_id = ? AND subject_id = ?)";
  try {
    return await create(id, [{ holds, values: [tenant.accountId, id], otherwise: used }]);
  } catch (error) {
    if (error !== used) throw error;
    const same = await findSame(id);
    if (same) return same;
    throw used;
  }
}
