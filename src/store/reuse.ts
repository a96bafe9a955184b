import type { D1Database } from "@cloudflare/workers-types";
import { learn } from "../core/cache/learn.ts";
import type { Reuse, Summary } from "../core/cache/reuse.ts";
import { DAY_MS } from "../core/lib/days.ts";
import { logError } from "../log.ts";
import { type PackedLesson, unpackLesson } from "./lesson.ts";
import { formatSummary, parseSummary } from "./reuse-format.ts";

/** The `prompt_id` of the row that summarizes all of an agent's calls. */
const AGENT_ROW = "";
/** A summary whose only change is newer times and counts is written no more often than this. */
const QUIET_MS = 10_000;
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
function keysOf({ accountId, agentId, promptId }: PackedLesson): Record<keyof Reuse, string> {
  return {
    own: JSON.stringify([accountId, agentId, promptId ?? AGENT_ROW]),
    shared: JSON.stringify([accountId, agentId, AGENT_ROW]),
  };
}

// One parameter holds every key, since a statement takes at most 100.
const SELECT = `
  SELECT wanted.value AS key, updated_at, summary
  FROM json_each(?) AS wanted CROSS JOIN reuse
  ON account_id = wanted.value ->> 0 AND agent_id = wanted.value ->> 1 AND prompt_id = wanted.value ->> 2`;

// A summary names its prompt, so a lesson that arrives after the prompt was erased must not bring it back.
const UPSERT = `
  INSERT INTO reuse (account_id, agent_id, prompt_id, updated_at, summary)
  SELECT value ->> 0 ->> 0, value ->> 0 ->> 1, value ->> 0 ->> 2, ?2, value ->> 1
  FROM json_each(?1)
  WHERE NOT EXISTS (SELECT 1 FROM erasures WHERE account_id = value ->> 0 ->> 0 AND subject = value ->> 0 ->> 2)
    OR EXISTS (SELECT 1 FROM prompts WHERE account_id = value ->> 0 ->> 0 AND prompts.id = value ->> 0 ->> 2)
  ON CONFLICT DO UPDATE SET updated_at = excluded.updated_at, summary = excluded.summary`;

/** Keeps one statement's summaries well under D1's limit of 2 MB for a value. */
const ROWS_PER_STATEMENT = 20;

interface StoredRow {
  key: string;
  updated_at: number;
  summary: string;
}

type Write = [key: string, summary: string];

/** Adds runs to their summaries, in one read and at most one write. The ledger's one consumer calls it, so it has no rival. */
export async function learnFromRuns(db: D1Database, lessons: PackedLesson[], now: number): Promise<void> {
  if (lessons.length === 0) return;
  const keys = [...new Set(lessons.flatMap((lesson) => Object.values(keysOf(lesson))))];
  const { results } = await db.prepare(SELECT).bind(JSON.stringify(keys)).all<StoredRow>();
  await save(db, changedSummaries(results, lessons, now), now);
}

function changedSummaries(rows: StoredRow[], lessons: PackedLesson[], now: number): Write[] {
  const stored = new Map(rows.map((row) => [row.key, row]));
  const summaries = new Map<string, Summary>();
  const summaryAt = (key: string): Summary => {
    const summary = summaries.get(key) ?? parseSummary(stored.get(key)?.summary);
    summaries.set(key, summary);
    return summary;
  };
  const startOf = (lesson: PackedLesson): number => lesson.attempts?.[0]?.at ?? 0;
  const mustSave = new Set<Summary>();
  for (const lesson of lessons.toSorted((a, b) => startOf(a) - startOf(b))) {
    try {
      const { own, shared } = keysOf(lesson);
      const reuse = { own: summaryAt(own), shared: summaryAt(shared) };
      for (const summary of learn(reuse, unpackLesson(lesson), lesson.chat)) mustSave.add(summary);
    } catch (error) {
      logError("planner_update_failed", error);
    }
  }

  return [...summaries].flatMap(([key, summary]): Write[] => {
    const row = stored.get(key);
    if (!mustSave.has(summary) && (!row || now - row.updated_at < QUIET_MS)) return [];
    const text = formatSummary(summary);
    return text === row?.summary ? [] : [[key, text]];
  });
}

async function save(db: D1Database, writes: Write[], now: number): Promise<void> {
  if (writes.length === 0) return;
  const statements = Array.from({ length: Math.ceil(writes.length / ROWS_PER_STATEMENT) }, (_, index) => {
    const chunk = writes.slice(index * ROWS_PER_STATEMENT, (index + 1) * ROWS_PER_STATEMENT);
    return db.prepare(UPSERT).bind(JSON.stringify(chunk), now);
  });
  await db.batch(statements);
}

/** Forgets prompts and agents that have had no call for a month, deleted ones among them. */
export async function pruneReuse(db: D1Database, now: number): Promise<void> {
  await db
    .prepare("DELETE FROM reuse WHERE updated_at < ?")
    .bind(now - KEEP_MS)
    .run();
}
