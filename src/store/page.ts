import { decodeBase64Url, encodeBase64Url } from "hono/utils/encode";
import { z } from "zod";
import type { Page } from "../contract/common.ts";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { conditions, type SqlValue } from "./conditions.ts";

/** Records can be large, so a page also ends here. That keeps it well inside a Worker's memory. */
export const MAX_PAGE_BYTES = 3_000_000;

/** `list` names the list and its filters. A cursor works only with the one that it came from. */
export function encodeCursor(list: unknown, position: unknown): string {
  const bytes = new TextEncoder().encode(JSON.stringify([list, position]));
  return encodeBase64Url(new Uint8Array(bytes).buffer).replaceAll("=", "");
}

export function decodeCursor<Position>(
  list: unknown,
  cursor: string,
  position: z.ZodType<Position>,
): Position {
  try {
    const [from, at] = parseJson(new TextDecoder().decode(decodeBase64Url(cursor)));
    if (JSON.stringify(from) === JSON.stringify(list)) return position.parse(at);
  } catch {
    // A cursor that cannot be read gets the same answer as one from another list.
  }
  throw new PreambleError("invalid_cursor", "This cursor is not from this list. Start again without it.", {
    param: "/cursor",
  });
}

export interface Listing {
  name: string;
  /** `SELECT` list and `FROM` clause. */
  columns: string;
  from: string;
  /** SQL conditions, each with one `?`, and their values. One whose value is undefined is left out. */
  where: Record<string, SqlValue | undefined>;
  /** An integer column. The page runs from its highest value down. */
  position: string;
  /** Text columns that can be large. */
  large?: string[];
}

export async function readPage<Row, Item>(
  db: D1Database,
  { name, columns, from, where, position, large = [] }: Listing,
  { cursor, limit }: { cursor?: string; limit: number },
  present: (row: Row) => Item,
): Promise<Page<Item>> {
  const list = [name, ...Object.values(where)];
  const after = cursor === undefined ? undefined : decodeCursor(list, cursor, z.int());
  const { sql: matches, values } = conditions({ ...where, [`${position} < ?`]: after });
  const bytes = ["0", ...large.map((column) => `octet_length(${column})`)].join(" + ");

  const { results } = await db
    .prepare(
      `WITH candidates AS (
         SELECT ${position} AS at, ${bytes} AS bytes FROM ${from} WHERE ${matches} ORDER BY 1 DESC LIMIT ${limit + 1}
       ), sized AS (SELECT at, sum(bytes) OVER (ORDER BY at DESC) - bytes AS before FROM candidates)
       SELECT ${columns}, ${position} AS at, (SELECT count(*) FROM candidates) AS candidates FROM ${from}
       WHERE ${matches} AND ${position} IN (SELECT at FROM sized WHERE before < ${MAX_PAGE_BYTES})
       ORDER BY ${position} DESC LIMIT ${limit}`,
    )
    .bind(...values, ...values)
    .all<Row & { at: number; candidates: number }>();
  const last = results.at(-1);
  return {
    data: results.map(present),
    nextCursor: last && last.candidates > results.length ? encodeCursor(list, last.at) : null,
  };
}

export function toTimestamp(ms: number): string {
  return new Date(ms).toISOString();
}
