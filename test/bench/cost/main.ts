import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { markdownTable } from "markdown-table";
import { PreambleError } from "../../../src/core/errors.ts";
import { CATALOG, DEFAULT_MODEL, type Model } from "../../../src/core/models/catalog.ts";
import { CORPUS } from "../../support/corpus.ts";
import { FLIPS } from "./assumptions.ts";
import { FIXED_POLICIES } from "./policies.ts";
import { type Costs, replay } from "./replay.ts";
import { replaySessions } from "./sessions/replay.ts";
import {
  callsOf,
  heldOutSessions,
  MESSAGE_BLOCKS,
  SCHEDULES,
  type Schedule,
} from "./sessions/transcripts.ts";
import { parseTrace, TraceError } from "./trace.ts";
import { traceOf, WORKLOADS } from "./workloads.ts";

const TARGET = { mean: 1.15, worst: 1.35, sessions: 0.71, unkindSessions: 0.92 };
const TITLES = {
  planner: "Planner",
  ...Object.fromEntries(Object.entries(FIXED_POLICIES).map(([name, { title }]) => [name, title])),
};

interface Options {
  trace?: string;
  json?: boolean;
  model: Model;
  window?: number;
  seed: number;
  only?: "sessions" | "workloads";
  flip?: string;
  schedule: Schedule;
  sessions?: number;
  messageBlocks: number;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

function knownModel(id: string): Model {
  const model = CATALOG.get(id);
  if (!model) throw new InvalidArgumentError(`Choose one of ${[...CATALOG.keys()].join(", ")}.`);
  return model;
}

function readTrace(file: string): string {
  try {
    // npm runs a script in the package's folder, and names the user's own in INIT_CWD.
    return readFileSync(resolve(process.env.INIT_CWD ?? ".", file), "utf8");
  } catch (error) {
    throw new TraceError(`The trace cannot be read: ${error.message}`);
  }
}

async function replayTrace({ trace, json, model, window }: Options): Promise<void> {
  const calls = parseTrace(readTrace(trace));
  const costs = await replay(calls, { model, window });
  if (json)
    return console.log(
      JSON.stringify({ inputCostUsd: costs, calls: calls.length, model: model.id, simulated: true }),
    );
  const rows = Object.entries({ ...TITLES, bound: "Hindsight bound" }).map(([name, title]) => [
    title,
    `$${costs[name].toFixed(4)}`,
    (costs[name] / costs.bound).toFixed(2),
  ]);
  console.log(`Simulated input cost of ${calls.length} calls to ${model.id}.\n`);
  console.log(markdownTable([["Policy", "Cost", "× bound"], ...rows], { align: ["l", "r", "r"] }));
}

async function replayWorkloads({ json, model, seed, flip }: Options): Promise<void> {
  const results: { name: string; inputCostUsd: Costs }[] = [];
  for (const workload of WORKLOADS) {
    const { name, window } = workload;
    const inputCostUsd = await replay(traceOf(workload, seed), { model, window, assumed: FLIPS[flip] });
    results.push({ name, inputCostUsd });
  }
  const costOf = (costs: Costs, policy: string): number =>
    costs[policy] ?? Math.min(...Object.keys(FIXED_POLICIES).map((name) => costs[name]));
  const ratios = (policy: string): number[] =>
    results.map(({ inputCostUsd: costs }) => costOf(costs, policy) / costs.bound);
  const mean = (policy: string): number => ratios(policy).reduce((a, b) => a * b) ** (1 / results.length);
  const worst = Math.max(...ratios("planner"));
  const met = mean("planner") <= TARGET.mean && worst <= TARGET.worst;
  if (!met) process.exitCode = 1;
  if (json)
    return console.log(JSON.stringify({ workloads: results, model: model.id, seed, flip, simulated: true }));

  const titles = { planner: TITLES.planner, best: "Best fixed", ...TITLES };
  const policies = Object.keys(titles);
  const rows = results.map(({ name, inputCostUsd: costs }, row) => [
    name,
    ...policies.map((policy) => ratios(policy)[row].toFixed(2)),
    `$${costs.bound.toFixed(2)}`,
  ]);
  const means = ["Geometric mean", ...policies.map((policy) => mean(policy).toFixed(2)), ""];
  const settings = [model.id, `seed ${seed}`, ...(flip ? [flip] : [])].join(", ");
  console.log(`Simulated input cost as a multiple of the hindsight bound (${settings}).\n`);
  console.log(markdownTable([["Workload", ...Object.values(titles), "Bound"], ...rows, means]));
  console.log(
    `\nThe planner's target (${TARGET.mean} as a mean, ${TARGET.worst} at worst) is ${met ? "met" : "missed"}.\n`,
  );
}

async function replayRealSessions(options: Options): Promise<void> {
  const { json, model, flip, schedule, sessions: most, messageBlocks } = options;
  const sessions = heldOutSessions().slice(0, most);
  const calls = callsOf(sessions, schedule, messageBlocks);
  const shares = await replaySessions(calls, model, FLIPS[flip]);
  const target = flip === "blocksKeepPaidTtl" ? TARGET.unkindSessions : TARGET.sessions;
  if (shares.planner > target) process.exitCode = 1;
  const about = {
    sessions: sessions.length,
    calls: calls.length,
    schedule,
    messageBlocks,
    model: model.id,
    flip,
  };
  if (json) return console.log(JSON.stringify({ shareOfUsualBill: shares, ...about, simulated: true }));

  const settings = [model.id, schedule, ...(flip ? [flip] : [])].join(", ");
  console.log(
    `${about.sessions} real agent sessions of ${about.calls} calls, through cachingFetch (${settings}).`,
  );
  console.log("Simulated input cost as a share of that under the agent's usual markers.\n");
  const titles = ["Planner", "1-hour markers", "Hand rule", "A free cache that never expires"];
  console.log(markdownTable([titles, Object.values(shares).map((share) => share.toFixed(3))]));
  console.log(`\nThe planner's target (${target}) is ${shares.planner > target ? "missed" : "met"}.\n`);
}

async function replayAll(options: Options): Promise<void> {
  const { only, json, flip } = options;
  const hasSessions = only ? only === "sessions" : CORPUS && !json;
  if (hasSessions && !CORPUS)
    throw new TraceError("Set PREAMBLE_CORPUS to the folder that holds the sessions.");
  for (const each of flip === "all" ? Object.keys(FLIPS) : [flip]) {
    if (hasSessions) await replayRealSessions({ ...options, flip: each });
    if (only !== "sessions") await replayWorkloads({ ...options, flip: each });
  }
}

const options = new Command("npm run bench:cost --")
  .description(
    "Compare the cache planner's input cost with fixed policies and a hindsight bound, on the simulator.",
  )
  .option(
    "--trace <file>",
    "replay your own calls, one JSON object a line, in place of the built-in workloads",
  )
  .option("--json", "print one line of JSON")
  .option("--model <id>", `whose prices and cache minimum to use (default: ${DEFAULT_MODEL})`, knownModel)
  .option("--window <tokens>", "the context window for a trace (default: the model's)", wholeNumber)
  .option("--seed <number>", "for the built-in workloads", wholeNumber, 1)
  .addOption(
    new Option(
      "--only <part>",
      "the real sessions need PREAMBLE_CORPUS, and with --json this option",
    ).choices(["sessions", "workloads"]),
  )
  .addOption(
    new Option("--flip <assumption>", "make the provider differ from what the planner assumes")
      .choices([...Object.keys(FLIPS), "all"])
      .conflicts("trace"),
  )
  .addOption(
    new Option("--schedule <name>", "how the sessions overlap")
      .choices(Object.keys(SCHEDULES))
      .default("sequential"),
  )
  .option("--sessions <count>", "replay only the first so many", wholeNumber)
  .option(
    "--message-blocks <count>",
    "the most blocks in a message of a session",
    wholeNumber,
    MESSAGE_BLOCKS,
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Options>();
options.model ??= knownModel(DEFAULT_MODEL);

try {
  await (options.trace === undefined ? replayAll(options) : replayTrace(options));
} catch (error) {
  if (!(error instanceof TraceError || error instanceof PreambleError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
