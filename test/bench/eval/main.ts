import { execFile, execFileSync } from "node:child_process";
import {
  appendFileSync,
  copyFileSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";

// Measures the built package: the start-up of --help, and memory as a golden set grows.

const at = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const built = mkdtempSync(join(tmpdir(), "preamble-built-"));
process.on("exit", () => rmSync(built, { recursive: true }));
const MAIN = join(built, "dist/cli/main.js");
const PROBE = at("test/bench/eval/probe.ts");
const MAX_HELP_RATIO = 3;
const MAX_BYTES_A_CASE = 500;

// Compiled beside a copy of package.json, so that the checkout's own dist/ is left alone.
copyFileSync(at("package.json"), join(built, "package.json"));
symlinkSync(at("node_modules"), join(built, "node_modules"), "junction");
execFileSync(process.execPath, [
  at("node_modules/typescript/bin/tsc"),
  "-p",
  at(""),
  "--noCheck",
  "--outDir",
  join(built, "dist"),
]);

function time(args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { stdio: "ignore" });
  return performance.now() - start;
}

// In turns, and the best of each, so that a busy machine counts against neither.
const rounds = Array.from({ length: 30 }, () => [time(["-e", "0"]), time([MAIN, "--help"])]);
const [bare, help] = [0, 1].map((side) => Math.min(...rounds.map((round) => round[side])));
console.log(
  `preamble --help ${help.toFixed(0)} ms, node -e 0 ${bare.toFixed(0)} ms: ${(help / bare).toFixed(2)}x (at most ${MAX_HELP_RATIO}x)`,
);

// In this process, so that the simulator's own cache is not counted as the command's memory.
const provider = await serveSimulator(new Simulator({ logLimit: 0 }));

async function evaluate(size) {
  const cwd = mkdtempSync(join(tmpdir(), "preamble-bench-"));
  const { critical, cases } = JSON.parse(
    readFileSync(at("examples/contracts/golden/extract_contract.json"), "utf8"),
  );
  const inline = cases.filter(({ document }) => document);
  writeFileSync(join(cwd, "golden.jsonl"), "");
  for (let n = 0; n < size; n++) {
    const { document, expected } = inline[n % inline.length];
    appendFileSync(
      join(cwd, "golden.jsonl"),
      `${JSON.stringify({ document: `${document}\n\nFile ${n}`, expected, critical })}\n`,
    );
  }
  const args = [
    "eval",
    "extract_contract@v2",
    "--prompts",
    at("examples/contracts/prompts"),
    "-d",
    "golden.jsonl",
  ];
  const { stderr } = await promisify(execFile)(
    process.execPath,
    ["--expose-gc", "--import", PROBE, MAIN, ...args, "-o", "r.json", "-o", "r.md", "-o", "r.xml"],
    { cwd, env: { ...process.env, ANTHROPIC_API_KEY: "simulator", ANTHROPIC_BASE_URL: provider.url } },
  );
  const scored = JSON.parse(readFileSync(join(cwd, "r.json"), "utf8")).cases.length;
  rmSync(cwd, { recursive: true });
  if (scored !== size) throw new Error(`The eval did not score ${size} cases:\n${stderr}`);
  return { size, ...JSON.parse(stderr.trim().split("\n").at(-1)) };
}

const [small, large] = [await evaluate(2000), await evaluate(10_000)];
await provider.close();
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
for (const { size, heap, rss, cpuMs } of [small, large]) {
  console.log(
    `${size} cases on the simulator: live heap ${megabytes(heap)}, resident ${megabytes(rss)}, ${(cpuMs / size).toFixed(2)} ms of CPU a case`,
  );
}
const growth = (large.heap - small.heap) / (large.size - small.size);
console.log(`The heap grows by ${growth.toFixed(0)} bytes a case (at most ${MAX_BYTES_A_CASE}).`);
if (help / bare > MAX_HELP_RATIO || growth > MAX_BYTES_A_CASE) process.exitCode = 1;
