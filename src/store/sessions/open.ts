import { LAST_ANSWER } from "../../contract/chat.ts";
import type { Claim } from "../../contract/sessions-stored.ts";
import { MAX_HISTORY_BYTES } from "../../core/compose/history/limits.ts";
import { PreambleError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { notFound } from "../access.ts";
import type { ReuseRow } from "../reuse.ts";
import { sleep } from "../sleep.ts";
import type { Tenant } from "../write.ts";
import { type BodyRef, joinParts, type PartRow } from "./bodies.ts";
import { LEASE_MS, type Lease } from "./lease.ts";
import { bodyRefSql, KEY_CLAIM, NOW, rowsAt, touchedNow } from "./sql.ts";

export interface OpenOptions {
  agentId: string;
  /** The user that the turn is for, if it names one. Anyone else's session is not found. */
  userId: string | undefined;
  /** Given for a new session. */
  create?: { metadata: JsonObject; agentVersion: number };
  /**
   * The last answer to a user's message takes its whole tool loop with it. With no `answerId`, a message that the
   * session never answered replaces nothing, because `useChat` retries a failed message by regenerating.
   */
  regenerate?: { answerId: string | undefined; wholeLoop: boolean };
  claims: Claim[];
  /** Ids of the bodies that the isolate has cached, which need not be read. */
  held: string[];
}

export interface PastRow extends BodyRef {
  seq: number;
  images: number;
  large_images: number;
}

/** Its body is null when the turn has since been regenerated. */
export type ClaimRow = Claim & { seq: number; body: string | null };

export interface OpenedSession {
  created: boolean;
  userId: string;
  metadata: JsonObject;
  /** The seq that this turn will take. Null when there is no such answer to regenerate. */
  seq: number | null;
  /** The turn that already has that seq. */
  replaces: BodyRef | undefined;
  claims: ClaimRow[];
  /** The turns that earlier trims kept, oldest first. */
  past: PastRow[];
  setup: BodyRef | undefined;
  /** Empty when the turns are too large to read at once. */
  inD1: Map<string, string>;
  reuse: ReuseRow[];
}

interface SessionRow {
  user_id: string;
  metadata: string;
  lease: string | null;
  lease_seq: number | null;
  replaces: string | null;
}

/** Five seconds in all. A stopped turn holds its session until its hang-up shows, which can take two heartbeats. */
const BUSY_PAUSES_MS = [100, 200, 400, 800, 1000, 1000, 1500];

const CREATE = `INSERT INTO sessions (account_id, id, agent_id, user_id, metadata, agent_version, created_at, touched)
  SELECT ?1, ?2, id, ?4, ?5, ?6, ${NOW}, ${touchedNow("?1", "?3")} FROM agents WHERE account_id = ?1 AND id = ?3
  ON CONFLICT DO NOTHING RETURNING pk`;

const VISIBLE = "account_id = ?1 AND id = ?2 AND agent_id = ?3 AND user_id = coalesce(?4, user_id)";
const lastSeq = (condition: string): string =>
  `(SELECT seq FROM turns WHERE session = pk AND ${condition} ORDER BY seq DESC LIMIT 1)`;

// ?6 is whether to regenerate, ?7 the answer, ?8 whether a whole tool loop goes, and ?9 the request's ids.
const TAKE = `UPDATE sessions SET lease = ?5, lease_until = ${NOW} + ${LEASE_MS},
    lease_seq = CASE
      WHEN ?7 <> '${LAST_ANSWER}' THEN ${lastSeq("answer_id = ?7")}
      WHEN ?6 AND (?7 IS NOT NULL OR json_array_length(?9) = 0 OR EXISTS (
          SELECT 1 FROM turn_claims WHERE session = pk AND claim IN (SELECT value FROM json_each(?9))))
        THEN ${lastSeq("(messages > 1 OR NOT ?8)")}
      ELSE coalesce(${lastSeq("1")}, 0) + 1 END
  WHERE ${VISIBLE} AND lease_until <= ${NOW}`;

const SELECT_SESSION = `SELECT user_id, metadata, lease, lease_seq,
    (SELECT ${bodyRefSql("t.body_id")} FROM turns t WHERE t.session = pk AND t.seq = lease_seq) AS replaces
  FROM sessions WHERE ${VISIBLE}`;

// The rest reads nothing unless the lease was taken. A regenerated turn keeps the prefix that it had.
const LEASED = `WITH leased AS (SELECT * FROM sessions WHERE account_id = ?1 AND id = ?2 AND lease = ?3),
  past AS (
    SELECT t.* FROM leased CROSS JOIN turns t ON t.session = pk AND t.seq < lease_seq
      AND t.seq > (SELECT cut FROM turns WHERE session = pk AND seq = lease_seq - 1)),
  setup AS (
    SELECT (SELECT setup_id FROM turns WHERE session = pk AND seq <= lease_seq ORDER BY seq DESC LIMIT 1) AS id
    FROM leased)`;

const SELECT_CLAIMS = `${LEASED}
  SELECT claim, input, c.seq, (
    SELECT json_object('id', b.id, 'hash', hash, 'bytes', bytes) FROM turns t JOIN bodies b ON b.id = t.body_id
    WHERE t.session = pk AND t.seq = c.seq AND t.id = c.turn_id) AS body
  FROM leased CROSS JOIN turn_claims c ON c.session = pk AND claim IN (SELECT value FROM json_each(?4))`;
const SELECT_PAST = `${LEASED}
  SELECT past.seq, images, large_images, b.id, hash, bytes
  FROM past CROSS JOIN bodies b ON b.id = body_id ORDER BY past.seq`;
const SELECT_SETUP = `${LEASED} SELECT id, hash, bytes FROM bodies WHERE id = (SELECT id FROM setup)`;
const SELECT_PARTS = `${LEASED}
  SELECT body_id, text FROM body_parts
  WHERE body_id IN (SELECT body_id FROM past UNION SELECT id FROM setup EXCEPT SELECT value FROM json_each(?4))
    AND (SELECT total(bytes) FROM past CROSS JOIN bodies b ON b.id = past.body_id) <= ${MAX_HISTORY_BYTES}
  ORDER BY body_id, part`;
const SELECT_REUSE = `${LEASED}
  SELECT r.prompt_id, summary FROM leased l CROSS JOIN reuse r
  ON r.account_id = l.account_id AND r.agent_id = l.agent_id AND r.prompt_id IN ('', l.prompt_id)`;

/** Takes the session's lease and reads all that the turn needs, in one batch and before any spend. */
export async function openSession(
  tenant: Tenant,
  lease: Lease,
  options: OpenOptions,
): Promise<OpenedSession> {
  const { db } = tenant;
  const { agentId, userId, create, regenerate, claims, held } = options;
  const visible = [...lease.session, agentId, userId ?? null];
  const leased = [...lease.session, lease.token];
  const names = claims.map(({ claim }) => claim);
  const statements = [
    db
      .prepare(TAKE)
      .bind(
        ...visible,
        lease.token,
        regenerate ? 1 : 0,
        regenerate?.answerId ?? null,
        regenerate?.wholeLoop ? 1 : 0,
        JSON.stringify(names.filter((name) => !name.startsWith(KEY_CLAIM))),
      ),
    db.prepare(SELECT_SESSION).bind(...visible),
    db.prepare(SELECT_CLAIMS).bind(...leased, JSON.stringify(names)),
    db.prepare(SELECT_PAST).bind(...leased),
    db.prepare(SELECT_SETUP).bind(...leased),
    db.prepare(SELECT_PARTS).bind(...leased, JSON.stringify(held)),
    db.prepare(SELECT_REUSE).bind(...leased),
  ];
  if (create) {
    const { metadata, agentVersion } = create;
    statements.unshift(
      db
        .prepare(CREATE)
        .bind(...lease.session, agentId, userId ?? "", JSON.stringify(metadata), agentVersion),
    );
  }

  const sessionIn = (results: D1Result[]): SessionRow | undefined => rowsAt<SessionRow>(results, -6)[0];
  let results = await db.batch(statements);
  for (const pause of BUSY_PAUSES_MS) {
    const found = sessionIn(results);
    if (!found || found.lease === lease.token) break;
    await sleep(pause);
    results = await db.batch(statements);
  }
  const session = sessionIn(results);
  if (session?.lease !== lease.token) {
    lease.forget();
    if (session) throw sessionBusy();
    const whose = userId === undefined ? "" : ` of the user "${userId}"`;
    throw notFound(create ? `Agent ${agentId}` : `Session ${lease.session[1]}${whose}`);
  }
  return {
    created: create !== undefined && rowsAt(results, 0).length > 0,
    userId: session.user_id,
    metadata: parseJson(session.metadata),
    seq: session.lease_seq,
    replaces: session.replaces ? parseJson(session.replaces) : undefined,
    claims: rowsAt(results, -5),
    past: rowsAt(results, -4),
    setup: rowsAt<BodyRef>(results, -3)[0],
    inD1: joinParts(rowsAt<PartRow>(results, -2)),
    reuse: rowsAt(results, -1),
  };
}

export function sessionBusy(): PreambleError {
  const message =
    "The session has a turn running. Wait for it to end: one that has died lets go within a minute.";
  return new PreambleError("session_busy", message, { details: { reason: "turn_running" } });
}
