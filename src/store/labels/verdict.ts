import type { CanaryVerdict } from "../../contract/labels.ts";
import { compareCanary, MeasureComparison, NO_RUNS, type SideSums } from "../../core/canary/compare.ts";
import { notFound } from "../access.ts";
import { toTimestamp } from "../page.ts";
import { getPrompt } from "../prompts/read.ts";
import type { Tenant } from "../write.ts";
import { findLabel, type LabelRow } from "./read.ts";

/** The first runs and not the latest: a window that slides would be a new test each time, and fail one in the end. */
const MAX_RUNS = 50_000;
const MAX_SCORE_NAMES = 20;

/** A call that failed costs little, which must not make a failing version look cheap. */
const VALUE_OF_RUN = {
  errors: "status != 'succeeded'",
  attempts: "nullif(attempts, 0)",
  grounding: "grounding_ratio",
  cost: "iif(status = 'succeeded', cost_nano / 1e9, NULL)",
};

const MEASURES = Object.entries(VALUE_OF_RUN);

const READ = `WITH chosen AS MATERIALIZED (
    SELECT id, prompt_version, coalesce(sampling_unit, nullif(user_id, ''), session_id, id) AS unit,
      ${MEASURES.map(([name, value]) => `${value} AS ${name}`)}
    FROM runs INDEXED BY runs_by_prompt
    WHERE account_id = ?1 AND prompt_id = ?2 AND started_at >= ?3 AND label = ?4 AND prompt_version IN (?5, ?6)
      AND status != 'cancelled'
    ORDER BY started_at LIMIT ${MAX_RUNS}),
  units AS MATERIALIZED (
    SELECT prompt_version, ${MEASURES.map(([name]) => `avg(${name}) AS ${name}, count(${name}) AS ${name}_runs`)}
    FROM chosen GROUP BY prompt_version, unit),
  means AS (
    SELECT 'score' AS measure, name, prompt_version, avg(value) AS mean, count(*) AS runs
    FROM chosen CROSS JOIN scores ON run_id = id GROUP BY name, prompt_version, unit
    ${MEASURES.map(([name]) => `UNION ALL SELECT '${name}', NULL, prompt_version, ${name}, ${name}_runs FROM units`).join(" ")})
  SELECT measure, name AS scoreName, prompt_version AS version, sum(runs) AS runs, count(*) AS units,
    sum(mean) AS sum, sum(mean * mean) AS squares
  FROM means WHERE mean IS NOT NULL GROUP BY measure, name, prompt_version
  ORDER BY measure = 'score', sum(count(*)) OVER (PARTITION BY measure, name) DESC, name
  LIMIT ${2 * (MEASURES.length + MAX_SCORE_NAMES)}`;

type SumsRow = SideSums & Pick<MeasureComparison, "measure" | "scoreName"> & { version: number };

export type CanaryRow = LabelRow & { canary_version: number };

/** Compares the two sides of a label's canary, in one query. */
export async function measureCanary(db: D1Database, label: CanaryRow): Promise<CanaryVerdict> {
  const { version, canary_version: canaryVersion } = label;
  const since = label.canary_since ?? label.updated_at;
  const { results } = await db
    .prepare(READ)
    .bind(label.account_id, label.prompt_id, since, label.name, version, canaryVersion)
    .all<SumsRow>();
  const sumsOf = (measure: SumsRow["measure"], scoreName: string | null) => {
    const rows = results.filter((row) => row.measure === measure && row.scoreName === scoreName);
    const side = (of: number): SideSums => rows.find((row) => row.version === of) ?? NO_RUNS;
    return { measure, scoreName, main: side(version), canary: side(canaryVersion) };
  };
  const scoreNames = [...new Set(results.flatMap(({ scoreName }) => scoreName ?? []))]
    .slice(0, MAX_SCORE_NAMES)
    .sort();
  const sums = MeasureComparison.shape.measure.options.flatMap((measure) =>
    measure === "score" ? scoreNames.map((name) => sumsOf(measure, name)) : sumsOf(measure, null),
  );
  const { main, canary } = sumsOf("errors", null);
  return {
    version,
    canaryVersion,
    since: toTimestamp(since),
    full: main.runs + canary.runs >= MAX_RUNS,
    ...compareCanary(sums),
  };
}

export async function getVerdict(tenant: Tenant, promptId: string, name: string): Promise<CanaryVerdict> {
  const [prompt, row] = await Promise.all([getPrompt(tenant, promptId), findLabel(tenant, promptId, name)]);
  if (!row?.canary_version) throw notFound(`A canary on "${prompt.name}@${name}"`);
  return measureCanary(tenant.db, { ...row, canary_version: row.canary_version });
}
