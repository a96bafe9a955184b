import type { SessionRecord } from "../../contract/sessions-transfer.ts";
import { PreambleError } from "../../core/errors.ts";
import { randomBase62 } from "../../core/lib/ids.ts";
import { type BatchItem, type Tenant, transact } from "../write.ts";
import { toBody } from "./bodies.ts";
import { appendTurn } from "./commit.ts";
import { sessionBusy } from "./open.ts";
import { NOW, SESSION } from "./sql.ts";

type Head = Extract<SessionRecord, { type: "session" }>;
type Turn = Extract<SessionRecord, { type: "turn" }>;

/** What the account already has at a record's place. */
interface Present {
  agent_id: string | null;
  user_id: string | null;
  turn_id: string | null;
  /** Of the turn before. */
  setup_id: string | null;
}

const SELECT_PRESENT = `SELECT agent_id, user_id,
    (SELECT id FROM turns WHERE session = pk AND seq = value ->> 1) AS turn_id,
    (SELECT setup_id FROM turns WHERE session = pk AND seq = (value ->> 1) - 1) AS setup_id
  FROM json_each(?2) LEFT JOIN sessions s ON account_id = ?1 AND s.id = value ->> 0 ORDER BY key`;

const INSERT_SESSION = `INSERT INTO sessions (account_id, id, agent_id, agent_version, user_id, metadata, created_at, touched)
  SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, coalesce(max(touched) + 1, ?8) FROM sessions
  WHERE account_id = ?1 AND agent_id = ?3 AND touched BETWEEN ?8 AND ?8 + 999`;

function conflict(message: string): PreambleError {
  return new PreambleError("import_conflict", message);
}

/**
 * Writes the records that the account lacks, all or none, in two D1 queries, and returns how many those were.
 * Their text goes to D1, and the sweep takes it to KV.
 */
export async function importSessions(tenant: Tenant, records: SessionRecord[]): Promise<number> {
  const { db, accountId } = tenant;
  const places = records.map((record) =>
    record.type === "turn" ? [record.sessionId, record.seq] : [record.id, 0],
  );
  const { results } = await db.prepare(SELECT_PRESENT).bind(accountId, JSON.stringify(places)).all<Present>();

  const steps: BatchItem[][] = [];
  const setupIds = new Map<string, string>();
  for (const [index, record] of records.entries()) {
    const present = results[index];
    if (record.type === "session") {
      if (!present?.agent_id) steps.push(sessionSteps(tenant, record));
      else if (present.agent_id !== record.agentId || present.user_id !== record.userId) {
        throw conflict(`Session ${record.id} already exists, with another agent or user.`);
      }
    } else if (!present?.turn_id) {
      if (present?.setup_id) setupIds.set(record.sessionId, present.setup_id);
      steps.push(await turnSteps(tenant, record, setupIds));
    } else if (present.turn_id !== record.turn.answer.result.id) {
      throw conflict(`Session ${record.sessionId} already has another turn ${record.seq}.`);
    }
  }
  if (steps.length > 0) await transact(db, steps.flat());
  return steps.length;
}

function sessionSteps({ db, accountId }: Tenant, head: Head): BatchItem[] {
  const { id, agentId, agentVersion, userId, metadata, createdAt, updatedAt } = head;
  return [
    {
      holds: "EXISTS (SELECT 1 FROM agent_versions WHERE account_id = ? AND agent_id = ? AND version = ?)",
      values: [accountId, agentId, agentVersion],
      otherwise: conflict(
        `Session ${id} needs version ${agentVersion} of agent ${agentId}. Import that first.`,
      ),
    },
    {
      holds: `${SESSION} IS NULL`,
      values: [accountId, id],
      otherwise: conflict(`Session ${id} is given twice, or was made meanwhile.`),
    },
    db
      .prepare(INSERT_SESSION)
      .bind(
        accountId,
        id,
        agentId,
        agentVersion,
        userId,
        JSON.stringify(metadata),
        Date.parse(createdAt),
        Date.parse(updatedAt) * 1000,
      ),
  ];
}

async function turnSteps(
  { db, accountId }: Tenant,
  record: Turn,
  setupIds: Map<string, string>,
): Promise<BatchItem[]> {
  const { sessionId, seq, turn, claims, setup: given } = record;
  const session: [string, string] = [accountId, sessionId];
  // KV is shared by all accounts, and the turn's own key may be in use or waiting to be purged.
  const bodyId = `${turn.answer.result.id}.${randomBase62()}`;
  const setup = given ? await toBody(`${bodyId}.setup`, given) : (setupIds.get(sessionId) ?? "");
  if (typeof setup !== "string") setupIds.set(sessionId, setup.id);
  const body = await toBody(bodyId, turn);
  return [
    {
      holds: `${SESSION} IS NOT NULL AND (SELECT coalesce(max(seq), 0) FROM turns WHERE session = ${SESSION}) = ?3 - 1`,
      values: [...session, seq],
      otherwise: conflict(
        `Turn ${seq} of session ${sessionId} is out of order. Import a session, then each of its turns.`,
      ),
    },
    {
      holds: `(SELECT lease_until FROM sessions WHERE pk = ${SESSION}) <= ${NOW}`,
      values: session,
      otherwise: sessionBusy(),
    },
    {
      holds: `NOT EXISTS (SELECT 1 FROM turn_claims
        WHERE session = ${SESSION} AND claim IN (SELECT value ->> 'claim' FROM json_each(?3)))`,
      values: [...session, JSON.stringify(claims)],
      otherwise: conflict(
        `Turn ${seq} of session ${sessionId} has a message id or a key that an earlier turn used.`,
      ),
    },
    ...appendTurn(db, session, { seq, turn, body, claims, origin: given?.origin, setup }, 0),
    // A turn that still holds a lapsed lease was going to take this seq.
    db.prepare("UPDATE sessions SET lease = NULL WHERE account_id = ? AND id = ?").bind(...session),
  ];
}
