import { z } from "zod";
import type { Page } from "../../contract/common.ts";
import type { Claim, StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import { MAX_RECORDS, type SessionRecord } from "../../contract/sessions-transfer.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { decodeCursor, encodeCursor, MAX_PAGE_BYTES } from "../page.ts";
import type { Tenant } from "../write.ts";
import { Bodies, type BodyRef } from "./bodies.ts";
import { type SessionRow, toSession } from "./records.ts";
import { bodyRefSql, rowsAt } from "./sql.ts";

/** A session's own record has seq 0. The rest is JSON. */
interface Row {
  id: string;
  seq: number;
  bytes: number;
  turn_id: string | null;
  follows: string | null;
  body: string | null;
  setup: string | null;
}

// ?2, ?3 and ?5 are the session, seq and id of the last turn written. If that turn has since been regenerated, the
// session ends there: what comes after it now belongs to another branch.
const SELECT_INDEX = `WITH next AS (
    SELECT pk, id, octet_length(metadata) AS bytes FROM sessions WHERE account_id = ?1 AND id >= ?2 ORDER BY id LIMIT ?4 + 1)
  SELECT id, 0 AS seq, bytes, NULL AS turn_id, NULL AS follows, NULL AS body, NULL AS setup FROM next WHERE id > ?2
  UNION ALL
  SELECT next.id, t.seq, 0, t.id, p.id, ${bodyRefSql("t.body_id")},
    iif(t.setup_id IS p.setup_id, NULL, ${bodyRefSql("t.setup_id")})
  FROM next CROSS JOIN turns t
    ON t.session = pk AND t.seq > iif(next.id = ?2, ?3, 0) AND t.seq <= iif(next.id = ?2, ?3, 0) + ?4
    LEFT JOIN turns p ON p.session = pk AND p.seq = t.seq - 1
  WHERE next.id <> ?2 OR ?3 = 0 OR ?5 = (SELECT id FROM turns WHERE session = pk AND seq = ?3)
  ORDER BY 1, 2 LIMIT ?4`;

const SELECT_SESSIONS =
  "SELECT * FROM sessions WHERE account_id = ? AND id IN (SELECT value FROM json_each(?))";
const SELECT_CLAIMS = `SELECT turn_id, claim, input FROM sessions s CROSS JOIN turn_claims ON session = pk
  WHERE account_id = ?1 AND s.id IN (SELECT value ->> 0 FROM json_each(?2))
    AND (s.id, seq) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?2))`;

const SELECT_BODIES = "SELECT id FROM bodies WHERE id IN (SELECT value FROM json_each(?))";

const Position = z.tuple([z.string(), z.int(), z.string().nullable()]);

function refsOf({ body, setup }: Row): BodyRef[] {
  return [body, setup].flatMap((json) => (json ? [parseJson(json)] : []));
}

/** A page of an account's sessions and turns, in three D1 queries and a few KV reads. */
export async function exportSessions(
  { db, accountId }: Tenant,
  kv: KVNamespace,
  cursor?: string,
): Promise<Page<SessionRecord>> {
  const list = ["session records", accountId];
  const [afterId, afterSeq, afterTurn] =
    cursor === undefined ? ["", 0, null] : decodeCursor(list, cursor, Position);
  const index = await db
    .prepare(SELECT_INDEX)
    .bind(accountId, afterId, afterSeq, MAX_RECORDS + 1, afterTurn)
    .all<Row>();
  let bytes = 0;
  const rows = index.results.slice(0, MAX_RECORDS).filter((row, position) => {
    bytes += refsOf(row).reduce((sum, ref) => sum + ref.bytes, row.bytes);
    return position === 0 || bytes <= MAX_PAGE_BYTES;
  });

  const refs = rows.flatMap(refsOf);
  const bodies = await Bodies.read({ DB: db, KV: kv }, refs);
  const results = await db.batch([
    db
      .prepare(SELECT_SESSIONS)
      .bind(accountId, JSON.stringify(rows.map((row) => (row.seq === 0 ? row.id : "")))),
    db.prepare(SELECT_CLAIMS).bind(accountId, JSON.stringify(rows.map(({ id, seq }) => [id, seq]))),
    db.prepare(SELECT_BODIES).bind(JSON.stringify(refs.map(({ id }) => id))),
  ]);
  const sessions = rowsAt<SessionRow>(results, 0);
  const claimed = rowsAt<Claim & { turn_id: string }>(results, 1);

  const stillStored = new Set([...sessions, ...rowsAt<{ id: string }>(results, 2)].map(({ id }) => id));

  // A session or a turn that was deleted since the index was read is left out, with all that follows from it.
  const ended = new Set<string>();
  const data = rows.flatMap((row): SessionRecord[] => {
    const [body, setup] = refsOf(row);
    if (!stillStored.has((body ?? row).id)) ended.add(row.id);
    if (ended.has(row.id)) return [];
    if (!body) return sessions.filter(({ id }) => id === row.id).map(toHead);
    const turn = bodies.get<StoredTurn>(body.id);
    const claims = claimed
      .filter(({ turn_id: turnId }) => turnId === turn.answer.result.id)
      .map(({ claim, input }) => ({ claim, input }));
    return [
      {
        type: "turn",
        sessionId: row.id,
        seq: row.seq,
        follows: row.follows ?? undefined,
        setup: setup && bodies.get<StoredSetup>(setup.id),
        turn,
        claims,
      },
    ];
  });
  const last = rows.at(-1);
  const hasMore = last && index.results.length > rows.length;
  if (!hasMore) return { data, nextCursor: null };
  const seq = ended.has(last.id) ? Number.MAX_SAFE_INTEGER : last.seq;
  return { data, nextCursor: encodeCursor(list, [last.id, seq, last.turn_id]) };
}

function toHead(row: SessionRow): SessionRecord {
  const { id, agentId, userId, metadata, createdAt, updatedAt } = toSession(row);
  return {
    type: "session",
    id,
    agentId,
    agentVersion: row.agent_version,
    userId,
    metadata,
    createdAt,
    updatedAt,
  };
}
