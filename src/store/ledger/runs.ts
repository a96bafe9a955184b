import type { D1Database } from "@cloudflare/workers-types";
import type { Page } from "../../contract/common.ts";
import type { Run, RunQuery, RunWithText } from "../../contract/runs.ts";
import { timeOfRunId } from "../../core/lib/ids.ts";
import { canonicalJson } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { toUsd } from "../../core/models/cost.ts";
import { decodeCursor, encodeCursor, MAX_PAGE_BYTES, toTimestamp } from "../page.ts";
import { sleep } from "../sleep.ts";
import { firstBatch } from "./insert.ts";
import { RUN_COLUMNS, type RunDetail, type RunRow } from "./row.ts";
import { latestStart, Position, planScan } from "./run-scan.ts";
import { scoresOfRun } from "./scores.ts";

/** Runs that one page may look through for those that pass its filters. */
export const SCANNED_RUNS = 5_000;

/** Between looks for a run that is not there yet: five seconds in all. */
const PAUSES_MS = [25, 75, 150, 250, 500, 500, 500, 1_000, 1_000, 1_000];
/** An id older than this names a run that has arrived, or one that never will. */
const LONGEST_RUN_MS = 2 * 3_600_000;

/** A list leaves out the kept text, which can be large. */
const LISTED_COLUMNS = RUN_COLUMNS.filter((column) => column !== "text").map((column) => `runs.${column}`);

type ListedRow = Omit<RunRow, "text"> & { scores: string };

interface MatchedRun {
  seq: number;
  started_at: number;
  bytes: number;
}

function toRun(row: ListedRow): Run {
  const { traits: _, ...detail }: RunDetail = parseJson(row.detail);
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
    scores: parseJson(row.scores),
    startedAt: toTimestamp(row.started_at),
    durationMs: row.duration_ms,
    ...detail,
  };
}

/** With `userId`, another user's run is not found. A run that may still be in the queue is waited for. */
export async function findRun(
  db: D1Database,
  accountId: string,
  id: string,
  userId?: string,
): Promise<RunWithText | undefined> {
  const select = db
    .prepare(
      `SELECT *, ${scoresOfRun("value")} AS scores, ${scoresOfRun("comment")} AS comments FROM runs WHERE id = ?`,
    )
    .bind(id);
  const read = () => select.first<RunRow & ListedRow & { comments: string }>();
  let row = await read();
  const isRecent = Math.abs(Date.now() - timeOfRunId(id)) < LONGEST_RUN_MS;
  for (const pause of isRecent ? PAUSES_MS : []) {
    if (row) break;
    await sleep(pause);
    row = await read();
  }
  if (row?.account_id !== accountId || (userId !== undefined && row.user_id !== userId)) return undefined;
  return {
    ...toRun(row),
    text: row.text && parseJson(row.text),
    hasContent: Boolean(row.has_content && row.text),
    scoreComments: parseJson(row.comments),
  };
}

async function readRuns(db: D1Database, found: MatchedRun[]): Promise<Run[]> {
  const { results } = await db
    .prepare(
      `SELECT ${LISTED_COLUMNS.join(", ")}, ${scoresOfRun("value")} AS scores
       FROM json_each(?) AS found CROSS JOIN runs ON seq = found.value ORDER BY found.key`,
    )
    .bind(JSON.stringify(found.map((run) => run.seq)))
    .all<ListedRow>();
  return results.map(toRun);
}

/** Newest first. A page can be short, or empty, and still have a next one. */
export async function listRuns(
  db: D1Database,
  accountId: string,
  { cursor, limit, ...filters }: RunQuery,
): Promise<Page<Run>> {
  const list = ["runs", accountId, canonicalJson(filters)];
  const after = cursor === undefined ? undefined : decodeCursor(list, cursor, Position);
  const start = await latestStart(db, accountId, filters, after);
  if (!start) return { data: [], nextCursor: null };

  const { scan, matches } = planScan(accountId, filters, start);
  const { results: found } = await db
    .prepare(
      `SELECT seq, started_at, octet_length(detail) AS bytes
       FROM (SELECT * FROM ${scan.sql} LIMIT ${SCANNED_RUNS}) WHERE ${matches.sql}
       ORDER BY started_at DESC, seq DESC LIMIT ?`,
    )
    .bind(...scan.values, ...matches.values, limit + 1)
    .all<MatchedRun>();
  const page = firstBatch(found.slice(0, limit), (run) => run.bytes, MAX_PAGE_BYTES);
  const endOfScan = db
    .prepare(`SELECT seq, started_at FROM ${scan.sql} LIMIT 1 OFFSET ${SCANNED_RUNS - 1}`)
    .bind(...scan.values);

  const [data, last] = await Promise.all([
    readRuns(db, page),
    found.length > page.length ? page.at(-1) : endOfScan.first<Omit<MatchedRun, "bytes">>(),
  ]);
  return { data, nextCursor: last ? encodeCursor(list, [last.started_at, last.seq]) : null };
}
