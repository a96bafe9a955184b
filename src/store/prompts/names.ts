import { PreambleError } from "../../core/errors.ts";
import { parseReference } from "../../core/prompts/reference.ts";
import type { Guard, Tenant } from "../write.ts";

// The account and each of its users have names of their own. ?1 is the account, ?2 the name, ?3 the prompt's id,
// and ?4 its owner.

/** A name's floor is the highest version that other prompts had under it. Delete `intro` at v3, and it is 3. */
const FLOOR = `coalesce((SELECT max(iif(prompt_id = ?3, name_floor, last_version)) FROM former_names
  WHERE account_id = ?1 AND name = ?2 AND user_id IN ('', ?4)), 0)`;

/** ?5 is the part of the name before its `@`. */
const OF_THE_ACCOUNT = "account_id = ?1 AND name IN (?2, ?5) AND user_id = ''";

/** The name's floor, which the prompt's versions must be above, and guards that fail if the name is taken. */
export async function claimName(
  { db, accountId }: Tenant,
  { id, owner }: { id: string; owner: string },
  name: string,
): Promise<{ floor: number; guards: Guard[] }> {
  const values = [accountId, name, id, owner];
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
      holds: `NOT EXISTS (SELECT 1 FROM prompts WHERE account_id = ?1 AND name = ?2 AND user_id = ?4)
        AND ${FLOOR} = ?5`,
      values: [...values, floor],
      otherwise: taken,
    },
  ];
  // The app's calls for this user may still carry a name that the account has given up.
  if (owner !== "") {
    guards.push({
      holds: `NOT EXISTS (SELECT 1 FROM prompts WHERE ${OF_THE_ACCOUNT})
        AND NOT EXISTS (SELECT 1 FROM former_names WHERE ${OF_THE_ACCOUNT} AND prompt_id <> ?3)`,
      values: [...values, parseReference(name).name],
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
  { db, accountId, userId = "" }: Tenant,
  name: string,
): Promise<{ floor: number; prompts: number }> {
  const room = await db
    .prepare(`SELECT ${FLOOR} AS floor, (SELECT count(*) FROM prompts WHERE account_id = ?1) AS prompts`)
    .bind(accountId, name, "", userId)
    .first<{ floor: number; prompts: number }>();
  return room ?? { floor: 0, prompts: 0 };
}
