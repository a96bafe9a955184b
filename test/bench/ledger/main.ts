import { isDeepStrictEqual, parseArgs } from "node:util";
import { markdownTable } from "markdown-table";
import { entries, insert } from "../../store/ledger/fixtures.ts";
import { localStores, metered } from "./local-stores.ts";
import { reconcile } from "./reconcile.ts";
import { rowsRead, rowsReadReport } from "./rows-read.ts";
import { showThroughput } from "./throughput.ts";

const { values } = parseArgs({
  options: {
    calls: { type: "string", default: "10000" },
    rows: { type: "string", default: "1000000" },
    load: { type: "string", default: "2000" },
    seed: { type: "string", default: "1" },
  },
});

async function onFreshStores(work) {
  const stores = await localStores();
  return work(stores).finally(stores.close);
}

async function compareWithBill(stores) {
  // The planted outage is logged once for each batch.
  const { error } = console;
  console.error = () => {};
  const { ledger, expected, missingBeforeRetry } = await reconcile(stores, +values.calls, +values.seed);
  console.error = error;
  const rows = Object.keys(expected).map((name) => [name, String(expected[name]), String(ledger[name])]);
  console.log(
    `${values.calls} simulated calls; the outage kept ${missingBeforeRetry} out of D1 until the queue retried them.\n`,
  );
  console.log(`${markdownTable([["", "Callers and simulator", "Ledger"], ...rows])}\n`);
  return isDeepStrictEqual(ledger, expected);
}

async function showRowsWritten({ DB }) {
  const rows = [];
  for (const [name, fields] of [
    ["A call with a prompt", {}],
    ["With a user", { userId: "ann" }],
    ["With a user and a session", { userId: "ann", sessionId: "ss_a" }],
  ]) {
    await insert(DB, entries(1, fields));
    const { rowsWritten } = await metered(DB, (db) => insert(db, entries(100, fields)));
    const expiry = await metered(DB, (db) => db.prepare("DELETE FROM runs").run());
    rows.push([name, String(rowsWritten / 100), (expiry.rowsWritten / 101).toFixed(1)]);
  }
  console.log(`${markdownTable([["rows_written", "For each run", "When it expires"], ...rows])}\n`);
}

await showThroughput(5 * Math.ceil(+values.load / 5));
const isExact = await onFreshStores(compareWithBill);
await onFreshStores(showRowsWritten);

const counts = [Math.ceil(+values.rows / 10), +values.rows];
const columns = [];
for (const count of counts) columns.push(await onFreshStores((stores) => rowsRead(stores, count)));
const { table, passed } = rowsReadReport(counts, columns);
console.log(
  `${table}\n\nTotals ${isExact ? "are exact" : "DIFFER"}. Reads are ${passed ? "within" : "OVER"} their limits.`,
);
process.exitCode = isExact && passed ? 0 : 1;
