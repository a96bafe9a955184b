import { password } from "@clack/prompts";
import { readSettings } from "../../cli/settings.ts";
import { newSecretKey } from "../../core/lib/ids.ts";
import { must, WRANGLER } from "../commands.ts";

export async function setMissingSecrets(): Promise<void> {
  const listed: { name: string }[] = JSON.parse(
    must("list the secrets", [WRANGLER, "secret", "list", "--format", "json"]),
  );
  const lacks = (name: string): boolean => !listed.some((secret) => secret.name === name);
  if (lacks("PREAMBLE_ADMIN_KEY")) {
    // A new key, never the local one, which has been printed and put in links.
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
