import type { D1Database } from "@cloudflare/workers-types";
import { MAX_SCORES, type Score, type ScoreCreate } from "../../contract/scores.ts";
import { invalidField } from "../../core/errors.ts";
import { notFound } from "../access.ts";
import { ERASED_UNIT } from "../erasure/erased-run.ts";
import { transact } from "../write.ts";

/** SQL for whether a run's user was erased, or its chat session is gone. An id of another shape names no chat session. */
const IS_FORGOTTEN = `sampling_unit = ${ERASED_UNIT} OR (session_id GLOB 'ss_????????????????'
  AND NOT EXISTS (SELECT 1 FROM sessions WHERE account_id = runs.account_id AND id = runs.session_id))`;

/** Sets a score on a run that is in the ledger, in place of any of that name. It checks no access. */
export async function putScore(db: D1Database, runId: string, score: ScoreCreate): Promise<Score> {
  const { name, comment = null } = score;
  const value = Number(score.value);
  const results = await transact<Pick<Score, "comment">>(db, [
    {
      holds: "EXISTS (SELECT 1 FROM runs WHERE id = ?)",
      values: [runId],
      otherwise: notFound(`Run ${runId}`),
    },
    {
      holds: "(SELECT count(*) FROM scores WHERE run_id = ? AND name != ?) < ?",
      values: [runId, name, MAX_SCORES],
      otherwise: invalidField("/name", `The run has its ${MAX_SCORES} scores. Use one of their names.`),
    },
    db
      .prepare(
        `INSERT INTO scores (run_id, name, value, comment, account_id, started_at)
         SELECT id, ?2, ?3, iif(${IS_FORGOTTEN}, NULL, ?4), account_id, started_at FROM runs WHERE id = ?1
         ON CONFLICT DO UPDATE SET value = excluded.value, comment = excluded.comment RETURNING comment`,
      )
      .bind(runId, name, value, comment),
  ]);
  return { runId, name, value, comment: results.at(-1)?.results[0]?.comment ?? null };
}

/** SQL for a JSON object of one column of a run's scores, by their names. */
export function scoresOfRun(column: "value" | "comment"): string {
  return `(SELECT json_group_object(name, ${column}) FROM scores WHERE run_id = runs.id AND ${column} IS NOT NULL)`;
}
