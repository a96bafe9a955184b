import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { markdownTable } from "markdown-table";
import { PreambleError } from "../../../src/core/errors.ts";
import { CATALOG, DEFAULT_MODEL, type Model } from "../../../src/core/models/catalog.ts";
import { FIXED_POLICIES } from "./policies.ts";
import { type Costs, replay } from "./replay.ts";
import { parseTrace, TraceError } from "./trace.ts";
import { traceOf, WORKLOADS } from "./workloads.ts";

const TARGET = { mean: 1.15, worst: 1.35 };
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

async function replayWorkloads({ json, model, seed }: Options): Promise<void> {
  const results: { name: string; inputCostUsd: Costs }[] = [];
  for (const workload of WORKLOADS) {
    const { name, window, sliding } = workload;
    const calls = traceOf(workload, seed);
    results.push({ name, inputCostUsd: await replay(calls, { model, window, sliding }) });
  }
  const ratios = (policy: string): number[] =>
    results.map(({ inputCostUsd: costs }) => costs[policy] / costs.bound);
  const mean = (policy: string): number => ratios(policy).reduce((a, b) => a * b) ** (1 / results.length);
  const worst = Math.max(...ratios("planner"));
  const met = mean("planner") <= TARGET.mean && worst <= TARGET.worst;
  if (!met) process.exitCode = 1;
  if (json)
    return console.log(JSON.stringify({ workloads: results, model: model.id, seed, simulated: true }));

  const policies = Object.keys(TITLES);
  const rows = results.map(({ name, inputCostUsd: costs }) => [
    name,
    ...policies.map((policy) => (costs[policy] / costs.bound).toFixed(2)),
    `$${costs.bound.toFixed(2)}`,
  ]);
  const means = ["Geometric mean", ...policies.map((policy) => mean(policy).toFixed(2)), ""];
  console.log(`Simulated input cost as a multiple of the hindsight bound (${model.id}, seed ${seed}).\n`);
  console.log(markdownTable([["Workload", ...Object.values(TITLES), "Bound"], ...rows, means]));
  console.log(
    `\nThe planner's target (${TARGET.mean} as a mean, ${TARGET.worst} at worst) is ${met ? "met" : "missed"}.`,
  );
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
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Options>();
options.model ??= knownModel(DEFAULT_MODEL);

try {
  await (options.trace === undefined ? replayWorkloads(options) : replayTrace(options));
} catch (error) {
  if (!(error instanceof TraceError || error instanceof PreambleError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
