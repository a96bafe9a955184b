import { DAY_MS } from "../../core/lib/days.ts";
import { type Erased, WITHOUT_PROMPT, WITHOUT_USER } from "./erased-run.ts";
import { erasePromptNames, eraseUserTotals } from "./totals.ts";

/** Few enough that D1, which runs one query at a time, keeps no call waiting long. */
const SESSIONS_PER_STEP = 200;
const ROWS_PER_STEP = 5_000;
/** Far longer than a row can stay in the queues. */
const REMEMBER_MS = 30 * DAY_MS;

interface Erasure {
  accountId: string;
  subject: string;
}

// ?1 is the account and ?2 the erasure's subject. Once it is finished these two are NULL, and a step does nothing.
const ERASURE = "account_id = ?1 AND subject = ?2";
const USER = `(SELECT user_id FROM erasures WHERE ${ERASURE})`;
const PROMPTS = `(SELECT prompt_ids FROM erasures WHERE ${ERASURE})`;

const SESSIONS = `SELECT pk FROM sessions INDEXED BY sessions_by_user
  WHERE account_id = ?1 AND agent_id IN (SELECT id FROM agents WHERE account_id = ?1) AND user_id = ${USER}`;
const SESSION_TOTALS = `SELECT rowid FROM usage_daily INDEXED BY usage_by_owner
  WHERE grain = 'session' AND account_id = ?1 AND user_id = ${USER}`;
const USER_RUNS = `SELECT seq FROM runs INDEXED BY runs_by_user
  WHERE user_id != '' AND account_id = ?1 AND user_id = ${USER}`;
const PROMPT_RUNS = `SELECT seq FROM json_each(${PROMPTS}) CROSS JOIN runs INDEXED BY runs_by_prompt
  ON account_id = ?1 AND prompt_id = value WHERE prompt_ref IS NOT NULL`;

function eraseRuns(erased: Erased, runs: string): string {
  const changes = Object.entries(erased).map(([column, erase]) => `${column} = ${erase(column)}`);
  return `UPDATE runs SET ${changes} WHERE seq IN (${runs} LIMIT ${ROWS_PER_STEP})`;
}

const STEP = [
  eraseRuns(WITHOUT_USER, USER_RUNS),
  eraseRuns(WITHOUT_PROMPT, PROMPT_RUNS),
  // Their turns go with them, and leave tombstones by which the sweep purges KV.
  `DELETE FROM sessions WHERE pk IN (${SESSIONS} LIMIT ${SESSIONS_PER_STEP})`,
  `DELETE FROM usage_daily WHERE rowid IN (${SESSION_TOTALS} LIMIT ${ROWS_PER_STEP})`,
  ...eraseUserTotals(USER),
  ...erasePromptNames(PROMPTS, USER),
];

const FINISH = `UPDATE erasures SET user_id = NULL, prompt_ids = NULL, erased_at = max(erased_at, ?3)
  WHERE ${ERASURE} AND user_id IS NOT NULL
    AND ${[SESSIONS, SESSION_TOTALS, USER_RUNS, PROMPT_RUNS].map((rows) => `NOT EXISTS (${rows})`).join(" AND ")}
  RETURNING 1 AS finished`;

/** For one transaction: erases a share of a user's sessions, runs and totals, and ends the erasure if that was all. */
export function eraseStep(
  db: D1Database,
  { accountId, subject }: Erasure,
  now: number,
): D1PreparedStatement[] {
  return [
    ...STEP.map((sql) => db.prepare(sql).bind(accountId, subject)),
    db.prepare(FINISH).bind(accountId, subject, now),
  ];
}

export function isFinished(batch: D1Result<{ finished?: 1 }>[]): boolean {
  return batch.some(({ results }) => results[0]?.finished);
}

/** The sweep's part, in two queries. True if it found an erasure to go on with. */
export async function finishErasures({ DB: db }: { DB: D1Database }, now: number): Promise<boolean> {
  const [, unfinished] = await db.batch<Erasure>([
    db.prepare("DELETE FROM erasures WHERE erased_at < ? AND user_id IS NULL").bind(now - REMEMBER_MS),
    db.prepare(
      "SELECT account_id AS accountId, subject FROM erasures WHERE user_id IS NOT NULL ORDER BY erased_at LIMIT 1",
    ),
  ]);
  const erasure = unfinished?.results[0];
  if (erasure) await db.batch(eraseStep(db, erasure, now));
  return erasure !== undefined;
}
