import type { D1Database, KVNamespace } from "@cloudflare/workers-types";
import { randomBase62 } from "../../core/ids.ts";
import type { LedgerStores } from "./entry.ts";
import { firstBatch, insertRows } from "./insert.ts";
import type { Row } from "./row.ts";

const PARKED = "ledger/parked/";
/** Single rows that D1 turned down while it took others. They wait here, out of the way. */
const REFUSED = "ledger/refused/";

/** Each costs a read and a delete, of the 1,000 KV operations that one invocation may make. */
const KEYS_A_SWEEP = 200;
const REFUSED_A_SWEEP = 2;

interface Summary {
  length: number;
  startedAt: number;
}

interface Allowance {
  queries: number;
}

/** Under a key that is never written again, and that sorts by the time of its oldest run. */
export async function park(kv: KVNamespace, rows: Row[], prefix = PARKED): Promise<void> {
  const metadata: Summary = {
    length: rows.reduce((sum, row) => sum + row.json.length + 1, 0),
    startedAt: rows.reduce((oldest, row) => Math.min(oldest, row.startedAt), Number.POSITIVE_INFINITY),
  };
  const key = `${prefix}${String(metadata.startedAt).padStart(15, "0")}/${randomBase62()}`;
  await kv.put(key, JSON.stringify(rows), { metadata });
}

async function tryInsert(db: D1Database, rows: Row[], allowance: Allowance): Promise<boolean> {
  allowance.queries--;
  try {
    await insertRows(db, rows);
    return true;
  } catch (error) {
    console.error("The ledger could not replay parked runs.", error);
    return false;
  }
}

/** Halves a refused batch until the rows at fault stand alone. What is not reached is parked again. */
async function sift({ DB, KV }: LedgerStores, rows: Row[], allowance: Allowance): Promise<void> {
  if (rows.length === 1) return park(KV, rows, REFUSED);
  const middle = Math.ceil(rows.length / 2);
  const refused: Row[][] = [];
  for (const half of [rows.slice(0, middle), rows.slice(middle)]) {
    if (allowance.queries <= 0) await park(KV, half);
    else if (!(await tryInsert(DB, half, allowance))) refused.push(half);
  }
  for (const half of refused) await sift({ DB, KV }, half, allowance);
}

async function readRows(kv: KVNamespace, names: string[]): Promise<Map<string, Row[]>> {
  const values = await Promise.all(names.map((name) => kv.get<Row[]>(name, "json")));
  // A key that is listed but not yet readable here is left for the next sweep.
  return new Map(names.flatMap((name, index) => (values[index] ? [[name, values[index]]] : [])));
}

async function retryRefused({ DB, KV }: LedgerStores, allowance: Allowance): Promise<void> {
  const { keys } = await KV.list({ prefix: REFUSED, limit: KEYS_A_SWEEP });
  // From a random place, so that rows that never go in do not hide those that would.
  const start = Math.floor(Math.random() * Math.max(1, keys.length - 1));
  const names = keys.slice(start, start + REFUSED_A_SWEEP).map((key) => key.name);
  for (const [name, rows] of await readRows(KV, names)) {
    if (allowance.queries > 0 && (await tryInsert(DB, rows, allowance))) await KV.delete(name);
  }
}

/**
 * Writes parked rows to D1, oldest first. Returns the start of the oldest run that was parked: a
 * run that may be replayed has to stay in D1, or the replay would count it a second time.
 */
export async function replayParked(stores: LedgerStores, queries: number): Promise<number | undefined> {
  const { DB, KV } = stores;
  const allowance = { queries };
  const { keys } = await KV.list<Summary>({ prefix: PARKED, limit: KEYS_A_SWEEP });
  const oldest = keys[0]?.metadata?.startedAt;
  const suspects: Map<string, Row[]>[] = [];

  // Two queries are held back, so that a refused batch always gets smaller.
  while (keys.length > 0 && allowance.queries > 3) {
    const batch = keys.splice(0, firstBatch(keys, (key) => key.metadata?.length ?? 0).length);
    const parked = await readRows(
      KV,
      batch.map((key) => key.name),
    );
    if (await tryInsert(DB, [...parked.values()].flat(), allowance)) await forget(KV, parked);
    else if (await tryInsert(DB, [], allowance)) suspects.push(parked);
    else return oldest; // D1 refuses even no rows: it is down.
  }
  for (const parked of suspects) {
    if (allowance.queries <= 0) break;
    await sift(stores, [...parked.values()].flat(), allowance);
    await forget(KV, parked);
  }
  await retryRefused(stores, allowance);
  return oldest;
}

async function forget(kv: KVNamespace, parked: Map<string, Row[]>): Promise<void> {
  await Promise.all([...parked.keys()].map((name) => kv.delete(name)));
}
