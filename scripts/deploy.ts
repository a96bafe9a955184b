// `npm run deploy`: from a login to a working deployment. Run it again to upgrade; it never replaces a secret.
import { password } from "@clack/prompts";
import { Command } from "commander";
import { readSettings } from "../src/cli/settings.ts";
import { newSecretKey } from "../src/core/lib/ids.ts";
import { attempt, must, WRANGLER } from "./commands.ts";

const SHOWN = { stdio: "inherit" } as const;

export async function deploy(): Promise<void> {
  if (!attempt([WRANGLER, "whoami", "--json"]).ok) must("log in to Cloudflare", [WRANGLER, "login"], SHOWN);

  // New code must not meet an old schema. But the first time, it is the deploy that creates the database.
  const migrate = (): string =>
    must("apply the migrations", [WRANGLER, "d1", "migrations", "apply", "DB", "--remote"], SHOWN);
  const hasDatabase = attempt([WRANGLER, "d1", "info", "DB"]).ok;
  if (hasDatabase) migrate();
  must("deploy the Worker", [WRANGLER, "deploy"], SHOWN);
  if (!hasDatabase) migrate();

  const listed: { name: string }[] = JSON.parse(
    must("list the secrets", [WRANGLER, "secret", "list", "--format", "json"]),
  );
  const lacks = (name: string): boolean => !listed.some((secret) => secret.name === name);
  if (lacks("PREAMBLE_ADMIN_KEY")) {
    // Never the local key, which has been on screens and in links.
    const key = newSecretKey();
    putSecret("PREAMBLE_ADMIN_KEY", key);
    console.log(`\nThe deployment's admin key is shown only now. Store it safely:\n\n  ${key}\n`);
  }
  if (lacks("ANTHROPIC_API_KEY")) {
    const key = (await readSettings()).ANTHROPIC_API_KEY ?? (await askForProviderKey());
    if (key) putSecret("ANTHROPIC_API_KEY", key);
    else
      console.log("Runs answer 503 until there is a provider key. Set ANTHROPIC_API_KEY and deploy again.");
  }
}

function putSecret(name: string, value: string): void {
  must(`store ${name}`, [WRANGLER, "secret", "put", name], { input: value });
}

async function askForProviderKey(): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const answer = await password({ message: "Anthropic API key (leave empty to set it later)" });
  return typeof answer === "string" ? answer.trim() : undefined;
}

if (import.meta.main) {
  const { dryRun } = new Command("npm run deploy --")
    .option("--dry-run", "build the Worker and check its configuration, without an account")
    .parse()
    .opts<{ dryRun?: boolean }>();

  if (dryRun) must("build the Worker", [WRANGLER, "deploy", "--dry-run"], SHOWN);
  else await deploy();
}
