import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { evaluate } from "../../src/eval/evaluate.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { EvalReport } from "../../src/eval/report.ts";
import { localTarget } from "../../src/eval/target/local.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { Simulator } from "../../src/simulator/index.ts";

export const INVOICE = {
  type: "object",
  properties: {
    total: { type: ["integer", "null"] },
    due: { anyOf: [{ type: "string", format: "date" }, { type: "null" }] },
  },
  required: ["total", "due"],
};

export function promptFile(frontMatter, body = "Read the invoice.") {
  return `---\n${JSON.stringify(frontMatter)}\n---\n${body}\n`;
}

export function objectPrompt(output = {}, body = undefined) {
  return promptFile({ output: { type: "object", schema: INVOICE, ...output } }, body);
}

export function jsonLines(cases) {
  return cases.map((one) => `${JSON.stringify(one)}\n`).join("");
}

/** Invoice n has the total n. */
export function invoices(count) {
  return Array.from({ length: count }, (_, index) => ({
    id: `invoice-${index + 1}`,
    document: `The total of this invoice is ${index + 1} in all.`,
    expected: { total: index + 1 },
  }));
}

/** Answers as a model that reads those invoices without fault. */
export function readInvoice(request) {
  return {
    json: { total: Number(/invoice is (\d+)/.exec(JSON.stringify(request.messages))?.[1]), due: null },
  };
}

/** A temporary folder of files, which lasts for one test. */
export function project(files) {
  const folder = mkdtempSync(join(tmpdir(), "preamble-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  }
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { folder, path, write };
}

/** Evaluates `p@v1.md` on `golden.jsonl` against a simulator that the test can script. */
export function harness(prompt, cases, simulator = new Simulator()) {
  const files = project({ "p@v1.md": prompt, "golden.jsonl": jsonLines(cases) });
  async function run({
    call: settings = {},
    provider = {},
    limit = undefined,
    catalog = undefined,
    ...options
  } = {}) {
    const connection = {
      apiKey: "key",
      fetch: simulator.fetch,
      simulated: true,
      maxRetries: 0,
      gatherMs: 20,
    };
    const target = localTarget(new PromptRegistry(files.folder), { ...connection, ...provider }, catalog);
    const call = { prompt: await target.prompt("p"), ...settings };
    const goldenSet = await openGoldenSet(files.path("golden.jsonl"), call, limit);
    const { report, close } = await evaluate({
      target,
      call,
      goldenSet,
      stateFolder: files.folder,
      ...options,
    });
    const results = [];
    for await (const result of report.cases) results.push(result);
    close(true);
    return EvalReport.parse({ ...report, cases: results });
  }
  return { ...files, simulator, run };
}
