const MAX_D1_QUERIES = 50;
const MAX_KV_OPERATIONS = 1000;

/**
 * The stores as one invocation sees them, with the free plan's limits. `around(name, operation, args)` runs
 * every round trip, so it can delay it, fail it, or fail after it has taken effect. `DB` is a `memoryD1`.
 */
export function invocation({ DB, KV }, around = (_name, operation) => operation()) {
  const used = { d1: 0, kv: 0 };
  async function batch(statements) {
    if (++used.d1 > MAX_D1_QUERIES)
      throw new Error("D1_ERROR: Too many API requests by single worker invocation");
    return around("d1", () => DB.batch(statements), statements);
  }
  function statement(sql, values) {
    const all = async () => (await batch([{ sql, values }]))[0];
    const first = async (column) => {
      const [row = null] = (await all()).results;
      return column && row ? row[column] : row;
    };
    return { sql, values, bind: (...bound) => statement(sql, bound), all, run: all, first };
  }
  const operations = ["get", "put", "delete", "list"].map((name) => [
    name,
    async (...args) => {
      if (++used.kv > MAX_KV_OPERATIONS) throw new Error("KV failed: Too many API requests");
      return around(`kv.${name}`, () => KV[name](...args), args);
    },
  ]);
  return { used, DB: { batch, prepare: (sql) => statement(sql, []) }, KV: Object.fromEntries(operations) };
}

export function outage(name) {
  return new Error(
    name === "d1" ? "D1_ERROR: Network connection lost." : "KV failed: 500 Internal Server Error",
  );
}

/** Every value in every table. */
export function dumpD1({ sqlite }) {
  const tables = sqlite.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").all();
  return tables.map(({ name }) => JSON.stringify(sqlite.prepare(`SELECT * FROM "${name}"`).all())).join("\n");
}
