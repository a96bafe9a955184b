import { logError } from "../../log.ts";
import { learnFromRuns } from "../reuse.ts";
import { sleep } from "../sleep.ts";
import type { LedgerEntry, LedgerStores } from "./entry.ts";
import { firstBatch, insertRows } from "./insert.ts";
import { flagParked, park } from "./parking.ts";
import { type PendingRow, toRow } from "./row.ts";

/** An isolate that has just written gathers rows for this long before it writes again. */
const WINDOW_MS = 200;
const STORE_TIMEOUT_MS = 4_000;
/** How long a writer holds its rows. It outlasts both timeouts, so others take them only if the writer died. */
const HOLD_MS = 2 * STORE_TIMEOUT_MS + 1_000;
const RETRY_MS = 2_000;
/** Leaves time for a last write within the 30 seconds that `waitUntil` allows. */
const GIVE_UP_MS = 20_000;
const SETTLE_POLL_MS = 5;
const MAX_STRANDED_ROWS = 1_000;

interface QueuedRun {
  entry: LedgerEntry;
  row: PendingRow;
  /** Nobody may write it before this time: another request is doing so, or both stores have just failed. */
  heldUntil: number;
  failed: boolean;
}

/** Never rejects. A write that ends after its time is up does no harm, since writes can be repeated. */
function succeeds(event: string, write: Promise<void>): Promise<boolean> {
  return new Promise((resolve) => {
    const fail = (error: unknown): void => {
      logError(event, error);
      resolve(false);
    };
    const timer = setTimeout(() => fail(new DOMException("", "TimeoutError")), STORE_TIMEOUT_MS);
    write.then(() => resolve(true), fail).finally(() => clearTimeout(timer));
  });
}

/**
 * The isolate's queue of runs. Requests share data here and never a promise, which would die with
 * the request that made it: each sleeps on its own timer, and whichever wakes first writes for all.
 */
export class Ledger {
  readonly #queue = new Set<QueuedRun>();
  #nextWriteAt = 0;
  #hasWriter = false;

  /** Resolves once the row is written or parked, and never rejects. Pass it to `waitUntil`. */
  async record(stores: LedgerStores, entry: LedgerEntry): Promise<void> {
    const queued = { entry, row: toRow(entry), heldUntil: 0, failed: false };
    const arrivedAt = Date.now();
    this.#queue.add(queued);

    if (arrivedAt < this.#nextWriteAt) {
      // The first request to wait will write for all. Later ones sleep longer, and usually wake to find it done.
      const untilWrite = Math.min(this.#nextWriteAt - arrivedAt, WINDOW_MS);
      const pause = this.#hasWriter ? untilWrite + WINDOW_MS : untilWrite;
      this.#hasWriter = true;
      await sleep(pause);
    }
    while (this.#queue.has(queued)) {
      if (Date.now() - arrivedAt > GIVE_UP_MS) return this.#giveUp(queued);
      if (queued.heldUntil > Date.now()) await sleep(WINDOW_MS);
      else await this.#write(stores);
    }
  }

  /** Writes what is queued now, so that a read which follows sees it. It does not wait out an outage. */
  async settle(stores: LedgerStores): Promise<void> {
    for (const queued of [...this.#queue]) {
      while (this.#queue.has(queued) && !queued.failed) {
        if (queued.heldUntil > Date.now()) await sleep(SETTLE_POLL_MS);
        else await this.#write(stores);
      }
    }
  }

  async #write({ DB, KV }: LedgerStores): Promise<void> {
    const now = Date.now();
    this.#nextWriteAt = now + WINDOW_MS;
    this.#hasWriter = false;
    const free = [...this.#queue].filter((queued) => queued.heldUntil <= now);
    const batch = firstBatch(free, (queued) => queued.row.json.length);
    for (const queued of batch) queued.heldUntil = now + HOLD_MS;

    const rows = batch.map((queued) => queued.row);
    const written = await succeeds("ledger_write_failed", insertRows(DB, rows));
    const safe = written || (await succeeds("ledger_parking_failed", park(KV, rows)));
    for (const queued of batch) {
      if (safe) this.#queue.delete(queued);
      else Object.assign(queued, { failed: true, heldUntil: Date.now() + RETRY_MS });
    }
    if (!written) return safe ? flagParked(KV) : undefined;
    const entries = batch.map((queued) => queued.entry);
    await succeeds("planner_update_failed", learnFromRuns(DB, entries, now));
  }

  /** Both stores are down. The row is logged without the caller's data, and stays queued if there is room. */
  #giveUp(queued: QueuedRun): void {
    const withheld = {
      keepText: false,
      metadata: {},
      userId: "",
      cache: null,
      variables: [],
      outputFields: [],
    };
    const { json } = toRow({ ...queued.entry, ...withheld });
    logError("ledger_run_stranded", undefined, { run: json });
    if (this.#queue.size > MAX_STRANDED_ROWS) this.#queue.delete(queued);
  }
}
