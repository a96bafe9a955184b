import { readFileSync } from "node:fs";

/** A failed call leaves its row in the ledger, so those tables may change. */
const LEDGER = ["0002_ledger.sql", "0003_reuse.sql"]
  .map((file) => readFileSync(new URL(`../../src/store/migrations/${file}`, import.meta.url), "utf8"))
  .join("");

/** An earlier run's row can arrive during any request, and may leave a tombstone or be sampled for a judge. */
const NOT_THE_LEDGERS = { tombstones: "WHERE body_id NOT LIKE 'runs/%'", runs_to_judge: "WHERE false" };

/** A turn that fails leaves this note on its session, for the next attempt. */
const TURN_NOTES = ["lease_seq"];

/** A function that gives the rows of every other table, as one text for each. */
export async function rowReader(db) {
  const { results } = await db.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").all();
  const tables = results
    .map(({ name }) => name)
    .filter((name) => !/^(sqlite_|_cf_|d1_)/.test(name) && !LEDGER.includes(`CREATE TABLE ${name} `));
  const selects = [];
  for (const table of tables) {
    const { results: columns } = await db.prepare(`PRAGMA table_info(${table})`).all();
    const row = columns
      .filter(({ name }) => !TURN_NOTES.includes(name))
      .map(({ name }) => `substr(hex("${name}"), 1, 200), length("${name}")`)
      .join();
    selects.push(
      `(SELECT json_group_array(json_array(${row})) FROM ${table} ${NOT_THE_LEDGERS[table] ?? ""}) AS ${table}`,
    );
  }
  const sql = `SELECT ${selects.join()}`;
  return () => db.prepare(sql).first();
}
