import type { D1Database, D1PreparedStatement } from "@cloudflare/workers-types";
import { DAY_MS } from "../../core/lib/days.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { CallShape } from "../../core/prompts/compatibility.ts";

const RECENT_MS = 30 * DAY_MS;
const MAX_CALLERS = 100;

/**
 * The different ways in which a prompt was called with success through a label in the last 30 days: the 100 most
 * recent. A null label means calls by bare name, made while the prompt had no production label.
 */
export async function recentCallers(
  db: D1Database,
  accountId: string,
  promptId: string,
  label: string | null,
  now: number,
): Promise<CallShape[]> {
  const { results } = await db
    .prepare(
      `SELECT variables, output_fields, later_turn, last_at FROM prompt_callers INDEXED BY prompt_callers_by_label
       WHERE account_id = ? AND prompt_id = ? AND label = ? AND last_at >= ? ORDER BY last_at DESC LIMIT ?`,
    )
    .bind(accountId, promptId, label ?? "", now - RECENT_MS, MAX_CALLERS)
    .all<{
      variables: string;
      output_fields: string;
      later_turn: CallShape["laterTurn"] | "";
      last_at: number;
    }>();
  return results.map((row) => ({
    variables: parseJson(row.variables),
    outputFields: parseJson(row.output_fields),
    laterTurn: row.later_turn || undefined,
    lastAt: row.last_at,
  }));
}

export function expireCallers(db: D1Database, now: number): D1PreparedStatement {
  return db.prepare("DELETE FROM prompt_callers WHERE last_at < ?").bind(now - RECENT_MS);
}
