import { readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_readConfig, unstable_splitSqlQuery } from "wrangler";
import { bundleWorker } from "../../scripts/build-worker.ts";
import { ROOT } from "../../scripts/root.ts";
import { CONSUMERS, PRODUCERS } from "./queue.ts";

/** What `wrangler deploy` uploads, entry first, and the source files that went into it. */
export async function productionBundle() {
  const { files, sources } = await bundleWorker();
  return { modules: files.map(([path, contents]) => ({ type: "ESModule", path, contents })), sources };
}

export async function applySchema(db) {
  const statements = unstable_splitSqlQuery(readFileSync(join(ROOT, "schema.sql"), "utf8"));
  await db.batch(statements.map((sql) => db.prepare(sql)));
}

/**
 * A bundle on Miniflare alone, with D1, KV and the queues. Unlike wrangler's test harness it has no proxy between
 * the Worker and the provider, so a cancelled request really reaches the other side. `moreIsolates` names
 * further copies of the Worker, on the same stores. `tail` is a worker that is streamed the spans, which turns tracing on.
 * `direct` gives the Worker a socket of its own, past Miniflare's entry Worker.
 */
export function newMiniflare(
  modules,
  bindings,
  { moreIsolates = [], tail = undefined, direct = false, ...options } = {},
) {
  const compatibilityDate = unstable_readConfig({ config: join(ROOT, "wrangler.toml") }).compatibility_date;
  const worker = {
    name: "preamble",
    modules,
    compatibilityDate,
    bindings,
    d1Databases: ["DB"],
    kvNamespaces: ["KV"],
    // A benchmark's rival has no such class.
    durableObjects: modules.some(({ contents }) => contents.includes("SpendLimiter"))
      ? {
          SPEND_LIMITER: { className: "SpendLimiter", useSQLite: true },
          PREFIX_GATE: { className: "PrefixGate", useSQLite: true },
        }
      : {},
    queueProducers: PRODUCERS,
    queueConsumers: CONSUMERS,
    ...(direct && { unsafeDirectSockets: [{}] }),
    ...(tail && {
      streamingTails: [tail.name],
      compatibilityFlags: ["streaming_tail_worker", "tail_worker_user_spans"],
    }),
  };
  const objects = Object.entries(worker.durableObjects).map(([name, object]) => [
    name,
    { ...object, scriptName: worker.name },
  ]);
  const others = moreIsolates.map((name) => ({
    ...worker,
    name,
    durableObjects: Object.fromEntries(objects),
    queueConsumers: {},
  }));
  return new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      ...options,
      workers: [worker, ...others, ...(tail ? [tail] : [])],
    }),
  );
}

/** The same, running, with the schema applied. */
export async function startMiniflare(modules, bindings, options = {}) {
  const runtime = newMiniflare(modules, bindings, options);
  const DB = await runtime.getD1Database("DB");
  if (!(await DB.prepare("SELECT 1 FROM sqlite_master WHERE name = 'accounts'").first()))
    await applySchema(DB);
  return { runtime, url: (await runtime.ready).origin, DB, KV: await runtime.getKVNamespace("KV") };
}
