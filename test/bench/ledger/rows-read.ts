import { markdownTable } from "markdown-table";
import { DAY_MS, dayOf } from "../../../src/core/lib/days.ts";
import { sweep as sweepOnce } from "../../../src/service/sweep.ts";
import { recentCallers } from "../../../src/store/ledger/callers.ts";
import { findRun, listRuns } from "../../../src/store/ledger/runs.ts";
import { readUsage } from "../../../src/store/ledger/usage.ts";
import { metered } from "./local-stores.ts";

const START = Date.parse("2027-01-01T00:00:00Z");
const SPAN = 30 * DAY_MS;
const END = START + SPAN - 1;
const ROWS_A_QUERY = 25_000;

// One account over 30 days: 8 prompts on 2 agents, a release every 10 days, 20,000 users, a third of
// the runs in sessions of five turns. `h` scatters the traits that should not follow the time.
const FILL = `WITH RECURSIVE numbers(n) AS (SELECT ?1 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?2),
  calls AS (SELECT CAST(n AS INTEGER) AS n, n * 2654435761 % 1000003 AS h, CAST(n / 5 AS INTEGER) AS visit,
    CAST(${START} + n * ${SPAN} / ?3 AS INTEGER) AS at, CAST(1 + n * 3 / ?3 AS INTEGER) AS version FROM numbers)
  INSERT INTO runs (id, account_id, key_id, agent_id, agent_version, prompt_id, prompt_version, prompt_ref,
    label, session_id, user_id, model, status, cache_outcome, cache_cause, started_at, duration_ms,
    input_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    cost_nano, saved_nano, lost_nano, attempts, trimmed_tokens, detail)
  SELECT 'turn_' || n, 'ten_a', 'key_a', 'ag_' || (visit % 2), 1, 'prompt_' || (visit % 8), version,
    'p@v' || version || '+0123abcd', iif(h % 20 = 0, 'canary', 'production'),
    iif(visit % 3 = 0, 'ss_' || visit, NULL), iif(visit % 7 < 4, 'user_' || (visit * 7919 % 20000), ''),
    'model', iif(h % 101 = 0, 'failed', 'succeeded'), iif(h % 11 = 0, 'miss', 'hit'),
    iif(h % 11 = 0, iif(h % 3 = 0, 'first_use', 'expired'), NULL), at, 900,
    h % 997, 4000, 0, 0, h % 499, 5000000, 700000, 0, 1, 0, '{"variables":["a"],"outputFields":[]}'
  FROM calls`;

const runs = (filters) => (db) => listRuns(db, "ten_a", { ...filters, limit: 50 });
const usage = (groupBy, filter) => (db) =>
  readUsage(db, { accountId: "ten_a", from: dayOf(START), to: dayOf(END), ...filter }, groupBy, 50);
const sweep = (db, KV) => sweepOnce({ DB: db, KV }, END);

/** Each with the most rows that it may read. */
const READS = [
  ["One run", 5, (db) => findRun(db, "ten_a", "turn_77")],
  ["Runs, first page", 500, runs({})],
  ["Runs, from the middle of the month", 500, runs({ to: "2027-01-15" })],
  ["Runs of a prompt", 500, runs({ promptId: "prompt_3" })],
  ["Runs of a version 20 days old", 5_000, runs({ promptId: "prompt_3", promptVersion: 1 })],
  ["Runs of a session", 500, runs({ sessionId: "ss_300" })],
  ["Runs of a user", 500, runs({ userId: "user_7919" })],
  ["Runs that failed", 500, runs({ status: "failed" })],
  ["Runs with one cause of a miss", 12_000, runs({ cacheCause: "first_use" })],
  ["Runs of a key that has none", 16_000, runs({ keyId: "key_idle" })],
  ["Usage by day", 10_000, usage("day")],
  ["Usage by prompt version", 10_000, usage("promptVersion")],
  ["Usage of a prompt", 10_000, usage("promptVersion", { promptId: "prompt_3" })],
  ["Usage of a user", 1_000, usage("day", { userId: "user_7919" })],
  ["Usage of a session", 1_000, usage("day", { sessionId: "ss_300" })],
  ["Top 50 users", 100_000, usage("user")],
  ["Top 50 sessions", 100_000, usage("session")],
  ["Top 50 sessions of a user", 1_000, usage("session", { userId: "user_7919" })],
  ["Recent callers of a label", 100, (db) => recentCallers(db, "ten_a", "prompt_3", "canary", END)],
  ["A sweep", 10_000, sweep],
];

/** The rows that each read takes from a ledger of this many runs. */
export async function rowsRead({ DB, KV }, count) {
  for (let from = 0; from < count; from += ROWS_A_QUERY) {
    await DB.prepare(FILL)
      .bind(from, Math.min(from + ROWS_A_QUERY, count), count)
      .run();
  }
  const { totals } = await usage("day")(DB);
  if (totals.requestCount !== count) throw new Error(`The ledger holds ${totals.requestCount} runs.`);
  const figures = [];
  for (const [, , read] of READS) figures.push((await metered(DB, (db) => read(db, KV))).rowsRead);
  return figures;
}

export function rowsReadReport(counts, columns) {
  const format = (number) => number.toLocaleString("en");
  const table = markdownTable([
    ["rows_read", ...counts.map((count) => `${format(count)} runs`), "Limit"],
    ...READS.map(([name, limit], row) => [
      name,
      ...columns.map((column) => format(column[row])),
      format(limit),
    ]),
  ]);
  return { table, passed: READS.every(([, limit], row) => columns.every((column) => column[row] <= limit)) };
}
