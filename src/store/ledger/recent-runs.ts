import { LRUCache } from "lru-cache";
import type { LedgerEntry } from "./entry.ts";
import { insertApart, insertRows } from "./insert.ts";
import { type LedgerStores, recordRun, succeeds } from "./record.ts";
import { boundedNames, toRow } from "./row.ts";

/** By this age a row has come through the queue. */
const RECENT_MS = 5_000;
const FLUSH_QUERIES = 5;
/** How long an isolate trusts that the ledger knows of a way of calling a prompt. */
const CALLER_KNOWN_MS = 3_600_000;

/**
 * Gets a row to D1 ahead of the queue where a reader would miss it. Every row is queued all the same,
 * so nothing is lost with this memory.
 */
export class RecentRuns {
  readonly #rows = new LRUCache<string, { row: string; at: number }>({
    maxSize: 1_000_000,
    sizeCalculation: ({ row }) => row.length,
  });
  readonly #callersSeenAt = new LRUCache<string, number>({
    maxSize: 200_000,
    sizeCalculation: (_, caller) => caller.length,
  });

  /** `recordRun`, for a run that this isolate served. */
  async record(stores: LedgerStores, run: LedgerEntry): Promise<void> {
    const row = toRow(run);
    this.#rows.set(run.id, { row, at: Date.now() });
    await Promise.all([
      recordRun(stores, run, row),
      // The safe-move check, in whichever isolate, must know of a new caller at once.
      this.#isNewCaller(run) && succeeds("ledger_write_failed", insertRows(stores.DB, [row])),
    ]);
  }

  /** Writes the rows of the last few seconds, so that a read which follows sees them. It never rejects. */
  async flush({ DB }: Pick<LedgerStores, "DB">): Promise<void> {
    const held = [...this.#rows.entries()].reverse();
    const recent = held.flatMap(([, { row, at }]) => (Date.now() - at < RECENT_MS ? row : []));
    if (recent.length > 0) await succeeds("ledger_write_failed", insertApart(DB, recent, FLUSH_QUERIES));
    for (const [id] of held) this.#rows.delete(id);
  }

  #isNewCaller(run: LedgerEntry): boolean {
    if (!run.promptId || run.pinned || run.status !== "succeeded") return false;
    const names = [run.variables.toSorted(), run.outputFields].map(boundedNames);
    const caller = JSON.stringify([
      run.accountId,
      run.promptId,
      run.label,
      run.prefixFrom?.promptId,
      names,
      run.traits,
      run.messagesApi,
    ]);
    if (Date.now() - (this.#callersSeenAt.get(caller) ?? 0) < CALLER_KNOWN_MS) return false;
    this.#callersSeenAt.set(caller, Date.now());
    return true;
  }
}
