import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_readConfig, unstable_splitSqlQuery } from "wrangler";
import { ROOT, WRANGLER } from "../../scripts/commands.ts";

const OFFLINE = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

/** What `wrangler deploy` would upload, entry first, and the source files that went into it. */
export async function productionBundle() {
  const folder = mkdtempSync(join(tmpdir(), "preamble-bundle-"));
  try {
    const args = [WRANGLER, "deploy", "--dry-run", "--outdir", folder];
    await promisify(execFile)(process.execPath, args, { cwd: ROOT, env: { ...process.env, ...OFFLINE } });
    const read = (file) => readFileSync(join(folder, file), "utf8");
    const files = readdirSync(folder, { recursive: true });
    const chunks = files.filter((file) => file.endsWith(".js") && file !== "worker.js");
    return {
      modules: ["worker.js", ...chunks].map((path) => ({ type: "ESModule", path, contents: read(path) })),
      sources: files
        .filter((file) => file.endsWith(".js.map"))
        .flatMap((file) => JSON.parse(read(file)).sources),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export async function applySchema(db) {
  const statements = unstable_splitSqlQuery(readFileSync(join(ROOT, "schema.sql"), "utf8"));
  await db.batch(statements.map((sql) => db.prepare(sql)));
}

/**
 * A bundle on Miniflare alone, with D1 and KV. Unlike wrangler's test harness it has no proxy between
 * the Worker and the provider, so a cancelled request really reaches the other side.
 */
export async function startMiniflare(modules, bindings, options = {}) {
  const compatibilityDate = unstable_readConfig({ config: join(ROOT, "wrangler.toml") }).compatibility_date;
  const worker = { modules, compatibilityDate, bindings, d1Databases: ["DB"], kvNamespaces: ["KV"] };
  const runtime = new Miniflare(convertV4MiniflareOptions({ cf: false, ...options, workers: [worker] }));
  const DB = await runtime.getD1Database("DB");
  if (!(await DB.prepare("SELECT 1 FROM sqlite_master WHERE name = 'accounts'").first()))
    await applySchema(DB);
  return { runtime, url: (await runtime.ready).origin, DB, KV: await runtime.getKVNamespace("KV") };
}
