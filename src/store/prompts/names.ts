import { PreambleError } from "../../core/errors.ts";
import { parseReference } from "../../core/prompts/reference.ts";
import type { Guard, Tenant } from "../write.ts";

/** A name's floor is the highest version that other prompts had under it. Delete `intro` at v3, and it is 3. */
const FLOOR = `coalesce((SELECT iif(prompt_id = ?3, name_floor, last_version) FROM former_names
  WHERE account_id = ?1 AND name = ?2), 0)`;

/** The name's floor, which the prompt's versions must be above, and guards that fail if the name is taken. */
export async function claimName(
  { db, accountId, userId }: Tenant,
  promptId: string,
  name: string,
): Promise<{ floor: number; guards: Guard[] }> {
  const values = [accountId, name, promptId];
  const floor =
    (await db
      .prepare(`SELECT ${FLOOR} AS floor`)
      .bind(...values)
      .first<number>("floor")) ?? 0;
  const taken = new PreambleError("prompt_name_conflict", `The name "${name}" is taken. Choose another.`, {
    param: "/name",
  });
  const guards: Guard[] = [
    {
      holds: `NOT EXISTS (SELECT 1 FROM prompts WHERE account_id = ?1 AND name = ?2) AND ${FLOOR} = ?4`,
      values: [...values, floor],
      otherwise: taken,
    },
  ];
  // An exact name wins, so "summary@production" would capture the calls meant for someone else's prompt.
  if (userId !== undefined) {
    guards.push({
      holds:
        "NOT EXISTS (SELECT 1 FROM prompts WHERE account_id = ?1 AND ?2 IN (id, name) AND user_id <> ?3)",
      values: [accountId, parseReference(name).name, userId],
      otherwise: taken,
    });
  }
  return { floor, guards };
}

export function assertAboveFloor(name: string, version: number, floor: number): void {
  if (version > floor) return;
  const message = `"${name}" has had versions up to v${floor} under a prompt that was since deleted or renamed, and a reference never changes its meaning. Use v${floor + 1} or higher.`;
  throw new PreambleError("prompt_version_conflict", message, { param: "/version", details: { floor } });
}

/** The name's floor and the account's number of prompts, to tell whether a new prompt could be saved. */
export async function roomFor(
  { db, accountId }: Tenant,
  name: string,
): Promise<{ floor: number; prompts: number }> {
  const room = await db
    .prepare(`SELECT ${FLOOR} AS floor, (SELECT count(*) FROM prompts WHERE account_id = ?1) AS prompts`)
    .bind(accountId, name, "")
    .first<{ floor: number; prompts: number }>();
  return room ?? { floor: 0, prompts: 0 };
}
