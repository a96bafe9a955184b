import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { markdownTable } from "markdown-table";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { readCorpus } from "../../support/corpus.ts";
import type { Job } from "./worker.ts";

const SIZES = [40_000, 400_000, 4_000_000];
const TARGET = 200;
/** A quadratic step would be a hundred times slower at 4 MB than at 40 KB. */
const MOST_SLOWDOWN = 4;

const contracts = readCorpus("contracts.jsonl")
  .map((row) => row.text)
  .join("\n\n");
const repeated = (unit: string) => (size: number) =>
  unit.repeat(Math.ceil(size / Buffer.byteLength(unit))).slice(0, size);

const TEXTS: Record<string, (size: number) => string> = {
  // One curly quote makes a string two bytes a character, which is the slower case, at every size.
  contracts: repeated(`“${contracts}`),
  HTML: repeated('<ul><li><a href="/terms">Terms</a> apply.</li></ul>\n'),
  "`<` only": repeated("<"),
  "`<`, then spaces": (size) => `<${" ".repeat(size)}`,
  "`<`, then zero-width spaces": (size) => `<${repeated("\u200b")(size)}`,
  "closing tags": repeated("</untrusted_document>"),
  "tags one letter short": repeated("</untrusted_documen"),
  "tags with an open attribute": repeated(`<untrusted_document id="${"x".repeat(200)}`),
  "flag emoji": repeated("🇫🇷"),
};

const bundle = await build({
  entryPoints: [fileURLToPath(new URL("worker.ts", import.meta.url))],
  bundle: true,
  format: "esm",
  write: false,
});
const workerd = new Miniflare(
  convertV4MiniflareOptions({
    cf: false,
    workers: [
      {
        name: "bench",
        compatibilityDate: "2026-12-01",
        modules: [{ type: "ESModule", path: "worker.js", contents: bundle.outputFiles[0].text }],
      },
    ],
  }),
);

/** Timed from outside, since a Worker's own clock stands still while it computes. */
async function send(order: object): Promise<number> {
  const start = performance.now();
  const response = await workerd.dispatchFetch("http://localhost/", {
    method: "POST",
    body: JSON.stringify(order),
  });
  const body = await response.text();
  if (!response.ok) throw new Error(body);
  return performance.now() - start;
}

async function fastest(job: Job, times: number, rounds: number): Promise<number> {
  let best = Infinity;
  for (let round = 0; round < rounds; round++) best = Math.min(best, await send({ job, times }));
  return best;
}

async function megabytesPerSecond(text: string, job: Job): Promise<number> {
  await send({ text });
  const bytes = Buffer.byteLength(text);
  const times = Math.ceil((job === "neutralise" ? 8_000_000 : 2_000_000) / bytes);
  // Many short rounds, so that on a busy machine at least one runs undisturbed.
  const rounds = Math.min(40, Math.ceil(600 / (await send({ job, times }))) + 2);
  const milliseconds = (await fastest(job, times, rounds)) - (await fastest("idle", times, 20));
  return Math.round((bytes * times) / milliseconds / 1000);
}

const rows: { name: string; job: Job; speeds: number[] }[] = [];
try {
  for (const [name, make] of Object.entries(TEXTS)) {
    const jobs: Job[] = name === "contracts" ? ["estimate", "neutralise", "fits", "trimmed"] : ["trimmed"];
    for (const job of jobs) {
      const speeds = [];
      for (const size of SIZES) speeds.push(await megabytesPerSecond(make(size), job));
      rows.push({ name, job, speeds });
    }
  }
} finally {
  await workerd.dispose();
}

const head = ["Text", "Work", "40 KB", "400 KB", "4 MB"];
console.log("MB/s in workerd\n");
console.log(
  markdownTable([head, ...rows.map(({ name, job, speeds }) => [name, job, ...speeds.map(String)])]),
);

for (const { name, job, speeds } of rows) {
  const tooSlow = name === "contracts" && Math.min(...speeds) < TARGET;
  if (!tooSlow && speeds[0] <= speeds[2] * MOST_SLOWDOWN) continue;
  console.error(`${name}, ${job}: ${tooSlow ? `under ${TARGET} MB/s` : "not linear"}`);
  process.exitCode = 1;
}
