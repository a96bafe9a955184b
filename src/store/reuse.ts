import type { D1Database } from "@cloudflare/workers-types";
import { learn, teaches } from "../core/cache/learn.ts";
import type { Reuse, Summary } from "../core/cache/reuse.ts";
import { DAY_MS } from "../core/lib/days.ts";
import type { LedgerEntry } from "./ledger/entry.ts";
import { formatSummary, parseSummary } from "./reuse-format.ts";

/** The `prompt_id` of the row that summarizes all of an agent's calls. */
const AGENT_ROW = "";
/** A summary whose only change is newer times and counts is written no more often than this. */
const QUIET_MS = 10_000;
/** A write that loses to another isolate's is tried again. After this many tries the update is dropped. */
const MAX_TRIES = 3;
const KEEP_MS = 30 * DAY_MS;

export interface ReuseRow {
  prompt_id: string;
  summary: string;
}

/** What the cache planner has learned for a call: the agent's summary, and its prompt's if it has a prompt. */
export function readReuse(rows: ReuseRow[], promptId: string | null): Reuse {
  const summaryOf = (id: string): Summary => parseSummary(rows.find((row) => row.prompt_id === id)?.summary);
  const shared = summaryOf(AGENT_ROW);
  return { shared, own: promptId ? summaryOf(promptId) : shared };
}

/** A key is the JSON of `[account, agent, prompt]`. */
function keysOf({ accountId, agentId, promptId }: LedgerEntry): Record<keyof Reuse, string> {
  return {
    own: JSON.stringify([accountId, agentId, promptId ?? AGENT_ROW]),
    shared: JSON.stringify([accountId, agentId, AGENT_ROW]),
  };
}

// One parameter holds every key, since a statement takes at most 100.
const SELECT = `
  SELECT wanted.value AS key, version, updated_at, summary
  FROM json_each(?) AS wanted CROSS JOIN reuse
  ON account_id = wanted.value ->> 0 AND agent_id = wanted.value ->> 1 AND prompt_id = wanted.value ->> 2`;

const UPSERT = `
  INSERT INTO reuse (account_id, agent_id, prompt_id, version, updated_at, summary)
  SELECT value ->> 0 ->> 0, value ->> 0 ->> 1, value ->> 0 ->> 2, value ->> 1, ?2, value ->> 2
  FROM json_each(?1) WHERE true
  ON CONFLICT DO UPDATE SET version = excluded.version, updated_at = excluded.updated_at, summary = excluded.summary
  WHERE reuse.version = excluded.version - 1
  RETURNING json_array(account_id, agent_id, prompt_id) AS key`;

/** Keeps one statement's summaries well under D1's limit of 2 MB for a value. */
const ROWS_PER_STATEMENT = 50;

interface StoredRow {
  key: string;
  version: number;
  updated_at: number;
  summary: string;
}

type Write = [key: string, version: number, summary: string];

/** Adds runs to their summaries: one read and at most one write, unless another isolate writes in between. */
export async function learnFromRuns(db: D1Database, entries: LedgerEntry[], now: number): Promise<void> {
  const runs = entries
    .filter(teaches)
    .map((entry) => ({ ...entry, ...entry.prefixFrom }))
    .sort((a, b) => a.startedAt - b.startedAt);
  const keys = [...new Set(runs.flatMap((run) => Object.values(keysOf(run))))];
  const unsaved = new Set(keys);
  for (let tries = 0; tries < MAX_TRIES && unsaved.size > 0; tries++) {
    const { results } = await db.prepare(SELECT).bind(JSON.stringify(keys)).all<StoredRow>();
    const writes = changedSummaries(results, runs, now).filter(([key]) => unsaved.has(key));
    const saved = await save(db, writes, now);
    unsaved.clear();
    for (const [key] of writes) if (!saved.has(key)) unsaved.add(key);
  }
}

function changedSummaries(rows: StoredRow[], runs: LedgerEntry[], now: number): Write[] {
  const stored = new Map(rows.map((row) => [row.key, row]));
  const summaries = new Map<string, Summary>();
  const summaryAt = (key: string): Summary => {
    const summary = summaries.get(key) ?? parseSummary(stored.get(key)?.summary);
    summaries.set(key, summary);
    return summary;
  };
  const mustSave = new Set(
    runs.flatMap((run) => {
      const { own, shared } = keysOf(run);
      return learn({ own: summaryAt(own), shared: summaryAt(shared) }, run, run.sessionId !== null);
    }),
  );

  return [...summaries].flatMap(([key, summary]): Write[] => {
    const row = stored.get(key);
    if (!mustSave.has(summary) && (!row || now - row.updated_at < QUIET_MS)) return [];
    const text = formatSummary(summary);
    return text === row?.summary ? [] : [[key, (row?.version ?? 0) + 1, text]];
  });
}

/** Returns the keys of the rows that nobody else had written since they were read. */
async function save(db: D1Database, writes: Write[], now: number): Promise<Set<string>> {
  if (writes.length === 0) return new Set();
  const statements = Array.from({ length: Math.ceil(writes.length / ROWS_PER_STATEMENT) }, (_, index) => {
    const chunk = writes.slice(index * ROWS_PER_STATEMENT, (index + 1) * ROWS_PER_STATEMENT);
    return db.prepare(UPSERT).bind(JSON.stringify(chunk), now);
  });
  const results = await db.batch<{ key: string }>(statements);
  return new Set(results.flatMap((result) => result.results.map((row) => row.key)));
}

/** Forgets prompts and agents that have had no call for a month, deleted ones among them. */
export async function pruneReuse(db: D1Database, now: number): Promise<void> {
  await db
    .prepare("DELETE FROM reuse WHERE updated_at < ?")
    .bind(now - KEEP_MS)
    .run();
}
