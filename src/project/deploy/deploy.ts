import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { unstable_readConfig } from "wrangler";
import { attempt, must, stop, WRANGLER } from "../commands.ts";
import { checkHealth } from "./check-health.ts";
import { migrate } from "./migrate.ts";
import { createDatabase, createQueues } from "./resources.ts";
import { setMissingSecrets } from "./secrets.ts";

const SHOWN = { stdio: "inherit" } as const;

/** Each step ends the script if it fails, so the code goes live only with all that it needs in place. */
export async function deploy(configFile: string): Promise<void> {
  build();
  const config = unstable_readConfig({ config: configFile });
  const database =
    config.d1_databases.find(({ binding }: { binding: string }) => binding === "DB") ??
    stop("wrangler.toml binds no D1 database as DB.");
  if (!attempt([WRANGLER, "whoami", "--json"]).ok) must("log in to Cloudflare", [WRANGLER, "login"], SHOWN);

  const scratch = mkdtempSync(join(tmpdir(), "preamble-deploy-"));
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  createDatabase(database);
  createQueues(config.queues);
  migrate(resolve(dirname(configFile), database.migrations_dir ?? "migrations"), scratch);
  const targets = upload(scratch);
  await setMissingSecrets();
  await checkHealth(targets);
}

/** Builds the Worker and checks its configuration, with no account. Returns wrangler's report. */
export function build(): string {
  return must("build the Worker", [WRANGLER, "deploy", "--dry-run"]);
}

/** Returns what now calls the Worker, as wrangler lists it. */
function upload(scratch: string): string[] {
  const file = join(scratch, "output.jsonl");
  const env = { ...process.env, WRANGLER_OUTPUT_FILE_PATH: file };
  must("deploy the Worker", [WRANGLER, "deploy"], { ...SHOWN, env });
  const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  const entries: { type: string; version_id?: string | null; targets?: string[] }[] = lines.map((line) =>
    JSON.parse(line),
  );
  const deployed = entries.find(({ type }) => type === "deploy");
  // There is no version when one of wrangler's questions was answered with no.
  return deployed?.version_id ? (deployed.targets ?? []) : stop("The Worker was not deployed.");
}
