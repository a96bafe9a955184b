import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

// Set here, because every use of wrangler goes through this file.
process.env.WRANGLER_SEND_METRICS ??= "false";
process.env.WRANGLER_HIDE_BANNER ??= "true";
process.env.CLOUDFLARE_CF_FETCH_ENABLED ??= "false";

/** Run through Node itself, so that no shell reads an argument and a signal reaches the right process. */
export const WRANGLER = fileURLToPath(
  new URL("bin/wrangler.js", import.meta.resolve("wrangler/package.json")),
);

export function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

/** Runs a script to its end, quietly unless `stdio` says otherwise. */
export function attempt(
  args: string[],
  options: SpawnSyncOptions = {},
): { ok: boolean; stdout: string; stderr: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    ...options,
    encoding: "utf8",
  });
  return { ok: status === 0, stdout: stdout ?? "", stderr: stderr ?? "" };
}

/** Like `attempt`, but a failure shows the script's output and ends this one. */
export function must(what: string, args: string[], options: SpawnSyncOptions = {}): string {
  const { ok, stdout, stderr } = attempt(args, options);
  return ok ? stdout : stop(`${stdout}${stderr}Could not ${what}.`);
}
