import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { dice } from "../../fuzz/dice.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { CONSUMERS } from "../../support/queue.ts";
import { auditLeases, auditLedger, auditLimit, auditTranscripts } from "./audit.ts";
import { converse, generate } from "./caller.ts";
import { Calls } from "./calls.ts";
import { inspect, setEngineFlags } from "./inspector.ts";
import { report } from "./report.ts";

const { values: flags } = parseArgs({
  options: {
    seconds: { type: "string", default: "600" },
    streams: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    snapshots: { type: "string" },
  },
});
const [seconds, streams, seed] = [flags.seconds, flags.streams, flags.seed].map(Number);
if (![seconds, streams, seed].every((count) => Number.isInteger(count) && count > 0))
  throw new Error("--seconds, --streams and --seed take whole numbers from 1.");

const IDLE_TIMEOUT_MS = 5000;
const RAMP_MS = 4000;
/** Memory is read at rest after each, since calls in flight move it by more than a slow leak would. */
const LAPS = 3;
const FLAKY = { d1: 0.01, kv: 0.01, queue: 0.01, consumer: 0.01, object: 0.01 };
/** One minute of storage, as `[seconds, share of calls that fail]`. */
const WEATHER = [
  [10, FLAKY],
  [3, { ...FLAKY, d1: 1 }],
  [2, FLAKY],
  [2, { ...FLAKY, object: 1 }],
  [2, FLAKY],
  [5, { ...FLAKY, kv: 1 }],
  [3, { ...FLAKY, queue: 1 }],
  [5, FLAKY],
  [2, { ...FLAKY, queue: 1, d1: 1 }],
  [4, FLAKY],
  [3, { ...FLAKY, consumer: 1 }],
  [9, FLAKY],
  [3, { ...FLAKY, d1: 1, kv: 1, queue: 1 }],
  [7, FLAKY],
];

const calls = new Calls(dice(seed));
const simulator = new Simulator({ logLimit: 0 });
simulator.respondWith(calls.respond);
const provider = await serveSimulator(simulator);

const logged = new Map();
const refusedReleases = new Set();
function handleStructuredLogs({ message }) {
  const line = message.startsWith("{")
    ? JSON.parse(message)
    : { event: `runtime: ${message.split("\n")[0].slice(0, 90)}` };
  if (line.event === "release_refused") for (const value of line.values) refusedReleases.add(value);
  else logged.set(line.event, (logged.get(line.event) ?? 0) + 1);
}

setEngineFlags();
const entry = {
  type: "ESModule",
  path: "entry.js",
  contents: readFileSync(new URL("faulty-worker.js", import.meta.url), "utf8"),
};
const bindings = {
  PREAMBLE_ADMIN_KEY: ADMIN_KEY,
  ANTHROPIC_API_KEY: PROVIDER_KEY,
  ANTHROPIC_BASE_URL: provider.url,
  PREAMBLE_PROVIDER_IDLE_TIMEOUT_MS: IDLE_TIMEOUT_MS,
  CONSUMERS,
};
const modules = [entry, ...(await productionBundle()).modules];
const { runtime, url, DB, KV } = await startMiniflare(modules, bindings, {
  inspectorPort: 0,
  handleStructuredLogs,
});
// With this key set, every sweep looks for rows in KV, and not only every tenth.
await KV.put("ledger/flag", "1");
const heap = await inspect(runtime);
const api = callers(url, fetch);
await api.client.prompts.create({
  name: "soak",
  system: "Answer every call. ".repeat(300),
  template: "{{call}}",
});

const limitedKey = (name, monthlyLimitUsd) =>
  api.client.keys.create({ name, scopes: ["run"], monthlyLimitUsd });
const roomy = await limitedKey("Never reached", 1_000_000);
const tight = await limitedKey("Reached on the way", Math.max(0.5, (seconds * streams) / 30_000));

const soak = { ...api, DB, calls, refusedReleases, tight, sessions: [], endsAt: 0 };
const isRunning = () => Date.now() < soak.endsAt;
const nap = (ms) => sleep(Math.max(0, Math.min(ms, soak.endsAt - Date.now())));

async function caller(index) {
  await nap((index / streams) * RAMP_MS);
  const key = index % 20 === 0 ? tight.key : index % 3 === 0 ? roomy.key : ADMIN_KEY;
  while (isRunning())
    await (index % 2
      ? converse(soak, key)
      : generate(soak, key, index % 4 ? "text/plain" : "text/event-stream"));
}

let spell = 0;
async function weather() {
  for (; isRunning(); spell++) {
    const [length, failing] = WEATHER[spell % WEATHER.length];
    await api.call("POST", "/soak/failing", failing);
    await nap(length * 1000);
  }
  await api.call("POST", "/soak/failing", {});
}

const busy = [];
async function housekeeping() {
  for (await nap(20_000); isRunning(); await nap(20_000)) {
    await api.call("POST", "/soak/sweep");
    busy.push(await heap.live());
  }
}

async function lap() {
  soak.endsAt = Date.now() + (seconds / LAPS) * 1000;
  await Promise.all([
    weather(),
    housekeeping(),
    ...Array.from({ length: streams }, (_, index) => caller(index)),
  ]);
  if (await Promise.race([simulator.idle(), sleep(30_000, true, { ref: false })]))
    calls.fault("hung request", undefined, "The provider still has an open stream.");
  // The last runs are still writing their rows, or waiting to try again.
  await sleep(IDLE_TIMEOUT_MS);
  for (let sweeps = 0; sweeps < 3; sweeps++) await api.call("POST", "/soak/sweep");
}

try {
  const atRest = [await heap.live()];
  for (let number = 1; number <= LAPS; number++) {
    await lap();
    atRest.push(await heap.live());
    if (flags.snapshots)
      writeFileSync(join(flags.snapshots, `lap-${number}.heapsnapshot`), await heap.snapshot());
  }

  const passed = report({
    seconds,
    calls,
    logged,
    memory: { atRest, busy },
    ledger: await auditLedger(soak),
    limit: await auditLimit(soak),
    bill: simulator.bill(),
    lapsed: await auditLeases(soak),
    sessions: await auditTranscripts(soak),
  });
  process.exitCode = passed ? 0 : 1;
} finally {
  heap.close();
  await runtime.dispose();
  await provider.close();
}
