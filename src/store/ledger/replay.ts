import type { LedgerStores } from "./entry.ts";
import { firstBatch, insertRows } from "./insert.ts";
import { listParked, type ParkedBatch, park, REFUSED, readParked } from "./parking.ts";
import type { Row } from "./row.ts";

/** A try, a probe and both halves: enough that a batch which D1 refuses always gets smaller. */
const QUERIES_A_BATCH = 4;

interface Replay extends LedgerStores {
  queriesLeft: number;
}

async function tryInsert(replay: Replay, rows: Row[]): Promise<boolean> {
  if (replay.queriesLeft === 0) return false;
  replay.queriesLeft--;
  try {
    await insertRows(replay.DB, rows);
    return true;
  } catch (error) {
    console.error("The ledger could not replay parked runs.", error);
    return false;
  }
}

/** Halves refused rows until those at fault stand alone. What the queries do not reach is parked again. */
async function sift(replay: Replay, rows: Row[]): Promise<void> {
  if (rows.length === 1) return park(replay.KV, rows, REFUSED);
  if (replay.queriesLeft === 0) return park(replay.KV, rows);
  const middle = Math.ceil(rows.length / 2);
  const refused: Row[][] = [];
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

/** Writes parked rows to D1, many batches to a query. */
export async function replayParked(
  stores: LedgerStores,
  parked: ParkedBatch[],
  queries: number,
): Promise<void> {
  const replay = { DB: stores.DB, KV: stores.KV, queriesLeft: queries };
  let rest = parked;
  while (rest.length > 0 && replay.queriesLeft >= QUERIES_A_BATCH) {
    const batches = firstBatch(rest, (batch) => batch.length);
    rest = rest.slice(batches.length);
    const { rows, forget } = await readParked(replay.KV, batches);
    if (!(await tryInsert(replay, rows))) {
      // If D1 refuses to insert even nothing, it is down and the rows are not to blame.
      if (!(await tryInsert(replay, []))) return;
      await sift(replay, rows);
    }
    await forget();
  }
  await retryRefused(replay);
}
