// npm run bench:batch -- DOCUMENTS QUESTIONS [CHARACTERS]: `preamble batch` beside batches that are marked by hand.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { preview } from "../../../src/core/run.ts";
import { PromptRegistry } from "../../../src/library/registry/registry.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { BatchApi } from "../../../src/provider/batch-api.ts";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { preamble, ROOT } from "../../cli/preamble.ts";
import { readCorpus } from "../../support/corpus.ts";

const [documents = 3, questionCount = 20, characters = Infinity] = process.argv.slice(2).map(Number);
/** Without it, a larger run lets its garbage pile up for longer, and the peak says little of what it needs. */
const HEAP_MB = 192;
const REPORT_USAGE = `data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.resourceUsage())))`;
const HOUR = { type: "ephemeral", ttl: "1h" };

const contracts = readCorpus("contracts.jsonl").map(({ text }) =>
  text.replace(/\r\n?/g, "\n").slice(0, characters).toWellFormed(),
);
const documentAt = (index) => ({
  id: `${String(index).padStart(6, "0")}.txt`,
  text: `Copy ${index}\n${contracts[index % contracts.length]}`,
});
const questions = Array.from(
  { length: questionCount },
  (_, index) => `What does section ${index + 1} require?`,
);

function newSimulator() {
  const simulator = new Simulator({ logLimit: 0 });
  simulator.respondWith(() => "The supplier must give thirty days of written notice.");
  return simulator;
}

const cwd = mkdtempSync(join(tmpdir(), "preamble-bench-"));
for (const folder of ["docs", "prompts"]) mkdirSync(join(cwd, folder));
writeFileSync(
  join(cwd, "prompts/review@v1.md"),
  "Answer from the contract alone, and quote its words. ".repeat(100),
);
writeFileSync(join(cwd, "questions.txt"), questions.join("\n"));
for (let index = 0; index < documents; index++)
  writeFileSync(join(cwd, "docs", documentAt(index).id), documentAt(index).text);

async function command() {
  const simulator = newSimulator();
  const server = await serveSimulator(simulator);
  const { status, stdout, stderr } = await preamble(
    ["batch", "review", "docs", "--questions", "questions.txt", "--out", "out.jsonl"],
    {
      cwd,
      env: { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_BASE_URL: server.url },
      command: [
        process.execPath,
        `--max-old-space-size=${HEAP_MB}`,
        "--import",
        REPORT_USAGE,
        `${ROOT}src/cli/main.ts`,
      ],
    },
  );
  await server.close();
  if (status !== 0) throw new Error(stderr);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stdout);
  const rows = readFileSync(join(cwd, "out.jsonl"), "utf8").trim().split("\n").length;
  console.log(/Estimate.*/.exec(stderr)[0]);
  console.log(
    `${rows} rows, ${Math.round(maxRSS / 1024)} MB at most, ${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s of CPU`,
  );
  return simulator.bill().costNano;
}

/** The same requests. Tuned: the prompt and each document are marked for an hour, and each is written by a batch ahead of its readers. */
async function byHand(isTuned) {
  const simulator = newSimulator();
  const options = { apiKey: "made-up", baseUrl: "http://127.0.0.1:9", fetch: simulator.fetch };
  const [api, provider] = [new BatchApi(options), anthropicProvider(options)];
  const prompt = await new PromptRegistry(join(cwd, "prompts")).get("review");
  for (let index = 0; index < documents; index++) {
    const call = { prompt, documents: [documentAt(index)], question: "?", cache: false };
    const { request } = await preview(call, { provider });
    const [document] = request.messages[0].content;
    if (isTuned) request.system.at(-1).cache_control = HOUR;
    if (isTuned && questionCount > 2) document.cache_control = HOUR;
    const items = questions.map((text, at) => [
      `q${at}`,
      { ...request, messages: [{ role: "user", content: [document, { type: "text", text }] }] },
    ]);
    for (const round of [items.slice(0, 1), items.slice(1)])
      if (round.length > 0) await api.status(await api.create(round));
  }
  return simulator.bill().costNano;
}

try {
  const costs = {
    "preamble batch": await command(),
    "hand-tuned": await byHand(true),
    plain: await byHand(false),
  };
  for (const [name, nano] of Object.entries(costs))
    console.log(
      `${name}: $${(nano / 1e9).toFixed(4)}, or $${(nano / 1e9 / documents / questionCount).toFixed(6)} a question`,
    );
  if (costs["preamble batch"] > costs["hand-tuned"]) process.exitCode = 1;
} finally {
  rmSync(cwd, { recursive: true });
}
