import type { D1Database } from "@cloudflare/workers-types";
import { DAY_MS } from "../../core/lib/days.ts";
import { pruneReuse } from "../reuse.ts";
import { expireCallers } from "./callers.ts";
import type { LedgerStores } from "./entry.ts";
import { flagParked, isWorthListing, listParked, PARKED } from "./parking.ts";
import { replayParked } from "./replay.ts";
import { checkAlarms } from "./watch.ts";
import { deliverWebhooks } from "./webhooks.ts";

/** Of the sweep's 20 queries. Its other jobs take six. */
const REPLAY_QUERIES = 14;
const EXPIRED_PER_SWEEP = 20_000;

export interface LedgerSettings {
  /** How long a run's row is kept. Daily totals are kept for good. */
  runRetentionDays: number;
}

// Rows lie in the order written, so the oldest are found with no index of their own.
const EXPIRE_RUNS = `DELETE FROM runs WHERE started_at < ?1 AND seq IN (
  SELECT seq FROM runs ORDER BY seq
  LIMIT iif((SELECT started_at FROM runs ORDER BY seq LIMIT 1) < ?1, ?2, 0))`;

async function expire(db: D1Database, before: number, now: number): Promise<void> {
  await db.batch([db.prepare(EXPIRE_RUNS).bind(before, EXPIRED_PER_SWEEP), expireCallers(db, now)]);
}

async function expireAndReplay(stores: LedgerStores, settings: LedgerSettings, now: number): Promise<void> {
  const shouldList = await isWorthListing(stores.KV, now);
  const parked = shouldList ? await listParked(stores.KV, PARKED) : [];
  if (parked.length > 0) await flagParked(stores.KV);
  // A parked run may be in D1 as well. If that row expired first, the replay would count the run again.
  const before = Math.min(now - settings.runRetentionDays * DAY_MS, parked[0]?.startedAt ?? now);
  await expire(stores.DB, before, now);
  if (shouldList) await replayParked(stores, parked, REPLAY_QUERIES);
}

/** The ledger's scheduled work, in at most 20 D1 queries. A job that fails does not stop the next. */
export async function sweepLedger(
  stores: LedgerStores,
  settings: LedgerSettings,
  now: number,
): Promise<void> {
  const jobs = [
    () => expireAndReplay(stores, settings, now),
    () => checkAlarms(stores.DB, now),
    () => deliverWebhooks(stores.DB, now),
    () => pruneReuse(stores.DB, now),
  ];
  const errors: unknown[] = [];
  for (const job of jobs) await job().catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}
