import type { D1Database, KVNamespace } from "@cloudflare/workers-types";
import { insertApart } from "./insert.ts";
import { boundOldRow } from "./row.ts";

/** Rows that neither the queue nor D1 took, and those that the first release parked, are under this prefix. */
const PREFIX = "ledger/";
/** The first release set this key when it parked rows. */
const FLAG = "ledger/flag";
/** The sweep looks only this often: there are 1,440 a day, and the free plan allows 1,000 lists. */
const LIST_MINUTES = 10;
const KEYS_PER_STEP = 100;
/** Characters read in one step, after which it takes no further key. */
const LENGTH_PER_STEP = 2_000_000;
const QUERIES_PER_STEP = 20;

type StoredRows = { json: string }[];

/** The last resort for a row. The sweep writes it to D1. */
export async function leaveInKv(kv: KVNamespace, runId: string, row: string): Promise<void> {
  await kv.put(`${PREFIX}left/${runId}`, JSON.stringify([{ json: row }] satisfies StoredRows));
}

export async function isTimeToLookInKv(kv: KVNamespace, now: number): Promise<boolean> {
  return Math.floor(now / 60_000) % LIST_MINUTES === 0 || (await kv.get(FLAG)) !== null;
}

/** Moves rows from KV to D1. Returns how many keys it found, and how many of them it emptied. */
export async function writeRowsLeftInKv(
  db: D1Database,
  kv: KVNamespace,
): Promise<{ found: number; emptied: number }> {
  const keys = await listKeys(kv);
  // From a random key, so that rows which D1 always refuses cannot use up every step.
  const start = Math.floor(Math.random() * keys.length);
  const rowsByKey = new Map<string, string[]>();
  let length = 0;
  for (const key of [...keys.slice(start), ...keys.slice(0, start)].slice(0, KEYS_PER_STEP)) {
    // A key can be listed before it can be read here, and after it was deleted.
    const rows = (await kv.get<StoredRows>(key, "json"))?.map(({ json }) => boundOldRow(json));
    if (rows) rowsByKey.set(key, rows);
    for (const row of rows ?? []) length += row.length;
    if (length > LENGTH_PER_STEP) break;
  }
  const unwritten = await insertApart(db, [...rowsByKey.values()].flat(), QUERIES_PER_STEP);
  const emptied = [...rowsByKey].filter(([, rows]) => !rows.some((row) => unwritten.has(row)));
  await Promise.all(emptied.map(([key]) => kv.delete(key)));
  return { found: keys.length, emptied: emptied.length };
}

async function listKeys(kv: KVNamespace): Promise<string[]> {
  // Keys that were just deleted still take up room, so a page can be empty before the end.
  for (let cursor: string | undefined; ; ) {
    const page = await kv.list({ prefix: PREFIX, cursor });
    const keys = page.keys.map(({ name }) => name).filter((name) => name !== FLAG);
    if (keys.length > 0 || page.list_complete) return keys;
    cursor = page.cursor;
  }
}
