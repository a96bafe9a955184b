import type { KVNamespace } from "@cloudflare/workers-types";
import { randomBase62 } from "../../core/lib/ids.ts";
import { logError } from "../../log.ts";
import type { PendingRow } from "./row.ts";

/** Batches that D1 did not take when they were made. */
export const PARKED = "ledger/parked/";
/** Single rows that D1 turned down while it was up. They wait here, out of the way of the rest. */
export const REFUSED = "ledger/refused/";

/** Set for a while after a batch is parked, so that a sweep can tell with a read that there is something to list. */
const FLAG = "ledger/flag";
/** The free plan allows 1,000 lists a day, and there are 1,440 sweeps. Without the flag, one in ten lists. */
const LIST_MINUTES = 10;

/** Each costs a read and a delete, of the 1,000 KV operations that one invocation may make. */
const KEYS_A_SWEEP = 200;
const LIST_PAGES = 10;

interface Summary {
  /** Of the rows' JSON. */
  length: number;
  /** Of the oldest run. */
  startedAt: number;
  /** D1 turned these rows down while it was up, so one of them is at fault. */
  refused: boolean;
}

export interface ParkedBatch extends Summary {
  key: string;
}

/** Under a key that is never written again, and that sorts by the time of its oldest run. */
export async function park(kv: KVNamespace, rows: PendingRow[], { refused = false } = {}): Promise<void> {
  const metadata: Summary = {
    length: rows.reduce((sum, row) => sum + row.json.length + 1, 0),
    startedAt: rows.reduce((oldest, row) => Math.min(oldest, row.startedAt), Number.POSITIVE_INFINITY),
    refused,
  };
  const prefix = refused && rows.length === 1 ? REFUSED : PARKED;
  const key = `${prefix}${String(metadata.startedAt).padStart(15, "0")}/${randomBase62()}`;
  await kv.put(key, JSON.stringify(rows), { metadata });
}

/** Never rejects: a flag that is lost only delays the replay. */
export async function flagParked(kv: KVNamespace): Promise<void> {
  await kv
    .get(FLAG)
    .then((flag) => (flag ? undefined : kv.put(FLAG, "1", { expirationTtl: 2 * LIST_MINUTES * 60 })))
    .catch((error) => logError("ledger_flag_failed", error));
}

export async function isWorthListing(kv: KVNamespace, now: number): Promise<boolean> {
  return Math.floor(now / 60_000) % LIST_MINUTES === 0 || (await kv.get(FLAG)) !== null;
}

/** The oldest batches under a prefix. */
export async function listParked(kv: KVNamespace, prefix: string): Promise<ParkedBatch[]> {
  const batches: ParkedBatch[] = [];
  let cursor: string | undefined;
  // Keys that were just deleted still take up room, so a page can be short or empty before the end.
  for (let pages = 0; pages < LIST_PAGES && batches.length < KEYS_A_SWEEP; pages++) {
    const page = await kv.list<Summary>({ prefix, cursor });
    batches.push(...page.keys.flatMap(({ name, metadata }) => (metadata ? { key: name, ...metadata } : [])));
    if (page.list_complete) break;
    cursor = page.cursor;
  }
  return batches.slice(0, KEYS_A_SWEEP);
}

export interface Unparked {
  rows: PendingRow[];
  /** Call once the rows are safe elsewhere. */
  forget(): Promise<unknown>;
}

/** A batch that is listed but cannot yet be read from this location is left for the next sweep. */
export async function readParked(kv: KVNamespace, batches: ParkedBatch[]): Promise<Unparked> {
  const values = await Promise.all(batches.map(({ key }) => kv.get<PendingRow[]>(key, "json")));
  return {
    rows: values.flatMap((rows) => rows ?? []),
    forget: () => Promise.all(batches.map(({ key }, index) => values[index] && kv.delete(key))),
  };
}
