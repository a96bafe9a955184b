import type { D1Database } from "@cloudflare/workers-types";
import type { Run, RunFilters, RunWithText } from "../../contract/runs.ts";
import { toUsd } from "../../core/models/cost.ts";
import { conditions } from "./conditions.ts";
import { RUN_COLUMNS } from "./insert.ts";
import type { RunColumns, RunDetail } from "./row.ts";
import { latestStart, type Position, planScan } from "./run-scan.ts";

/** Runs that one page may look through for those that pass its filters. */
export const SCANNED_RUNS = 5_000;

type RunRow = Omit<RunColumns, "text"> & { seq: number };

function toRun(row: RunRow): Run {
  const detail: RunDetail = JSON.parse(row.detail);
  return {
    id: row.id,
    status: row.status,
    agentId: row.agent_id,
    agentVersion: row.agent_version,
    promptId: row.prompt_id,
    promptVersion: row.prompt_version,
    promptRef: row.prompt_ref,
    label: row.label,
    sessionId: row.session_id,
    userId: row.user_id,
    keyId: row.key_id,
    model: row.model,
    usage: {
      inputTokens: row.input_tokens,
      cacheReadTokens: row.cache_read_tokens,
      cacheWrite5mTokens: row.cache_write_5m_tokens,
      cacheWrite1hTokens: row.cache_write_1h_tokens,
      outputTokens: row.output_tokens,
    },
    costUsd: toUsd(row.cost_nano),
    savedUsd: toUsd(row.saved_nano),
    attempts: row.attempts,
    trimmedTokens: row.trimmed_tokens,
    groundingRatio: row.grounding_ratio,
    startedAt: new Date(row.started_at).toISOString(),
    durationMs: row.duration_ms,
    ...detail,
  };
}

/** With `userId`, another user's run is not found. */
export async function findRun(
  db: D1Database,
  accountId: string,
  id: string,
  userId?: string,
): Promise<RunWithText | undefined> {
  const where = conditions({ "id = ?": id, "account_id = ?": accountId, "user_id = ?": userId });
  const row = await db
    .prepare(`SELECT * FROM runs WHERE ${where.sql}`)
    .bind(...where.values)
    .first<RunRow & RunColumns>();
  return row ? { ...toRun(row), text: row.text && JSON.parse(row.text) } : undefined;
}

/** Newest first. A page can be short, or empty, and still have a next one. */
export async function listRuns(
  db: D1Database,
  accountId: string,
  filters: RunFilters,
  limit: number,
  after?: Position,
): Promise<{ data: Run[]; next?: Position }> {
  const before = await latestStart(db, accountId, filters, after);
  if (!before) return { data: [] };
  const { scan, matches } = planScan(accountId, filters, before);
  const { results } = await db
    .prepare(
      `SELECT seq, ${RUN_COLUMNS.join(", ")} FROM runs WHERE seq IN (
         SELECT seq FROM (SELECT * FROM ${scan.sql} LIMIT ${SCANNED_RUNS}) WHERE ${matches.sql}
         ORDER BY started_at DESC, seq DESC LIMIT ?)
       ORDER BY started_at DESC, seq DESC`,
    )
    .bind(...scan.values, ...matches.values, limit + 1)
    .all<RunRow>();

  const last =
    results.length > limit
      ? results[limit - 1]
      : await db
          .prepare(`SELECT started_at, seq FROM ${scan.sql} LIMIT 1 OFFSET ${SCANNED_RUNS - 1}`)
          .bind(...scan.values)
          .first<Pick<RunRow, "started_at" | "seq">>();
  return { data: results.slice(0, limit).map(toRun), next: last ? [last.started_at, last.seq] : undefined };
}
