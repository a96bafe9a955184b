import type { Judge, JudgeSet } from "../../contract/judges.ts";
import { PreambleError } from "../../core/errors.ts";
import { agreementOf, type PassCounts } from "../../core/judge/agreement.ts";
import { toUsd } from "../../core/models/cost.ts";
import { notFound } from "../access.ts";
import { getPrompt } from "../prompts/read.ts";
import { type Tenant, write } from "../write.ts";
import type { JudgeRow } from "./sample.ts";

const OF_PROMPT = "account_id = ?1 AND prompt_id = ?2";

const MONTHS = `SELECT month, spent_nano / 1e9 AS costUsd, scored, failed, over_limit AS overLimit
  FROM judge_months WHERE ${OF_PROMPT} ORDER BY month DESC LIMIT 12`;

/** D1 runs one query at a time, so reading every run of a busy prompt would keep calls waiting. */
const AGREEMENT_RUNS = 50_000;

const PASS_COUNTS = `SELECT other.name, count(*) AS count, sum(own.value >= 0.5) AS judgePassed,
    sum(other.value >= 0.5) AS otherPassed, sum(own.value >= 0.5 AND other.value >= 0.5) AS bothPassed
  FROM (SELECT id FROM runs INDEXED BY runs_by_prompt WHERE ${OF_PROMPT} AND started_at >= ?4
      ORDER BY started_at DESC LIMIT ${AGREEMENT_RUNS})
    CROSS JOIN scores AS own ON own.run_id = id AND own.name = ?3
    CROSS JOIN scores AS other ON other.run_id = id AND other.name != ?3
  GROUP BY other.name ORDER BY count DESC, other.name LIMIT 20`;

const SET = `INSERT INTO judges (account_id, prompt_id, name, rubric, model, sample_rate, limit_nano, since)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET name = excluded.name, rubric = excluded.rubric, model = excluded.model,
    sample_rate = excluded.sample_rate, limit_nano = excluded.limit_nano,
    since = iif((name, rubric, model) = (excluded.name, excluded.rubric, excluded.model), since, excluded.since)`;

export async function getJudge({ db, accountId }: Tenant, promptId: string): Promise<Judge> {
  const select = (sql: string, ...more: unknown[]) => db.prepare(sql).bind(accountId, promptId, ...more);
  const row = await select(`SELECT * FROM judges WHERE ${OF_PROMPT}`).first<JudgeRow>();
  if (!row) throw noJudge(promptId);
  const [months, counts] = await Promise.all([
    select(MONTHS).all<Judge["months"][number]>(),
    select(PASS_COUNTS, row.name, row.since).all<PassCounts & { name: string }>(),
  ]);
  return {
    rubric: row.rubric,
    name: row.name,
    model: row.model,
    sampleRate: row.sample_rate,
    monthlyLimitUsd: toUsd(row.limit_nano),
    months: months.results,
    agreement: counts.results.map((each) => ({ name: each.name, count: each.count, ...agreementOf(each) })),
  };
}

export async function setJudge(tenant: Tenant, promptId: string, judge: Required<JudgeSet>): Promise<void> {
  const { db, accountId } = tenant;
  const { name, rubric, model, sampleRate, monthlyLimitUsd } = judge;
  const prompt = await getPrompt(tenant, promptId);
  const details = { name: prompt.name, model, sampleRate, monthlyLimitUsd };
  const limitNano = Math.round(monthlyLimitUsd * 1e9);
  await write(tenant, { action: "judge.set", subjectId: promptId, details }, [
    {
      holds: "EXISTS (SELECT 1 FROM prompts WHERE account_id = ? AND id = ?)",
      values: [accountId, promptId],
      otherwise: notFound(`Prompt ${promptId}`),
    },
    {
      holds: "(SELECT keep_text FROM accounts WHERE id = ?)",
      values: [accountId],
      otherwise: new PreambleError(
        "invalid_request",
        "A judge reads the content of runs, and this account keeps none. Set keepText on the account first.",
      ),
    },
    db.prepare(SET).bind(accountId, promptId, name, rubric, model, sampleRate, limitNano, Date.now()),
  ]);
}

export async function deleteJudge(tenant: Tenant, promptId: string): Promise<void> {
  const { name } = await getPrompt(tenant, promptId);
  const values = [tenant.accountId, promptId];
  await write(tenant, { action: "judge.delete", subjectId: promptId, details: { name } }, [
    { holds: `EXISTS (SELECT 1 FROM judges WHERE ${OF_PROMPT})`, values, otherwise: noJudge(promptId) },
    tenant.db.prepare(`DELETE FROM judges WHERE ${OF_PROMPT}`).bind(...values),
  ]);
}

function noJudge(promptId: string): PreambleError {
  return notFound(`The judge of prompt ${promptId}`);
}
