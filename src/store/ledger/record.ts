import type { D1Database, KVNamespace } from "@cloudflare/workers-types";
import { logError } from "../../log.ts";
import { type PackedLesson, packLesson } from "../lesson.ts";
import { enqueue, fitsQueue, type LedgerMessage, type Queues } from "../queue.ts";
import { learnFromRuns } from "../reuse.ts";
import { sleep } from "../sleep.ts";
import { keepContent } from "./content.ts";
import type { LedgerEntry } from "./entry.ts";
import { insertRows } from "./insert.ts";
import { leaveInKv } from "./left-in-kv.ts";
import { toRow } from "./row.ts";

export interface LedgerStores extends Queues {
  DB: D1Database;
  KV: KVNamespace;
}

const STORE_TIMEOUT_MS = 3_000;
const RETRY_MS = 2_000;
/** Leaves time for a last round within the 30 seconds that `waitUntil` allows. */
const GIVE_UP_MS = 18_000;

/**
 * Records a run. Resolves once its row is safe, and never rejects, so pass it to `waitUntil`.
 * A run that is recorded twice under one id counts once, as it first arrived.
 */
export async function recordRun(stores: LedgerStores, run: LedgerEntry, row = toRow(run)): Promise<void> {
  const content = run.keepText && run.content;
  await Promise.all([
    content && keepContent(stores.KV, run.id, content, run.retentionDays),
    writeRow(stores, run, row),
  ]);
}

async function writeRow(stores: LedgerStores, run: LedgerEntry, row: string): Promise<void> {
  const lesson = packLesson(run);
  const giveUpAt = Date.now() + GIVE_UP_MS;
  do {
    if (await tryQueue(stores, { type: "run", row, lesson })) return;
    if (await succeeds("ledger_write_failed", insertRows(stores.DB, [row]))) return teach(stores, lesson);
    if (await succeeds("ledger_kv_failed", leaveInKv(stores.KV, run.id, row))) return;
    await sleep(RETRY_MS);
  } while (Date.now() < giveUpAt);

  const withheld = {
    keepText: false,
    metadata: {},
    userId: "",
    cache: null,
    samplingUnit: undefined,
    errorMessage: undefined,
    repairs: undefined,
    dropped: undefined,
    variables: [],
    outputFields: [],
  };
  logError("ledger_run_stranded", undefined, { run: toRow({ ...run, ...withheld }) });
}

/** Without the queue this write can cross another, which costs the planner one lesson. */
async function teach(stores: LedgerStores, lesson: PackedLesson | undefined): Promise<void> {
  if (!lesson || (await tryQueue(stores, { type: "lesson", lesson }))) return;
  await succeeds("planner_update_failed", learnFromRuns(stores.DB, [lesson], Date.now()));
}

async function tryQueue(queues: Queues, message: LedgerMessage): Promise<boolean> {
  return fitsQueue(message) && succeeds("queue_refused", enqueue(queues, message));
}

/** Never rejects. A write that ends after its time is up does no harm, since writes can be repeated. */
export function succeeds(event: string, write: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const fail = (error: unknown): void => {
      logError(event, error);
      resolve(false);
    };
    const timer = setTimeout(() => fail(new DOMException("", "TimeoutError")), STORE_TIMEOUT_MS);
    write.then(() => resolve(true), fail).finally(() => clearTimeout(timer));
  });
}
