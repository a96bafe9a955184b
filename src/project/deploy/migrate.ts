// `wrangler d1 migrations apply --remote` posts each file to D1's query endpoint, whose splitter is reported to fail
// on apostrophes in comments and on triggers. `d1 execute --file` uses the import endpoint, which takes them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { must, stop, WRANGLER } from "../commands.ts";

const EXECUTE = [WRANGLER, "d1", "execute", "DB", "--remote"];
/** The same table as wrangler's, so that either tool sees what the other has applied. */
const CREATE_TABLE = `CREATE TABLE IF NOT EXISTS d1_migrations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`;

/** Returns only if the database has exactly the migrations in `folder`. */
export function migrate(folder: string, scratch: string): void {
  must("prepare the database", [...EXECUTE, "--json", "--command", CREATE_TABLE]);
  const pending = pendingMigrations(folder);
  if (pending.length === 0) return;

  // D1 takes a file whole or not at all, so a failure leaves the schema that the live code expects.
  const file = join(scratch, "migrations.sql");
  const steps = pending.map((name) => {
    const record = `INSERT INTO d1_migrations (name) VALUES ('${name.replaceAll("'", "''")}');`;
    return `${readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n")}\n${record}\n`;
  });
  writeFileSync(file, steps.join("\n"));
  console.log(`Applying ${pending.join(", ")}.`);
  must("apply the migrations", [...EXECUTE, "--file", file], { stdio: "inherit" });

  // wrangler also exits with success when its question is answered with no.
  const left = pendingMigrations(folder);
  if (left.length > 0) stop(`The database still lacks ${left.join(", ")}, so the Worker was not deployed.`);
}

function pendingMigrations(folder: string): string[] {
  const known = readdirSync(folder).filter((name) => name.endsWith(".sql"));
  const [{ results }]: [{ results: { name: string }[] }] = JSON.parse(
    must("read the schema", [...EXECUTE, "--json", "--command", "SELECT name FROM d1_migrations"]),
  );
  const applied = results.map(({ name }) => name);
  const newer = applied.filter((name) => !known.includes(name));
  if (newer.length > 0) {
    stop(
      `The database has ${newer.join(", ")}, which this checkout lacks, so the Worker was not deployed. Update the checkout, or go back to earlier code with "npx wrangler rollback".`,
    );
  }
  return known.filter((name) => !applied.includes(name)).sort();
}
