import type { D1Database } from "@cloudflare/workers-types";
import { conditions } from "../conditions.ts";
import { type UsageFilter, usageRows } from "./usage-filter.ts";

/** Rows of daily totals that one ranking may add up. */
export const RANKED_ROWS = 10_000;

export interface Ranking {
  subjects: string[];
  exact: boolean;
}

/**
 * The ids of the users or sessions that used the most tokens. If that takes more than `RANKED_ROWS` rows, only the
 * largest rows of each slice (one day of one prompt on one agent) are read, and the ranking is not `exact`.
 */
export async function heaviest(
  db: D1Database,
  grain: "user" | "session",
  filter: UsageFilter,
  limit: number,
): Promise<Ranking> {
  const rows = usageRows(filter);
  const slices = `WITH slices AS MATERIALIZED (SELECT DISTINCT day, agent_id, prompt_id FROM ${rows.sql})`;
  const owner = conditions({ "u.account_id = ?": filter.accountId, "u.user_id = ?": filter.userId });
  const index = filter.userId === undefined ? "usage_by_weight" : "usage_by_owner";
  const table = `usage_daily AS u INDEXED BY ${index}`;
  const inSlice = `${owner.sql} AND u.grain = '${grain}' AND u.grain != 'account'
    AND u.day = slices.day AND u.agent_id = slices.agent_id AND u.prompt_id = slices.prompt_id`;

  const size = await db
    .prepare(
      `${slices} SELECT (SELECT count(*) FROM slices) AS slices, count(*) AS rows
       FROM (SELECT 1 FROM slices CROSS JOIN ${table} WHERE ${inSlice} LIMIT ?)`,
    )
    .bind(...rows.values, ...owner.values, RANKED_ROWS + 1)
    .first<{ slices: number; rows: number }>();
  if (!size?.rows) return { subjects: [], exact: true };

  const exact = size.rows <= RANKED_ROWS;
  const rowsPerSlice = exact ? RANKED_ROWS : Math.max(limit, Math.floor(RANKED_ROWS / size.slices));
  const rest = conditions({ "prompt_version = ?": filter.promptVersion, "session_id = ?": filter.sessionId });
  const { results } = await db
    .prepare(
      `${slices} SELECT subject FROM slices CROSS JOIN usage_daily
       WHERE usage_daily.rowid IN (SELECT u.rowid FROM ${table} WHERE ${inSlice} ORDER BY u.tokens DESC LIMIT ?)
         AND ${rest.sql}
       GROUP BY subject ORDER BY sum(tokens) DESC, subject LIMIT ?`,
    )
    .bind(...rows.values, ...owner.values, rowsPerSlice, ...rest.values, exact ? limit : 2 * limit)
    .all<{ subject: string }>();
  return { subjects: results.map((row) => row.subject), exact };
}
