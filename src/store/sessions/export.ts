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
  body: string | null;
  setup: string | null;
}

const SELECT_INDEX = `WITH next AS (
    SELECT pk, id, octet_length(metadata) AS bytes FROM sessions WHERE account_id = ?1 AND id >= ?2 ORDER BY id LIMIT ?4 + 1)
  SELECT id, 0 AS seq, bytes, NULL AS body, NULL AS setup FROM next WHERE id > ?2
  UNION ALL
  SELECT next.id, t.seq, 0, ${bodyRefSql("t.body_id")},
    iif(t.setup_id IS (SELECT setup_id FROM turns WHERE session = pk AND seq = t.seq - 1), NULL, ${bodyRefSql("t.setup_id")})
  FROM next CROSS JOIN turns t
    ON t.session = pk AND t.seq > iif(next.id = ?2, ?3, 0) AND t.seq <= iif(next.id = ?2, ?3, 0) + ?4
  ORDER BY 1, 2 LIMIT ?4`;

const SELECT_SESSIONS =
  "SELECT * FROM sessions WHERE account_id = ? AND id IN (SELECT value FROM json_each(?))";
const SELECT_CLAIMS = `SELECT turn_id, claim, input FROM sessions s CROSS JOIN turn_claims ON session = pk
  WHERE account_id = ?1 AND s.id IN (SELECT value ->> 0 FROM json_each(?2))
    AND (s.id, seq) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?2))`;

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
  const after = cursor === undefined ? ["", 0] : decodeCursor(list, cursor, z.tuple([z.string(), z.int()]));
  const index = await db
    .prepare(SELECT_INDEX)
    .bind(accountId, ...after, MAX_RECORDS + 1)
    .all<Row>();
  let bytes = 0;
  const rows = index.results.slice(0, MAX_RECORDS).filter((row, position) => {
    bytes += refsOf(row).reduce((sum, ref) => sum + ref.bytes, row.bytes);
    return position === 0 || bytes <= MAX_PAGE_BYTES;
  });

  const bodies = await Bodies.read({ DB: db, KV: kv }, rows.flatMap(refsOf));
  const results = await db.batch([
    db
      .prepare(SELECT_SESSIONS)
      .bind(accountId, JSON.stringify(rows.map((row) => (row.seq === 0 ? row.id : "")))),
    db.prepare(SELECT_CLAIMS).bind(accountId, JSON.stringify(rows.map(({ id, seq }) => [id, seq]))),
  ]);
  const sessions = rowsAt<SessionRow>(results, 0);
  const claimed = rowsAt<Claim & { turn_id: string }>(results, 1);

  // A session that was deleted since the index was read has no record, and its turns alone could not be imported.
  const gone = rows.filter((row) => row.seq === 0 && !sessions.some(({ id }) => id === row.id));

  const data = rows.flatMap((row): SessionRecord[] => {
    if (gone.some(({ id }) => id === row.id)) return [];
    const [body, setup] = refsOf(row);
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
        setup: setup && bodies.get<StoredSetup>(setup.id),
        turn,
        claims,
      },
    ];
  });
  const last = rows.at(-1);
  const hasMore = last && index.results.length > rows.length;
  return { data, nextCursor: hasMore ? encodeCursor(list, [last.id, last.seq]) : null };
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
