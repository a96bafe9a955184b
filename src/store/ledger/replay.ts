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

/** Bisects a refused batch and writes the good halves. Invalid rows, and any left untried, are parked again. */
async function isolateInvalidRows(replay: Replay, rows: PendingRow[]): Promise<void> {
  if (rows.length === 0) return;
  if (rows.length === 1 || replay.queriesLeft < 2) return park(replay.KV, rows, { refused: true });
  const middle = Math.ceil(rows.length / 2);
  const refused: PendingRow[][] = [];
  for (const half of [rows.slice(0, middle), rows.slice(middle)]) {
    if (!(await tryInsert(replay, half))) refused.push(half);
  }
  for (const half of refused) await isolateInvalidRows(replay, half);
}

/** Starts at a random row, so that rows which always fail cannot use up every sweep's queries. */
async function retryRefused(replay: Replay): Promise<void> {
  const listed = await listParked(replay.KV, REFUSED);
  const start = Math.floor(Math.random() * listed.length);
  for (const batch of [...listed.slice(start), ...listed.slice(0, start)].slice(0, replay.queriesLeft)) {
    const { rows, deleteFromKv } = await readParked(replay.KV, [batch]);
    if (await tryInsert(replay, rows)) await deleteFromKv();
  }
}

/** Writes parked rows to D1, many batches in one query. Batches refused before get the queries that are left. */
export async function replayParked(
  stores: LedgerStores,
  parked: ParkedBatch[],
  queries: number,
): Promise<void> {
  const replay = { DB: stores.DB, KV: stores.KV, queriesLeft: queries };
  const fresh = parked.filter((batch) => !batch.refused);
  while (fresh.length > 0 && replay.queriesLeft >= 2) {
    const batches = fresh.splice(0, firstBatch(fresh, (batch) => batch.length).length);
    const { rows, deleteFromKv } = await readParked(replay.KV, batches);
    if (rows.length > 0 && !(await tryInsert(replay, rows))) {
      // If an empty insert fails too, D1 is down and the rows may be valid, so they stay as they are.
      if (!(await tryInsert(replay, []))) return;
      if (fresh.length > 0) await park(replay.KV, rows, { refused: true });
      else await isolateInvalidRows(replay, rows);
    }
    await deleteFromKv();
  }
  for (const batch of parked.filter((batch) => batch.refused)) {
    if (replay.queriesLeft < 3 || !(await tryInsert(replay, []))) return;
    const { rows, deleteFromKv } = await readParked(replay.KV, [batch]);
    await isolateInvalidRows(replay, rows);
    await deleteFromKv();
  }
  await retryRefused(replay);
}
