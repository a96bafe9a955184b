// `npm run bench [-- --json] [--portkey] [--only call,stream] [--rounds 7]`. docs/measurements.md has the method.
import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { stop } from "../../../src/project/commands.ts";
import { CONTENDERS, type Contender } from "./contenders.ts";
import { reportDistantStorage } from "./distant-storage.ts";
import { measure, warmUp } from "./measure.ts";
import { cpuMs, type Results, report } from "./report.ts";
import { reportStartUp } from "./startup.ts";
import { WORKLOADS } from "./workloads.ts";

const { values } = parseArgs({
  options: {
    json: { type: "boolean" },
    portkey: { type: "boolean" },
    only: { type: "string" },
    rounds: { type: "string", default: "7" },
  },
});
/** The others show how CPU depends on the traffic, in fewer rounds, and are left out of the JSON. */
const HEADLINE = [
  "pacedCall",
  "pacedStream",
  "messagesStream",
  "messagesAgent",
  "document",
  "call",
  "stream",
];
const known = Object.keys(WORKLOADS);
const names = values.only?.split(",") ?? (values.json ? HEADLINE : [...new Set([...HEADLINE, ...known])]);
const rounds = Number(values.rounds);
if (process.platform !== "linux") stop("This benchmark reads CPU time from /proc, so it needs Linux.");
if (names.some((name) => !known.includes(name))) stop(`--only takes any of ${known.join(",")}.`);
if (!Number.isInteger(rounds) || rounds < 1) stop("--rounds takes a whole number, 1 or more.");

/** A Worker that skipped its log would look faster than it is. */
async function assertLogged(
  who: string,
  { worker, table }: Contender,
  results: Results,
  warmUps: number,
): Promise<void> {
  if (!table) return;
  const sent = Object.values(results).reduce((sum, all) => sum + (all[who]?.sent ?? 0), warmUps);
  const rows = await worker.DB.prepare(`SELECT count(*) AS n FROM ${table} WHERE output_tokens > 0`).first(
    "n",
  );
  if (rows !== sent) throw new Error(`${who} answered ${sent} calls and logged ${rows}.`);
}

const provider = fork(new URL("provider.ts", import.meta.url));
const contenders: Record<string, Contender> = {};
try {
  const [url] = await once(provider, "message");
  for (const [who, start] of Object.entries(CONTENDERS)) {
    if (who !== "portkey" || values.portkey) contenders[who] = await start(url);
  }
  const warmUps = await warmUp(contenders);
  const results: Results = {};
  for (const name of names) {
    console.error(`${WORKLOADS[name].title}…`);
    const plan = HEADLINE.includes(name)
      ? { rounds, latency: !values.json && !WORKLOADS[name].gapMs }
      : { rounds: Math.min(rounds, 3), latency: false };
    const { handBuilt: _, ...proxies } = contenders;
    results[name] = await measure(WORKLOADS[name].messages ? proxies : contenders, name, plan);
  }
  for (const [who, contender] of Object.entries(contenders))
    await assertLogged(who, contender, results, warmUps);
  console.log(values.json ? JSON.stringify({ cpuMs: cpuMs(results) }) : report(results));
  if (!values.json && !values.only) console.log(`\n${await reportDistantStorage(url)}`);
} finally {
  for (const { worker } of Object.values(contenders)) await worker?.stop();
  provider.kill();
}
if (!values.json && !values.only) console.log(`\n${await reportStartUp(2 * rounds)}`);
