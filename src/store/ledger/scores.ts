import type { D1Database } from "@cloudflare/workers-types";
import { MAX_SCORES, type Score, type ScoreCreate } from "../../contract/scores.ts";
import { invalidField } from "../../core/errors.ts";
import { notFound } from "../access.ts";
import { transact } from "../write.ts";

/** Sets a score on a run that is in the ledger, in place of any of that name. It checks no access. */
export async function putScore(db: D1Database, runId: string, score: ScoreCreate): Promise<Score> {
  const { name, comment = null } = score;
  const value = Number(score.value);
  await transact(db, [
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
         SELECT id, ?2, ?3, ?4, account_id, started_at FROM runs WHERE id = ?1
         ON CONFLICT DO UPDATE SET value = excluded.value, comment = excluded.comment`,
      )
      .bind(runId, name, value, comment),
  ]);
  return { runId, name, value, comment };
}

/** SQL for a JSON object of one column of a run's scores, by their names. */
export function scoresOfRun(column: "value" | "comment"): string {
  return `(SELECT json_group_object(name, ${column}) FROM scores WHERE run_id = runs.id AND ${column} IS NOT NULL)`;
}
