import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { toRow } from "../../../src/store/ledger/row.ts";
import { memoryD1 } from "../../support/d1.ts";
import { DAY, entries, insert, miss, NOON } from "./fixtures.ts";

const FOLDER = new URL("../../../src/store/migrations/", import.meta.url);
const RELEASED = readdirSync(FOLDER).sort().slice(0, 4);

test("an upgrade adds the first release's estimates to the daily totals, as if they had been written now", async () => {
  const runs = entries(60, (i) => ({
    ...(i % 4 > 0 && { status: "cancelled", unreportedCostNano: 1000 + i }),
    userId: ["", "ann", "bo"][i % 3],
    sessionId: i % 5 < 2 ? `ss_${i % 5}` : null,
    cache: i % 7 < 2 ? miss("prefix_changed", { release: "summary@v1" }) : null,
    startedAt: NOON + (i % 2) * DAY,
  }));
  const schema = RELEASED.map((name) => readFileSync(new URL(name, FOLDER), "utf8"));
  const released = new DatabaseSync(":memory:");
  released.exec(schema.join("\n"));
  const releasedColumns = released.prepare("SELECT name FROM pragma_table_info('runs')").all();
  const inserts = runs.map((run) => {
    const row = JSON.parse(toRow(run));
    const columns = releasedColumns.map(({ name }) => name).filter((name) => name in row);
    const values = columns.map((column) => `value ->> '${column}'`);
    return `INSERT INTO runs (${columns}) SELECT ${values} FROM json_each('${JSON.stringify([row])}');`;
  });
  const upgraded = memoryD1({ dump: [...schema, ...inserts].join("\n"), applied: RELEASED.length });
  const fresh = memoryD1();
  await insert(fresh, runs);

  const totalsOf = ({ sqlite }) => sqlite.prepare("SELECT * FROM usage_daily ORDER BY rowid").all();
  expect(totalsOf(upgraded)).toEqual(totalsOf(fresh));
  const sum = "SELECT sum(unreported_nano) AS nano FROM usage_daily WHERE grain = 'account'";
  expect(upgraded.sqlite.prepare(sum).get().nano).toBe(45 * 1030);
});
