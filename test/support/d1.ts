import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

const MIGRATIONS = new URL("../../src/store/migrations/", import.meta.url);
const MAX_PARAMETERS = 100;
const MAX_VALUE_BYTES = 2_000_000;

/**
 * D1's interface on an in-memory SQLite with the migrations applied: a hundred times quicker than
 * miniflare's for long seeded runs, and strict about the row size, where the local D1 is lax.
 * `unixepoch` follows `now`, so a test can move the database's clock. To upgrade an older database, give its
 * `dump` as SQL and the number of migrations that it has `applied`.
 */
export function memoryD1({ now = Date.now, dump = "", applied = 0 } = {}) {
  const sqlite = new DatabaseSync(":memory:");
  sqlite.function("unixepoch", { varargs: true }, (...args) =>
    args.includes("subsec") ? now() / 1000 : Math.floor(now() / 1000),
  );
  sqlite.exec(dump);
  for (const file of readdirSync(MIGRATIONS).sort().slice(applied))
    sqlite.exec(readFileSync(new URL(file, MIGRATIONS), "utf8"));
  const compiled = new Map();
  const totalChanges = sqlite.prepare("SELECT total_changes() AS n");

  function execute({ sql, values }) {
    if (values.length > MAX_PARAMETERS) throw new Error("D1_ERROR: too many SQL variables");
    const bytes = values.reduce(
      (sum, value) => sum + (typeof value === "string" ? Buffer.byteLength(value) : 8),
      0,
    );
    if (bytes > MAX_VALUE_BYTES) throw new Error("D1_ERROR: string or blob too big: SQLITE_TOOBIG");
    if (!compiled.has(sql)) compiled.set(sql, sqlite.prepare(sql));
    const before = totalChanges.get().n;
    try {
      const rows = compiled
        .get(sql)
        .all(...values.map((value) => (typeof value === "boolean" ? +value : value)));
      return {
        success: true,
        results: rows.map((row) => ({ ...row })),
        meta: { changes: totalChanges.get().n - before },
      };
    } catch (error) {
      throw new Error(`D1_ERROR: ${error.message}`, { cause: error });
    }
  }

  const db = {
    sqlite,
    /** Round trips so far. A batch is one. */
    calls: 0,
    prepare: (sql) => statement(sql, []),
    async batch(statements) {
      db.calls++;
      sqlite.exec("BEGIN");
      try {
        const results = statements.map(execute);
        sqlite.exec("COMMIT");
        return results;
      } catch (error) {
        sqlite.exec("ROLLBACK");
        throw error;
      }
    },
  };

  // Every call goes through `db.batch`, so replacing that one method injects faults into all of them.
  function statement(sql, values) {
    const all = async () => (await db.batch([{ sql, values }]))[0];
    return {
      sql,
      values,
      bind: (...bound) => statement(sql, bound),
      all,
      run: all,
      async first(column) {
        const [row = null] = (await all()).results;
        return column && row ? row[column] : row;
      },
    };
  }
  return db;
}
