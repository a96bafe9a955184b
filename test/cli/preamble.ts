import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

// Empty values beat a developer's own .dev.vars, which may hold a real key.
const NO_SETTINGS = Object.fromEntries(
  [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "PREAMBLE_URL",
    "PREAMBLE_API_KEY",
    "PREAMBLE_ADMIN_KEY",
    "PREAMBLE_MODELS",
  ].map((name) => [name, ""]),
);

/** Runs the command as a user does. The promise also has the `child`, for signals and pipes. */
export function preamble(
  args,
  { cwd = ROOT, env = {}, input = "", command = [process.execPath, `${ROOT}src/cli/main.ts`] } = {},
) {
  const [file, ...first] = command;
  const child = spawn(file, [...first, ...args], { cwd, env: { ...process.env, ...NO_SETTINGS, ...env } });
  child.stdin.on("error", () => {}).end(input);
  const ended = Promise.all([text(child.stdout).catch(() => ""), text(child.stderr), once(child, "close")]);
  return Object.assign(
    ended.then(([stdout, stderr, [status]]) => ({ status, stdout, stderr })),
    { child },
  );
}
