import type { D1Database } from "@cloudflare/workers-types";
import { pruneReuse } from "../reuse.ts";
import type { LedgerStores } from "./entry.ts";
import { replayParked } from "./parking.ts";

const DAY_MS = 86_400_000;
const REPLAY_QUERIES = 12;
const EXPIRED_A_SWEEP = 20_000;

export interface LedgerSettings {
  /** How long a run's row is kept. Daily totals are kept for good. */
  runRetentionDays: number;
}

/** Rows are in the order written, so the oldest are found with no index of their own. */
async function expireRuns(db: D1Database, before: number): Promise<void> {
  await db
    .prepare(
      `DELETE FROM runs
       WHERE (SELECT started_at FROM runs ORDER BY seq LIMIT 1) < ?1
         AND seq IN (SELECT seq FROM runs ORDER BY seq LIMIT ?2) AND started_at < ?1`,
    )
    .bind(before, EXPIRED_A_SWEEP)
    .run();
}

/** The ledger's scheduled work, in at most 20 D1 queries. */
export async function sweepLedger(
  stores: LedgerStores,
  settings: LedgerSettings,
  now: number,
): Promise<void> {
  const oldestParked = await replayParked(stores, REPLAY_QUERIES);
  await expireRuns(stores.DB, Math.min(now - settings.runRetentionDays * DAY_MS, oldestParked ?? now));
  await pruneReuse(stores.DB, now);
}
