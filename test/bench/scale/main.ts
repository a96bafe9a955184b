// `npm run bench:scale [-- WORD]`: the CPU of routes, library functions and commands at three sizes of input.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "markdown-table";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { percentile } from "../cpu/report.ts";
import { workerdCpuMs } from "../cpu/workerd.ts";
import { COMMANDS } from "./commands.ts";
import type { Job } from "./job.ts";
import { LIBRARY } from "./library.ts";
import { ROUTES } from "./routes.ts";

const ROUNDS = 3;
/** Lets the queue's consumer finish, so that its work counts for the job that caused it. */
const SETTLE_MS = 300;

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Of the children that have ended. Linux counts it in hundredths of a second. */
function commandsCpuMs(): number {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

const simulator = new Simulator({ logLimit: 0 });
const provider = await serveSimulator(simulator);
const { runtime, url } = await startMiniflare((await productionBundle()).modules, {
  PREAMBLE_ADMIN_KEY: ADMIN_KEY,
  ANTHROPIC_API_KEY: PROVIDER_KEY,
  ANTHROPIC_BASE_URL: provider.url,
});
const folder = mkdtempSync(join(tmpdir(), "preamble-scale-"));

async function cpuOf(job: Job, size: number, clock: () => number): Promise<number> {
  simulator.reset();
  const account = await callers(url, fetch).newAccount(["read", "write", "run", "messages"]);
  const cwd = mkdtempSync(join(folder, "job-"));
  const work = await job.prepare(size, { ...account, url, simulator, cwd });
  await sleep(SETTLE_MS);
  const before = clock();
  await work();
  await sleep(SETTLE_MS);
  return clock() - before;
}

const table = [["CPU, ms", "Usual size", "1", "Usual", "10 × usual", "Growth"]];
try {
  for (const [jobs, clock] of [
    [ROUTES, workerdCpuMs],
    [LIBRARY, ownCpuMs],
    [COMMANDS, commandsCpuMs],
  ] as const) {
    for (const job of jobs.filter(({ title }) => title.includes(process.argv[2] ?? ""))) {
      console.error(`${job.title}…`);
      await cpuOf(job, job.usual, clock);
      const medians: number[] = [];
      for (const size of [1, job.usual, 10 * job.usual]) {
        const samples: number[] = [];
        while (samples.length < ROUNDS) samples.push(await cpuOf(job, size, clock));
        medians.push(percentile(samples));
      }
      const growth = `${(medians[2] / medians[1]).toFixed(1)}×`;
      table.push([job.title, `${job.usual} ${job.unit}`, ...medians.map((ms) => ms.toFixed(0)), growth]);
    }
  }
} finally {
  console.log(markdownTable(table));
  await Promise.all([runtime.dispose(), provider.close()]);
  rmSync(folder, { recursive: true });
}
