import { logError } from "../../log.ts";
import type { LedgerStores } from "./entry.ts";
import { firstBatch, insertRows } from "./insert.ts";
import { listParked, type ParkedBatch, park, REFUSED, readParked } from "./parking.ts";
import type { PendingRow } from "./row.ts";

interface Replay extends LedgerStores {
  queriesLeft: number;
}

async function tryInsert(replay: Replay, rows: PendingRow[]): Promise<boolean> {
  replay.queriesLeft--;
  try {
    await insertRows(replay.DB, rows);
    return true;
  } catch (error) {
    logError("ledger_replay_failed", error, { rows: rows.length });
    return false;
  }
}

/** Halves refused rows until those at fault stand alone. What the queries do not reach is parked again. */
async function sift(replay: Replay, rows: PendingRow[]): Promise<void> {
  if (rows.length === 0) return;
  if (rows.length === 1 || replay.queriesLeft < 2) return park(replay.KV, rows, { refused: true });
  const middle = Math.ceil(rows.length / 2);
  const refused: PendingRow[][] = [];
  for (const half of [rows.slice(0, middle), rows.slice(middle)]) {
    if (!(await tryInsert(replay, half))) refused.push(half);
  }
  for (const half of refused) await sift(replay, half);
}

/** From a random place, so that rows which never go in cannot hide those that now would. */
async function retryRefused(replay: Replay): Promise<void> {
  const listed = await listParked(replay.KV, REFUSED);
  const start = Math.floor(Math.random() * listed.length);
  for (const batch of [...listed.slice(start), ...listed.slice(0, start)].slice(0, replay.queriesLeft)) {
    const { rows, forget } = await readParked(replay.KV, [batch]);
    if (await tryInsert(replay, rows)) await forget();
  }
}

/** Writes parked rows to D1, many batches to a query. Rows at fault get only the queries that are left. */
export async function replayParked(
  stores: LedgerStores,
  parked: ParkedBatch[],
  queries: number,
): Promise<void> {
  const replay = { DB: stores.DB, KV: stores.KV, queriesLeft: queries };
  const fresh = parked.filter((batch) => !batch.refused);
  while (fresh.length > 0 && replay.queriesLeft >= 2) {
    const batches = fresh.splice(0, firstBatch(fresh, (batch) => batch.length).length);
    const { rows, forget } = await readParked(replay.KV, batches);
    if (rows.length > 0 && !(await tryInsert(replay, rows))) {
      // If D1 refuses to insert even nothing, it is down and the rows are not to blame.
      if (!(await tryInsert(replay, []))) return;
      await (fresh.length > 0 ? park(replay.KV, rows, { refused: true }) : sift(replay, rows));
    }
    await forget();
  }
  for (const batch of parked.filter((batch) => batch.refused)) {
    if (replay.queriesLeft < 3 || !(await tryInsert(replay, []))) return;
    const { rows, forget } = await readParked(replay.KV, [batch]);
    await sift(replay, rows);
    await forget();
  }
  await retryRefused(replay);
}
