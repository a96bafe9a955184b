import { readdirSync, readFileSync } from "node:fs";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_splitSqlQuery } from "wrangler";

const MIGRATIONS = new URL("../../../src/store/migrations/", import.meta.url);

/** The local runtime's own D1 and KV, in a temporary folder, with the migrations applied. */
export async function localStores() {
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      workers: [{ modules: true, script: "export default {}", d1Databases: ["DB"], kvNamespaces: ["KV"] }],
    }),
  );
  const DB = await runtime.getD1Database("DB");
  for (const file of readdirSync(MIGRATIONS).sort()) {
    const statements = unstable_splitSqlQuery(readFileSync(new URL(file, MIGRATIONS), "utf8"));
    await DB.batch(statements.map((sql) => DB.prepare(sql)));
  }
  return { DB, KV: await runtime.getKVNamespace("KV"), close: () => runtime.dispose() };
}

/** Runs `work` on a view of the database that adds up what D1 says each query read and wrote. */
export async function metered(db, work) {
  const cost = { queries: 0, rowsRead: 0, rowsWritten: 0 };
  const batch = async (statements) => {
    const results = await db.batch(statements.map(({ sql, values }) => db.prepare(sql).bind(...values)));
    cost.queries++;
    for (const { meta } of results) {
      cost.rowsRead += meta.rows_read;
      cost.rowsWritten += meta.rows_written;
    }
    return results;
  };
  const statement = (sql, values) => {
    const all = async () => (await batch([{ sql, values }]))[0];
    const first = async (column) => {
      const [row = null] = (await all()).results;
      return column && row ? row[column] : row;
    };
    return { sql, values, bind: (...bound) => statement(sql, bound), all, run: all, first };
  };
  const result = await work({ batch, prepare: (sql) => statement(sql, []) });
  return { ...cost, result };
}
