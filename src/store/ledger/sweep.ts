import type { D1Database } from "@cloudflare/workers-types";
import { DAY_MS, dayOf } from "../../core/lib/days.ts";
import { guardCanaries } from "../labels/guard.ts";
import { pruneReuse } from "../reuse.ts";
import { resolveLimitAlarms } from "../spend/limit-alarm.ts";
import { expireCallers } from "./callers.ts";
import { isTimeToLookInKv, writeRowsLeftInKv } from "./left-in-kv.ts";
import type { LedgerStores } from "./record.ts";
import { checkAlarms } from "./watch.ts";
import { queueWebhooks } from "./webhooks.ts";

/** Few enough that D1, which runs one query at a time, keeps no call waiting long. */
const EXPIRED_PER_STEP = 5_000;

export interface LedgerSettings {
  runRetentionDays: number;
  /** 0 keeps them for good. */
  userTotalsRetentionDays: number;
}

// Rows lie in the order written, so the oldest are found with no index of their own.
const EXPIRE_RUNS = `DELETE FROM runs WHERE started_at < ?1 AND seq IN (
  SELECT seq FROM runs ORDER BY seq
  LIMIT iif((SELECT started_at FROM runs ORDER BY seq LIMIT 1) < ?1, ?2, 0))`;

const EXPIRE_USER_TOTALS = `DELETE FROM usage_daily WHERE rowid IN (
  SELECT u.rowid FROM accounts CROSS JOIN usage_daily AS u INDEXED BY usage_by_weight ON account_id = accounts.id
  WHERE grain != 'account' AND grain IN ('user', 'session') AND day < ?1 LIMIT ?2)`;

async function expireRuns({ DB, KV }: LedgerStores, now: number, settings: LedgerSettings): Promise<boolean> {
  const left = (await isTimeToLookInKv(KV, now)) ? await writeRowsLeftInKv(DB, KV) : undefined;
  // A row in KV may be in D1 as well. If it expired there first, it would be counted again.
  if (left?.found) return left.emptied > 0 && left.emptied < left.found;
  const before = now - settings.runRetentionDays * DAY_MS;
  const [runs] = await DB.batch([
    DB.prepare(EXPIRE_RUNS).bind(before, EXPIRED_PER_STEP),
    expireCallers(DB, now),
  ]);
  // Rows are only roughly in order of age, so a step that has more behind it can fall short.
  return (runs?.meta.changes ?? 0) > EXPIRED_PER_STEP / 2;
}

async function expireUserTotals(db: D1Database, now: number, days: number): Promise<boolean> {
  if (days === 0) return false;
  const { meta } = await db
    .prepare(EXPIRE_USER_TOTALS)
    .bind(dayOf(now - days * DAY_MS), EXPIRED_PER_STEP)
    .run();
  return meta.changes >= EXPIRED_PER_STEP;
}

async function raiseAlarms(stores: LedgerStores, now: number): Promise<boolean> {
  await resolveLimitAlarms(stores.DB, now);
  const hasMore = await checkAlarms(stores.DB, now);
  return (await queueWebhooks(stores, now)) || hasMore;
}

/** The ledger's parts of the sweep: 31 D1 queries at most, between them. */
export const LEDGER_SWEEP = {
  expireRuns,
  expireUserTotals: ({ DB }: LedgerStores, now: number, settings: LedgerSettings) =>
    expireUserTotals(DB, now, settings.userTotalsRetentionDays),
  raiseAlarms,
  guardCanaries,
  pruneReuse: ({ DB }: LedgerStores, now: number) => pruneReuse(DB, now).then(() => false),
};
