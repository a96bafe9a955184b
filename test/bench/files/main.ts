// `npm run bench:files`: PDFs through the real Worker, in a Worker's heap. It needs PREAMBLE_CORPUS.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "markdown-table";
import { PDF_TYPE } from "../../../src/core/documents/document.ts";
import { Gate, Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { CORPUS, readCorpus } from "../../support/corpus.ts";
import { fileOf, pdf } from "../../support/files.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { inspect, setEngineFlags } from "../soak/inspector.ts";

const TARGET = 0.97;
const contracts = readCorpus("contracts.jsonl");
const byPdftotext = new Map(readCorpus("contracts_pdftotext.jsonl").map(({ id, text }) => [id, text]));

setEngineFlags("--max-old-space-size=100", "--max-semi-space-size=4");
const simulator = new Simulator({ logLimit: 0 });
const provider = await serveSimulator(simulator);
const bindings = {
  PREAMBLE_ADMIN_KEY: ADMIN_KEY,
  ANTHROPIC_API_KEY: PROVIDER_KEY,
  ANTHROPIC_BASE_URL: provider.url,
};
const { runtime, url } = await startMiniflare((await productionBundle()).modules, bindings, {
  inspectorPort: 0,
});
const { client } = callers(url, fetch);

/** Has the simulator give each quote as a field's proof. */
function cite(file, quotes) {
  const items = { type: ["boolean", "null"] };
  const schema = { type: "object", properties: { has: { type: "array", items } }, required: ["has"] };
  const citations = quotes.map((quote, index) => ({ field: `has[${index}]`, quote }));
  simulator.script({ json: { has: quotes.map(() => true), citations } });
  const output = { type: "object", schema, cite: { "has[]": { match: "quote", minLength: 1 } } };
  return client.generate({ prompt: "Read it.", documents: [file], output });
}

/** The pages on which pdftotext's text has a quote's letters and digits, by a search that is not Preamble's. */
function pagesOf(quote, text) {
  const letters = (each) =>
    each
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^a-z\d]/g, "");
  const pages = text.split("\f").map(letters);
  const find = (needle) =>
    pages.flatMap((page, index) => {
      const at = (page + (pages[index + 1] ?? "")).indexOf(needle);
      return needle && at >= 0 && at < page.length ? index + 1 : [];
    });
  // A footer may stand inside the quote, so its opening words are tried too.
  return (
    [Infinity, 40, 20]
      .map((length) => find(letters(quote).slice(0, length)))
      .find((found) => found.length > 0) ?? []
  );
}

async function quotesFound() {
  const counts = { quotes: 0, found: 0, onThePage: 0, onAnother: 0, notInPdftotext: 0, sentAsPages: 0 };
  for (const { id, labels } of contracts) {
    const quotes = Object.values(labels)
      .flatMap(({ quotes }) => quotes)
      .filter((quote) => !quote.includes("<omitted>"));
    const { grounding, warnings } = await cite(
      fileOf(readFileSync(join(CORPUS, "pdf", `${id}.pdf`)), PDF_TYPE),
      quotes,
    );
    if (warnings.some(({ code }) => code === "scanned_pages")) counts.sentAsPages++;
    for (const [index, { status, page }] of grounding.fields.entries()) {
      counts.quotes++;
      if (status !== "grounded") continue;
      counts.found++;
      const pages = pagesOf(quotes[index], byPdftotext.get(id));
      counts[pages.includes(page) ? "onThePage" : pages.length > 0 ? "onAnother" : "notInPdftotext"]++;
    }
  }
  console.log(counts);
  if (counts.onThePage < counts.quotes * TARGET) process.exitCode = 1;
}

/** `Held` is the heap that a call keeps while the model writes, with the file's cached text. */
async function growth() {
  const lines = contracts
    .map(({ text }) => text)
    .join(" ")
    .replace(/[^!-~]+/g, " ")
    .match(/.{90}/g);
  const heap = await inspect(runtime);
  const rows = [];
  for (const [round, pages] of [5, 10, 50, 100, 500].entries()) {
    const file = pdf(
      Array.from({ length: pages }, (_, page) =>
        lines.slice(round + page * 35, round + page * 35 + 35).join("\n"),
      ),
    );
    const before = await heap.live();
    const times = [];
    for (const _ of ["first", "again"]) {
      const start = performance.now();
      await cite(file, [lines[round + pages * 35 - 2].replace(/^\S*|\S*$/g, "")]);
      times.push(performance.now() - start);
    }
    const gate = new Gate();
    simulator.script({ text: "Done.", gate });
    const answered = client.generate({ prompt: "Read it.", documents: [file] });
    const held = (await gate.reached.then(heap.live)) - before;
    gate.open();
    await answered;
    // The first round loads the parser.
    if (round > 0)
      rows.push(
        [pages, ...times.map(Math.round), (times[0] / pages).toFixed(1), held.toFixed(1)].map(String),
      );
  }
  heap.close();
  console.log(
    markdownTable([["Pages", "First call, ms", "Again, ms", "First, ms a page", "Held, MB"], ...rows]),
  );
}

try {
  await quotesFound();
  await growth();
} finally {
  await runtime.dispose();
  await provider.close();
}
