import { markdownTable } from "markdown-table";
import { CORPUS, readCorpus } from "../../support/corpus.ts";
import { corpusTrials, score } from "./accuracy.ts";
import { labelledTable } from "./labelled/table.ts";
import { time, timeUnindexed, WORKLOADS } from "./speed.ts";

const MAX_RATIO = 10;
/** Ten times the text. Work that grew with its square would take a hundred times as long. */
const MAX_GROWTH = 30;

const rows = Object.entries(WORKLOADS).map(([name, workload]) => {
  const small = time(workload(400_000));
  const large = time(workload(4_000_000));
  return { name, ms: small.verify, ratio: small.verify / small.json, growth: large.verify / small.verify };
});
console.log(
  markdownTable([
    ["Workload", "CPU ms at 400 KB", "× JSON round trip", "4 MB ÷ 400 KB"],
    ...rows.map(({ name, ms, ratio, growth }) => [name, ...[ms, ratio, growth].map((n) => n.toFixed(1))]),
  ]),
);
if (rows[0].ratio > MAX_RATIO || rows.some(({ growth }) => growth > MAX_GROWTH)) {
  console.error(`Over the limit of ${MAX_RATIO}× for the first row, or of ${MAX_GROWTH}× growth.`);
  process.exitCode = 1;
}

const [few, many] = [100, 1000].map(timeUnindexed);
console.log(
  `\nUnindexed quotes in reverse order: 100 in ${few.toFixed(1)} ms, 1,000 in ${many.toFixed(1)} ms\n`,
);
if (many / few > MAX_GROWTH) process.exitCode = 1;

console.log(await labelledTable(process.argv[2]));

if (CORPUS) {
  const contracts = readCorpus("contracts.jsonl").sort((a, b) => b.text.length - a.text.length);
  const longest = contracts.slice(0, 3);
  const quotes = longest
    .slice(0, 2)
    .flatMap(({ labels }) => Object.values(labels).flatMap(({ quotes }) => quotes));
  const text = longest
    .map((contract) => contract.text)
    .join("\n")
    .slice(0, 400_000);
  const claims = [...new Set(quotes)]
    .filter((quote) => text.includes(quote))
    .slice(0, 20)
    .map((quote) => ({ quote, value: true, options: { minLength: 0 } }));
  const { verify, json } = time({ text, claims, found: claims.length });
  console.log(
    `\nCUAD text, ${claims.length} quotes in 400 KB: ${verify.toFixed(1)} ms, ${(verify / json).toFixed(1)}×\n`,
  );

  const scores = Object.entries(corpusTrials()).map(([name, trials]) => {
    const { total, grounded, plain } = score(trials);
    return [name, total, grounded.length, plain].map(String);
  });
  console.log(markdownTable([["Trials", "Cases", "Grounded", "Plain rule"], ...scores]));
} else {
  console.log("\nSet PREAMBLE_CORPUS to measure accuracy as well.");
}
