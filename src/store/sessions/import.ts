import type { SessionRecord } from "../../contract/sessions-transfer.ts";
import type { ImportSummary } from "../../contract/transfer.ts";
import { PreambleError } from "../../core/errors.ts";
import { randomBase62 } from "../../core/lib/ids.ts";
import { type BatchItem, type Tenant, transact } from "../write.ts";
import { toBody } from "./bodies.ts";
import { appendTurn } from "./commit.ts";
import { sessionBusy } from "./open.ts";
import { NOW, SESSION } from "./sql.ts";

type Head = Extract<SessionRecord, { type: "session" }>;
type Turn = Extract<SessionRecord, { type: "turn" }>;

export interface SessionLine {
  line: number;
  record: SessionRecord;
}

/** What the account already has at a record's place. */
interface Present {
  agent_id: string | null;
  user_id: string | null;
  has_agent: number;
  turn_id: string | null;
  /** These three are of the turn before. */
  previous_id: string | null;
  previous_body_id: string | null;
  setup_id: string | null;
}

/** Each value of ?2 is a session's id and a seq. For a session's own record, its agent and version follow. */
const SELECT_PRESENT = `SELECT s.agent_id, s.user_id, t.id AS turn_id,
    p.id AS previous_id, p.body_id AS previous_body_id, p.setup_id,
    EXISTS (SELECT 1 FROM agent_versions v
      WHERE v.account_id = ?1 AND v.agent_id = value ->> 2 AND v.version = value ->> 3) AS has_agent
  FROM json_each(?2) LEFT JOIN sessions s ON s.account_id = ?1 AND s.id = value ->> 0
    LEFT JOIN turns t ON t.session = s.pk AND t.seq = value ->> 1
    LEFT JOIN turns p ON p.session = s.pk AND p.seq = (value ->> 1) - 1
  ORDER BY key`;

const INSERT_SESSION = `INSERT INTO sessions (account_id, id, agent_id, agent_version, user_id, metadata, created_at, touched)
  SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, coalesce(max(touched) + 1, ?8) FROM sessions
  WHERE account_id = ?1 AND agent_id = ?3 AND touched BETWEEN ?8 AND ?8 + 999`;

function conflict(message: string, line?: number): PreambleError {
  return new PreambleError("import_conflict", message, { details: { line } });
}

/**
 * Writes the records that the account lacks, all or none, in two D1 queries. Their text goes to D1, and the sweep
 * takes it to KV. Once a record is skipped, so is the rest of its session, which would join another conversation.
 */
export async function importSessions(
  tenant: Tenant,
  lines: SessionLine[],
  skipConflicts = false,
): Promise<ImportSummary> {
  const { db, accountId } = tenant;
  const places = lines.map(({ record }) =>
    record.type === "turn"
      ? [record.sessionId, record.seq]
      : [record.id, 0, record.agentId, record.agentVersion],
  );
  const { results } = await db.prepare(SELECT_PRESENT).bind(accountId, JSON.stringify(places)).all<Present>();

  const steps: BatchItem[][] = [];
  const skipped: ImportSummary["skipped"] = [];
  const setupIds = new Map<string, string>();
  /** Whether each session's last record here was taken. */
  const taken = new Map<string, boolean>();
  for (const [index, { line, record }] of lines.entries()) {
    const present = results[index] as Present;
    const id = record.type === "turn" ? record.sessionId : record.id;
    const message =
      record.type === "turn"
        ? turnConflict(record, present, taken.get(id), skipConflicts)
        : headConflict(record, present);
    taken.set(id, !message);
    if (message) {
      if (!skipConflicts)
        throw conflict(`Line ${line}: ${message} Use an empty account, or skip conflicts.`, line);
      skipped.push({ line, message });
    } else if (record.type === "session") {
      if (!present.agent_id) steps.push(sessionSteps(tenant, record));
    } else if (!present.turn_id) {
      if (present.setup_id) setupIds.set(id, present.setup_id);
      steps.push(await turnSteps(tenant, record, setupIds));
    }
  }
  if (steps.length > 0) await transact(db, steps.flat());
  return { created: steps.length, unchanged: lines.length - steps.length - skipped.length, skipped };
}

function headConflict(head: Head, present: Present): string | undefined {
  if (!present.agent_id) return present.has_agent ? undefined : lacksAgent(head);
  const isSame = present.agent_id === head.agentId && present.user_id === head.userId;
  return isSame ? undefined : `Session ${head.id} already exists, with another agent or user.`;
}

function lacksAgent({ id, agentId, agentVersion }: Head): string {
  return `Session ${id} needs version ${agentVersion} of agent ${agentId}, which the account lacks.`;
}

/** `afterTaken` is undefined when the record before this one came in an earlier call. */
function turnConflict(
  record: Turn,
  present: Present,
  afterTaken: boolean | undefined,
  skipConflicts: boolean,
): string | undefined {
  const { sessionId, seq, turn } = record;
  if (present.turn_id === turn.answer.result.id) return undefined;
  if (present.turn_id) return `Session ${sessionId} already has another turn ${seq}.`;
  if (afterTaken ?? continuesStored(record, present, skipConflicts)) return undefined;
  return `Turn ${seq} of session ${sessionId} does not follow what the account has of that session.`;
}

function continuesStored({ seq, follows, turn }: Turn, present: Present, skipConflicts: boolean): boolean {
  if (seq === 1) return present.user_id === turn.answer.blazingAgents.usage.userId;
  if (follows !== undefined || !present.previous_id) return follows === present.previous_id;
  // Format 1 does not say. A turn that was made here, and so has its own id as its body's, may be a regenerated one.
  return !skipConflicts || present.previous_body_id !== present.previous_id;
}

function sessionSteps({ db, accountId }: Tenant, head: Head): BatchItem[] {
  const { id, agentId, agentVersion, userId, metadata, createdAt, updatedAt } = head;
  return [
    {
      holds: "EXISTS (SELECT 1 FROM agent_versions WHERE account_id = ? AND agent_id = ? AND version = ?)",
      values: [accountId, agentId, agentVersion],
      otherwise: conflict(lacksAgent(head)),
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
