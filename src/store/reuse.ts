import type { D1Database } from "@cloudflare/workers-types";
import type { Reuse } from "../core/cache/reuse.ts";
import type { LedgerEntry } from "./ledger/entry.ts";

const KEEP_MS = 30 * 86_400_000;

export interface ReuseRow {
  prompt_id: string;
  summary: string;
}

export function readReuse(rows: ReuseRow[]): Reuse {
  return { summaries: rows.map((row) => row.summary) };
}

export async function learnFromRuns(_db: D1Database, _entries: LedgerEntry[], _now: number): Promise<void> {}

export async function pruneReuse(db: D1Database, now: number): Promise<void> {
  await db
    .prepare("DELETE FROM reuse WHERE updated_at < ?")
    .bind(now - KEEP_MS)
    .run();
}
