import type { KVNamespace } from "@cloudflare/workers-types";
import { randomBase62 } from "../../core/lib/ids.ts";
import { logError } from "../../log.ts";
import type { PendingRow } from "./row.ts";

/** When D1 does not take a batch of rows, it is parked in KV under this prefix, and a sweep writes it later. */
export const PARKED = "ledger/parked/";
/** Single rows that D1 refused although it was up. They are kept apart, so that they hold up no others. */
export const REFUSED = "ledger/refused/";

/** Set for 20 minutes after a batch is parked, so that a sweep learns from one read whether to list the keys. */
const FLAG = "ledger/flag";
/** With no flag set, only every tenth sweep lists: there are 1,440 a day, and the free plan allows 1,000 lists. */
const LIST_MINUTES = 10;

/** Each key costs a read and a delete, of the 1,000 KV operations that one invocation may make. */
const KEYS_PER_SWEEP = 200;
const LIST_PAGES = 10;

interface BatchMetadata {
  /** The length of the rows' JSON. */
  length: number;
  /** When the oldest run started. */
  startedAt: number;
  /** D1 refused these rows although it was up, so at least one of them is invalid. */
  refused: boolean;
}

export interface ParkedBatch extends BatchMetadata {
  key: string;
}

/** Saves rows in KV under a new key. Keys sort by their oldest run, so a list gives the oldest batch first. */
export async function park(kv: KVNamespace, rows: PendingRow[], { refused = false } = {}): Promise<void> {
  const metadata: BatchMetadata = {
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
  for (let pages = 0; pages < LIST_PAGES && batches.length < KEYS_PER_SWEEP; pages++) {
    const page = await kv.list<BatchMetadata>({ prefix, cursor });
    batches.push(...page.keys.flatMap(({ name, metadata }) => (metadata ? { key: name, ...metadata } : [])));
    if (page.list_complete) break;
    cursor = page.cursor;
  }
  return batches.slice(0, KEYS_PER_SWEEP);
}

export interface ParkedRows {
  rows: PendingRow[];
  /** Call once the rows are safe elsewhere. */
  deleteFromKv(): Promise<unknown>;
}

/** A batch that is listed but cannot yet be read from this location is left for the next sweep. */
export async function readParked(kv: KVNamespace, batches: ParkedBatch[]): Promise<ParkedRows> {
  const values = await Promise.all(batches.map(({ key }) => kv.get<PendingRow[]>(key, "json")));
  return {
    rows: values.flatMap((rows) => rows ?? []),
    deleteFromKv: () => Promise.all(batches.map(({ key }, index) => values[index] && kv.delete(key))),
  };
}
