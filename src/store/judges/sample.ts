import { MAX_SCORES } from "../../contract/scores.ts";
import type { Judgement } from "../../core/judge/judge.ts";
import { enqueue, type Queues } from "../queue.ts";

// A trigger on `runs` puts a sample of them in `runs_to_judge`. A run stays there until a job takes it.

export interface JudgeRow {
  account_id: string;
  prompt_id: string;
  name: string;
  rubric: string;
  model: string;
  sample_rate: number;
  limit_nano: number;
  since: number;
}

const RUNS_PER_STEP = 50;
/** In case the queue refused the job, or lost it. */
const QUEUE_AGAIN_MS = 3_600_000;
const COMMENT_LENGTH = 2_000;

/** The sweep's part, in one query. True if more may be due. */
export async function queueJudgements(stores: Queues & { DB: D1Database }, now: number): Promise<boolean> {
  const { results } = await stores.DB.prepare(
    `UPDATE runs_to_judge SET due_at = ?1 + ${QUEUE_AGAIN_MS}
     WHERE run_id IN (SELECT run_id FROM runs_to_judge WHERE due_at <= ?1 ORDER BY due_at LIMIT ${RUNS_PER_STEP})
     RETURNING run_id`,
  )
    .bind(now)
    .all<{ run_id: string }>();
  await Promise.all(results.map(({ run_id }) => enqueue(stores, { type: "judge", runId: run_id })));
  return results.length === RUNS_PER_STEP;
}

/** Null if the judge or the run's content has gone since it was sampled. */
export function judgeOfRun(db: D1Database, runId: string): Promise<JudgeRow | null> {
  return db
    .prepare(
      "SELECT judges.* FROM runs JOIN judges USING (account_id, prompt_id) WHERE id = ? AND text IS NOT NULL",
    )
    .bind(runId)
    .first<JudgeRow>();
}

/** True for one caller only, so that a job which is delivered twice pays once. */
export async function takeSample(db: D1Database, runId: string): Promise<boolean> {
  const taken = await db
    .prepare("DELETE FROM runs_to_judge WHERE run_id = ? RETURNING 1")
    .bind(runId)
    .first();
  return taken !== null;
}

/** It replaces nobody's score. The reason may repeat a user's words, so a run that was erased meanwhile gets none. */
export async function saveJudgement(
  db: D1Database,
  runId: string,
  name: string,
  { passed, reason }: Judgement,
): Promise<void> {
  await db
    .prepare(
      `INSERT INTO scores (run_id, name, value, comment, account_id, started_at)
       SELECT id, ?2, ?3, iif(text IS NULL, NULL, ?4), account_id, started_at FROM runs
       WHERE id = ?1 AND (SELECT count(*) FROM scores WHERE run_id = ?1) < ${MAX_SCORES}
       ON CONFLICT DO NOTHING`,
    )
    .bind(runId, name, Number(passed), reason.slice(0, COMMENT_LENGTH).toWellFormed())
    .run();
}
