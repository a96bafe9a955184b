// `npm start`, here and in a project that `preamble init` made: sets up the database and the first prompts,
// and runs the Worker with `wrangler dev` on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { extname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { Simulator } from "../simulator/index.ts";
import { serveSimulator } from "../simulator/server.ts";
import { attempt, must, stop, WRANGLER } from "./commands.ts";
import { localVariables, writeEnvFile } from "./local-settings.ts";

/** TypeScript in a checkout, and JavaScript in the package. */
const CLI = join(import.meta.dirname, "..", "cli", `main${extname(import.meta.filename)}`);
const HOST = "127.0.0.1";
const SWEEP_EVERY_MS = 60_000;

const options = new Command("npm start --")
  .option("--port <number>", "the port to listen on", "8787")
  .option("--state <folder>", "where the local D1 and KV are kept", resolve(".wrangler", "state"))
  .option("--prompts <folder>", "the prompt files to store on the first start", "prompts")
  .parse()
  .opts<{ port: string; state: string; prompts: string }>();
const state = resolve(process.env.INIT_CWD ?? ".", options.state);
const port = await claimPort(options.port);
const url = `http://${HOST}:${port}`;

const variables = await localVariables();
const key = variables.PREAMBLE_ADMIN_KEY;
const simulated = !variables.ANTHROPIC_API_KEY;
if (simulated) {
  variables.ANTHROPIC_BASE_URL = (await serveSimulator(new Simulator({ logLimit: 0 }))).url;
  variables.ANTHROPIC_API_KEY = "simulated";
  variables.PREAMBLE_SIMULATED = "true";
}

mkdirSync(state, { recursive: true });
must("apply the migrations", [WRANGLER, "d1", "migrations", "apply", "DB", "--local", "--persist-to", state]);
startWorker();
while (!(await isAnswering())) await sleep(100);
storeExamples();
// `wrangler dev` does not fire cron triggers by itself.
setInterval(() => fetch(`${url}/cdn-cgi/local/scheduled`).catch(() => {}), SWEEP_EVERY_MS);

console.log(`
Preamble is running. Ctrl-C stops it.

  URL       ${url}
  Key       ${key}
  Provider  ${simulated ? "the simulator, so answers and costs are simulated. Set ANTHROPIC_API_KEY for Claude." : (variables.ANTHROPIC_BASE_URL ?? "Anthropic")}
  Console   ${url}/#key=${encodeURIComponent(key)}

  curl ${url}/v1/agents/default/generation -H ${quoted(`Authorization: Bearer ${key}`)} -H 'Content-Type: application/json' -d '{"prompt": "Say hello."}'

  export PREAMBLE_URL=${url} PREAMBLE_API_KEY=${quoted(key)}
`);

/** Checked first, or another program on this port could answer and be taken for the Worker. */
async function claimPort(text: string): Promise<number> {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65_535)
    stop(`--port takes a number from 1 to 65535, not "${text}".`);
  const probe = createServer().listen(Number(text), HOST);
  await once(probe, "listening").catch(() =>
    stop(`Port ${text} is not free. Choose another: npm start -- --port 8788`),
  );
  await once(probe.close(), "close");
  return Number(text);
}

function startWorker(): void {
  const envFile = join(state, "worker.env");
  writeEnvFile(envFile, variables);
  const flags = {
    ip: HOST,
    port,
    "inspector-port": 0,
    "persist-to": state,
    "env-file": envFile,
    "log-level": "error",
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const wrangler = spawn(process.execPath, [WRANGLER, "dev", ...args], {
    stdio: ["ignore", "inherit", "inherit"],
  });

  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      stopping = true;
      wrangler.kill("SIGTERM");
    });
  }
  wrangler.on("exit", (code) => process.exit(stopping ? 0 : (code ?? 1)));
  process.on("exit", () => {
    wrangler.kill("SIGTERM");
    rmSync(envFile, { force: true });
  });
}

async function isAnswering(): Promise<boolean> {
  const response = await fetch(`${url}/healthz`).catch(() => undefined);
  if (response?.status === 500) stop(await response.text());
  return response?.ok ?? false;
}

/** Once for each state folder, so that an example which was edited or deleted stays that way. */
function storeExamples(): void {
  const done = join(state, "examples-stored");
  if (existsSync(done) || !existsSync(options.prompts)) return;
  const push = [CLI, "push", "--prompts", options.prompts, "--url", url];
  const { ok, stderr } = attempt(push, { env: { ...process.env, PREAMBLE_API_KEY: key } });
  if (ok) writeFileSync(done, "");
  else console.error(`The prompts were not stored.\n${stderr}`);
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
