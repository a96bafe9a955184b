import type { Claim, StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import { PreambleError } from "../../core/errors.ts";
import { type BatchItem, transact } from "../write.ts";
import { type Body, insertBody, keyOf } from "./bodies.ts";
import type { Lease } from "./lease.ts";
import { retrying } from "./retry.ts";
import { KEY_CLAIM, SESSION, touchedNow } from "./sql.ts";

const PREVIEW_LENGTH = 200;
/** The answer has been paid for, so saving it waits out a short outage. */
const COMMIT_PAUSES = [0, 500, 1500, 3000];

export interface NewTurn {
  seq: number;
  turn: StoredTurn;
  body: Body;
  claims: Claim[];
  /** Without it, the session keeps the one that it has. */
  origin: StoredSetup["origin"] | undefined;
  /** The id of a prefix that is already stored, or a new one. */
  setup: string | Body;
}

/** Adds a turn at the end of a session. `writtenAt` is when its bodies go to KV. */
export function appendTurn(
  db: D1Database,
  session: [accountId: string, id: string],
  { seq, turn, body, claims, origin, setup }: NewTurn,
  writtenAt: number,
): D1PreparedStatement[] {
  const { id, messageId, turnsLeftOut, text } = turn.answer.result;
  const images = turn.messages.flatMap(({ parts }) =>
    parts.flatMap((part) => ("large" in part && part.large !== undefined ? part : [])),
  );
  const messages = turn.messages.length + 1;
  const preview = [...text.slice(0, 2 * PREVIEW_LENGTH)].slice(0, PREVIEW_LENGTH).join("").toWellFormed();
  return [
    ...(typeof setup === "string" ? [] : insertBody(db, session, seq, setup, writtenAt)),
    ...insertBody(db, session, seq, body, writtenAt),
    db
      .prepare(
        `INSERT INTO turns (session, position, seq, id, answer_id, body_id, setup_id, cut, messages, tool_results,
           images, large_images)
         SELECT pk, messages_written, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12 FROM sessions WHERE pk = ${SESSION}`,
      )
      .bind(
        ...session,
        seq,
        id,
        messageId,
        body.id,
        typeof setup === "string" ? setup : setup.id,
        turnsLeftOut,
        messages,
        turn.toolResults.length,
        images.length,
        images.filter((image) => image.large).length,
      ),
    db
      .prepare(
        `INSERT INTO turn_claims (session, claim, seq, turn_id, input)
         SELECT ${SESSION}, value ->> 'claim', ?3, ?4, value ->> 'input' FROM json_each(?5)`,
      )
      .bind(...session, seq, id, JSON.stringify(claims)),
    db
      .prepare(
        `UPDATE sessions SET message_count = message_count + ?3, messages_written = messages_written + ?3,
           preview = ?4, agent_version = coalesce(?5, agent_version), prompt_id = iif(?5 IS NULL, prompt_id, ?6)
         WHERE account_id = ?1 AND id = ?2`,
      )
      .bind(...session, messages, preview || null, origin?.agentVersion ?? null, origin?.promptId ?? null),
  ];
}

/** Removes the turns from `seq` on. Deleting a body leaves its tombstone. */
function cutBack(db: D1Database, { session }: Lease, { seq, setup }: NewTurn): D1PreparedStatement[] {
  const later = `session = ${SESSION} AND seq >= ?3`;
  return [
    db
      .prepare(
        `UPDATE sessions SET message_count = message_count - (SELECT coalesce(sum(messages), 0) FROM turns WHERE ${later})
         WHERE account_id = ?1 AND id = ?2`,
      )
      .bind(...session, seq),
    db.prepare(`DELETE FROM turns WHERE ${later}`).bind(...session, seq),
    db
      .prepare(`DELETE FROM turn_claims WHERE ${later} AND claim NOT LIKE '${KEY_CLAIM}%'`)
      .bind(...session, seq),
    db
      .prepare(`DELETE FROM bodies WHERE ${later} AND id IS NOT ?4`)
      .bind(...session, seq, typeof setup === "string" ? setup : null),
  ];
}

/** Saves the turn, after any `earlier` ones that the session starts from, and ends the lease in one batch, or does neither. */
export async function commitTurn(
  db: D1Database,
  lease: Lease,
  turn: NewTurn,
  replaces: boolean,
  earlier: NewTurn[] = [],
): Promise<void> {
  const saved = new PreambleError("internal", "The turn is already saved.");
  const steps: BatchItem[] = [
    // A batch can commit although its reply is lost. The next try finds that out here.
    { holds: "NOT EXISTS (SELECT 1 FROM bodies WHERE id = ?)", values: [turn.body.id], otherwise: saved },
    lease.guard,
    ...(replaces ? cutBack(db, lease, turn) : []),
    ...[...earlier, turn].flatMap((each) => appendTurn(db, lease.session, each, Date.now())),
    db
      .prepare(
        `UPDATE sessions SET lease = NULL, lease_until = 0,
           touched = ${touchedNow("?1", "sessions.agent_id")}
         WHERE account_id = ?1 AND id = ?2`,
      )
      .bind(...lease.session),
  ];
  await retrying(COMMIT_PAUSES, () => transact(db, steps)).catch((error) => {
    if (error !== saved) throw error;
  });
  lease.forget();
}

/** Copies a saved turn to KV. If that fails, its text is still in D1 and the sweep tries again. */
export async function copyToKv(kv: KVNamespace, { body, setup }: NewTurn): Promise<void> {
  const bodies = typeof setup === "string" ? [body] : [body, setup];
  await Promise.allSettled(bodies.map(({ id, json }) => kv.put(keyOf(id), json)));
}
