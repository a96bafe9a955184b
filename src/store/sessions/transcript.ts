import { z } from "zod";
import type { MessagePage, MessagesQuery } from "../../contract/sessions.ts";
import type { StoredTurn } from "../../contract/sessions-stored.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { notFound } from "../access.ts";
import { decodeCursor, encodeCursor } from "../page.ts";
import type { Tenant } from "../write.ts";
import { Bodies, type BodyRef } from "./bodies.ts";
import { toMessages } from "./messages.ts";
import { ADDRESSED, addressValues, type SessionAddress } from "./records.ts";
import { rowsAt } from "./sql.ts";

/** Turns can hold images, so a page also ends here. It always has one turn. */
const MAX_PAGE_BYTES = 4_000_000;

interface TurnRow extends BodyRef {
  position: number;
  messages: number;
  /** The JSON of the next turn's `BodyRef`, if that turn holds this one's tool results. */
  next: string | null;
}

function selectTurns(range: string): string {
  return `SELECT position, messages, b.id, hash, bytes, (
      SELECT json_object('id', nb.id, 'hash', nb.hash, 'bytes', nb.bytes) FROM turns n JOIN bodies nb ON nb.id = n.body_id
      WHERE n.session = t.session AND n.seq = t.seq + 1 AND n.tool_results > 0) AS next
    FROM turns t CROSS JOIN bodies b ON b.id = t.body_id
    WHERE t.session = (SELECT pk FROM sessions WHERE ${ADDRESSED}) AND ${range} LIMIT ?6`;
}

const BACKWARD = selectTurns("position < ?5 ORDER BY position DESC");
// The first turn may begin before the cursor.
const FORWARD = selectTurns(`position + messages - 1 > ?5 AND position >= coalesce((
  SELECT max(position) FROM turns WHERE session = (SELECT pk FROM sessions WHERE ${ADDRESSED}) AND position <= ?5), 0)
  ORDER BY position`);

/** A page of messages, oldest first: the newest, those before `cursor`, or those past `after`. */
export async function readMessages(
  tenant: Tenant,
  kv: KVNamespace,
  address: SessionAddress,
  { cursor, after, limit }: MessagesQuery,
): Promise<MessagePage> {
  const { db } = tenant;
  const list = ["messages", address.sessionId];
  const forward = after !== undefined;
  const given = after ?? cursor;
  const from = given === undefined ? Number.MAX_SAFE_INTEGER : decodeCursor(list, given, z.int());
  const isWanted = (position: number): boolean => (forward ? position > from : position < from);

  const values = addressValues(tenant, address);
  const results = await db.batch([
    db.prepare(`SELECT 1 FROM sessions WHERE ${ADDRESSED}`).bind(...values),
    db.prepare(forward ? FORWARD : BACKWARD).bind(...values, from, limit + 1),
  ]);
  if (rowsAt(results, 0).length === 0) throw notFound(`Session ${address.sessionId}`);
  const candidates = rowsAt<TurnRow>(results, 1);
  const rows = enoughOf(candidates, limit, isWanted);

  const nextOf = ({ next }: TurnRow): BodyRef[] => (next ? [parseJson(next)] : []);
  const refs = new Map([...rows, ...rows.flatMap(nextOf)].map((ref) => [ref.id, ref]));
  const bodies = await Bodies.read({ DB: db, KV: kv }, [...refs.values()]);
  const read = (forward ? rows : rows.toReversed())
    .flatMap((row) => {
      const toolResults = nextOf(row).flatMap(({ id }) => bodies.get<StoredTurn>(id).toolResults);
      const messages = toMessages(bodies.get(row.id), toolResults);
      return messages.map((message, index) => ({ message, position: row.position + index }));
    })
    .filter(({ position }) => isWanted(position));

  const page = forward ? read.slice(0, limit) : read.slice(-limit);
  const hasMore = read.length > limit || candidates.length > rows.length;
  const cursorAt = (index: number): string | null =>
    page.length > 0 ? encodeCursor(list, page.at(index)?.position) : null;
  return {
    data: page.map(({ message }) => message),
    nextCursor: hasMore ? cursorAt(forward ? -1 : 0) : null,
    latestCursor: cursorAt(-1),
  };
}

function enoughOf(candidates: TurnRow[], limit: number, isWanted: (position: number) => boolean): TurnRow[] {
  let messages = 0;
  let bytes = 0;
  for (const [index, row] of candidates.entries()) {
    bytes += row.bytes;
    if (index > 0 && (messages >= limit || bytes > MAX_PAGE_BYTES)) return candidates.slice(0, index);
    for (let offset = 0; offset < row.messages; offset++) if (isWanted(row.position + offset)) messages++;
  }
  return candidates;
}
