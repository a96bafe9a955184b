import { newId } from "../../../src/core/lib/ids.ts";
import { firstBatch, insertRows } from "../../../src/store/ledger/insert.ts";
import { toRow } from "../../../src/store/ledger/row.ts";
import { readUsage } from "../../../src/store/ledger/usage.ts";

export const NOON = Date.parse("2027-03-10T12:00:00Z");
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function usage(counts = {}) {
  const none = { inputTokens: 0, cacheReadTokens: 0, cacheWrite5mTokens: 0, cacheWrite1hTokens: 0 };
  return { ...none, outputTokens: 0, ...counts };
}

export function attempts(count) {
  return Array.from({ length: count }, () => ({
    at: NOON,
    model: "model-a",
    prefixes: [],
    markers: [],
    usage: usage(),
    usageComplete: true,
    costNano: 0,
  }));
}

export function miss(cause, rest = {}) {
  return { markers: [], outcome: "miss", cause, reason: "A miss.", lostTokens: 0, lostUsd: 0, ...rest };
}

export function ref(version, name = "summary") {
  return `${name}@v${version}+0123abcd`;
}

export function entry(fields = {}) {
  return {
    id: newId("turn"),
    status: "succeeded",
    errorCode: null,
    stopReason: "end_turn",
    model: "model-a",
    simulated: true,
    promptRef: ref(1),
    prefixSignature: "0123456789abcdef",
    attempts: attempts(1),
    usage: usage({ inputTokens: 100, outputTokens: 10 }),
    usageComplete: true,
    costNano: 1000,
    uncachedCostNano: 1000,
    cache: null,
    trimmedTokens: 0,
    groundingRatio: null,
    variables: [],
    outputFields: [],
    startedAt: NOON,
    firstTokenMs: 5,
    durationMs: 20,
    text: { input: "the question", output: "the answer" },
    accountId: "ten_a",
    keyId: "key_a",
    agentId: "ag_a",
    agentVersion: 1,
    promptId: "prompt_a",
    label: null,
    sessionId: null,
    userId: "",
    metadata: {},
    keepText: false,
    ...fields,
  };
}

/** `fields` may be a function of the entry's index. */
export function entries(count, fields = {}) {
  return Array.from({ length: count }, (_, i) => entry(typeof fields === "function" ? fields(i) : fields));
}

/** Writes at once, past the queue. */
export async function insert(db, list) {
  const rows = list.map(toRow);
  while (rows.length > 0) {
    await insertRows(db, rows.splice(0, firstBatch(rows, (row) => row.length).length));
  }
}

export function report(db, filter = {}, groupBy = "day", limit = 50) {
  return readUsage(
    db,
    { accountId: "ten_a", from: "2027-01-01", to: "2027-12-31", ...filter },
    groupBy,
    limit,
  );
}

/** The runs that each of the three tallies has counted, at the default cost of an entry. */
export async function tallies(db) {
  return db
    .prepare(
      `SELECT (SELECT count(*) FROM runs) AS runs,
         (SELECT total(runs) FROM usage_daily WHERE grain = 'account') AS rolledUp,
         (SELECT total(cost_nano) / 1000 FROM key_spend) AS charged`,
    )
    .first();
}

export const each = (count) => ({ runs: count, rolledUp: count, charged: count });

/** Lets `fault(statements, proceed)` stand in for every call to a memory D1, until the result is called. */
export function intercept(db, fault) {
  const { batch } = db;
  db.batch = (statements) => fault(statements, () => batch(statements));
  return () => {
    db.batch = batch;
  };
}

export const outage = (db) => intercept(db, () => Promise.reject(new Error("D1_ERROR: overloaded")));

/** The batch commits, and the reply is lost on its way back. */
export const lostReplies = (db) =>
  intercept(db, async (_, proceed) => {
    await proceed();
    throw new Error("Network connection lost.");
  });

/** KV in memory, refusing a second write to a key as the real one may. */
export function memoryKV() {
  const stored = new Map();
  const expiring = new Map();
  const written = new Set();
  const kv = {
    stored,
    operations: 0,
    async put(name, value, { metadata, expirationTtl } = {}) {
      kv.operations++;
      if (written.has(name)) throw new Error("KV PUT failed: 429 Too Many Requests");
      written.add(name);
      (expirationTtl ? expiring : stored).set(name, { value, metadata });
    },
    async get(name) {
      kv.operations++;
      return JSON.parse((stored.get(name) ?? expiring.get(name))?.value ?? "null");
    },
    async delete(name) {
      kv.operations++;
      stored.delete(name);
    },
    async list({ prefix }) {
      kv.operations++;
      const names = [...stored.keys()].filter((name) => name.startsWith(prefix)).sort();
      return {
        keys: names.map((name) => ({ name, metadata: stored.get(name).metadata })),
        list_complete: true,
      };
    },
  };
  return kv;
}
