import type { D1Database, D1PreparedStatement } from "@cloudflare/workers-types";
import { DAY_MS } from "../../core/lib/days.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { CallShape } from "../../core/prompts/compatibility.ts";

export const RECENT_MS = 30 * DAY_MS;
const MAX_CALLERS = 500;
const MAX_COUNTED = 10_000;

/** One key's way of calling. */
export interface Caller extends CallShape {
  /** The same for equal callers, whichever query found them. */
  id: string;
  promptId: string | null;
  /** `""` for a bare name while there was no production label, and `@v3` for a call that named that version. */
  label: string;
  /** The prompt's name at the time. */
  name?: string;
  /** These two are unknown for a caller that the first release noted, if its runs were gone by the upgrade. */
  keyId?: string;
  agentId?: string;
}

/** Whose calls to read. */
export type CallScope = { promptIds: string[] } | { agentId: string };

interface CallerRow {
  prompt_id: string | null;
  label: string;
  shape: string;
  last_at: number;
}

function toCaller({ prompt_id: promptId, label, shape, last_at: lastAt }: CallerRow): Caller {
  const facts = Object.entries(parseJson(shape)).filter(([, value]) => value !== null);
  const known = { variables: [], outputFields: [], traits: [], ...Object.fromEntries(facts) };
  return { ...known, id: `${promptId} ${label} ${shape}`, promptId, label, lastAt };
}

/**
 * The different ways in which a prompt was called with success through a label in the last 30 days: the 500 most
 * recent. A null label means calls by bare name, made while the prompt had no production label.
 */
export async function recentCallers(
  db: D1Database,
  accountId: string,
  promptId: string,
  label: string | null,
  now: number,
): Promise<Caller[]> {
  return readCallers(db, "prompt_id = ?3 AND label = ?4", [
    accountId,
    now - RECENT_MS,
    promptId,
    label ?? "",
  ]);
}

/** Like `recentCallers`, through any label or version. */
export function allCallers(
  db: D1Database,
  accountId: string,
  promptIds: string[],
  now: number,
): Promise<Caller[]> {
  const values = [accountId, now - RECENT_MS, JSON.stringify(promptIds)];
  return readCallers(db, "prompt_id IN (SELECT value FROM json_each(?3))", values);
}

async function readCallers(db: D1Database, where: string, values: unknown[]): Promise<Caller[]> {
  const { results } = await db
    .prepare(
      `SELECT prompt_id, label, shape, last_at FROM prompt_callers INDEXED BY prompt_callers_by_label
       WHERE account_id = ?1 AND last_at >= ?2 AND ${where} ORDER BY last_at DESC LIMIT ${MAX_CALLERS}`,
    )
    .bind(...values)
    .all<CallerRow>();
  return results.map(toCaller);
}

export interface CallCounts {
  callers: (Caller & { calls: number })[];
  /** False if the last 30 days hold more calls than were counted. */
  complete: boolean;
}

/** Counts from the newest runs. A counter in `prompt_callers` would cost every call one more write. */
export async function countCalls(
  db: D1Database,
  accountId: string,
  scope: CallScope,
  now: number,
): Promise<CallCounts> {
  const [column, ids] = "agentId" in scope ? ["agent_id", [scope.agentId]] : ["prompt_id", scope.promptIds];
  // Ordering by the column too makes SQLite use its index, and not read the runs of the whole account.
  const { results } = await db
    .prepare(
      `SELECT prompt_id, label, shape, max(started_at) AS last_at, count(*) AS calls, sum(count(*)) OVER () AS counted
       FROM (SELECT * FROM calls WHERE account_id = ?1 AND started_at >= ?2
         AND ${column} IN (SELECT value FROM json_each(?3)) ORDER BY ${column} DESC, started_at DESC LIMIT ${MAX_COUNTED})
       GROUP BY prompt_id, label, shape ORDER BY last_at DESC LIMIT ${MAX_CALLERS}`,
    )
    .bind(accountId, now - RECENT_MS, JSON.stringify(ids))
    .all<CallerRow & { calls: number; counted: number }>();
  return {
    callers: results.map((row) => ({ ...toCaller(row), calls: row.calls })),
    complete: results.length < MAX_CALLERS && (results[0]?.counted ?? 0) < MAX_COUNTED,
  };
}

export function expireCallers(db: D1Database, now: number): D1PreparedStatement {
  return db.prepare("DELETE FROM prompt_callers WHERE last_at < ?").bind(now - RECENT_MS);
}
