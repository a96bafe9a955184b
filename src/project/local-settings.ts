import { appendFileSync, writeFileSync } from "node:fs";
import { readSettings } from "../cli/settings.ts";
import { newSecretKey } from "../core/lib/ids.ts";
import { Variables } from "../service/settings.ts";

export type WorkerVariables = Record<string, string | undefined> & { PREAMBLE_ADMIN_KEY: string };

/** The Worker's variables from the environment and `.dev.vars`. An admin key is made and saved if there is none. */
export async function localVariables(): Promise<WorkerVariables> {
  const given = await readSettings();
  const adminKey = given.PREAMBLE_ADMIN_KEY ?? newSecretKey();
  if (!given.PREAMBLE_ADMIN_KEY) {
    appendFileSync(".dev.vars", `\nPREAMBLE_ADMIN_KEY=${adminKey}\n`, { mode: 0o600 });
  }
  const known = Variables.keyof().options.map((name) => [name, given[name]]);
  return { ...Object.fromEntries(known), PREAMBLE_ADMIN_KEY: adminKey };
}

/** Secrets reach wrangler in a file, because other users of the machine can read a command line. */
export function writeEnvFile(file: string, variables: WorkerVariables): void {
  const lines = Object.entries(variables).flatMap(([name, value]) => {
    // wrangler expands $NAME in this file, even inside quotes.
    return value === undefined ? [] : `${name}=\`${value.replaceAll("$", "\\$")}\`\n`;
  });
  writeFileSync(file, lines.join(""), { mode: 0o600 });
}
