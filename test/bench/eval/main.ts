import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

// Measures the built package: the start-up of --help, and memory as a golden set grows.

const at = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const MAIN = at("dist/cli/main.js");
const PROBE = at("test/bench/eval/probe.ts");
const MAX_HELP_RATIO = 3;
const MAX_BYTES_A_CASE = 500;
const SIZES = [2000, 10_000];

execFileSync("jiti", [at("scripts/build.ts")], {
  cwd: at(""),
  stdio: ["ignore", "ignore", "inherit"],
  shell: process.platform === "win32",
});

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

function evaluate(size) {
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
  const { status, stderr } = spawnSync(
    process.execPath,
    ["--expose-gc", "--import", PROBE, MAIN, ...args, "-o", "r.json", "-o", "r.md", "-o", "r.xml"],
    { cwd, env: { ...process.env, ANTHROPIC_API_KEY: "" }, encoding: "utf8" },
  );
  const scored = status === 0 && JSON.parse(readFileSync(join(cwd, "r.json"), "utf8")).cases.length;
  rmSync(cwd, { recursive: true });
  if (scored !== size) throw new Error(`The eval did not score ${size} cases:\n${stderr}`);
  return { size, ...JSON.parse(stderr.trim().split("\n").at(-1)) };
}

const [small, large] = SIZES.map(evaluate);
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
for (const { size, heap, rss, cpuMs } of [small, large]) {
  console.log(
    `${size} cases on the simulator: live heap ${megabytes(heap)}, resident ${megabytes(rss)}, ${(cpuMs / size).toFixed(2)} ms of CPU a case`,
  );
}
const growth = (large.heap - small.heap) / (large.size - small.size);
console.log(`The heap grows by ${growth.toFixed(0)} bytes a case (at most ${MAX_BYTES_A_CASE}).`);
if (help / bare > MAX_HELP_RATIO || growth > MAX_BYTES_A_CASE) process.exitCode = 1;
