import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonLines, objectPrompt, project } from "../eval/project.ts";
import { CORPUS, readCorpus } from "../support/corpus.ts";
import { preamble, ROOT } from "./preamble.ts";

function inExample() {
  const { folder: cwd } = project({});
  cpSync(`${ROOT}examples/contracts`, cwd, {
    recursive: true,
    filter: (path) => !path.endsWith(".preamble"),
  });
  return async (line) => (await preamble(line.split(" "), { cwd })).stdout;
}

const datesOf = (json) => JSON.parse(json).fields.filter(({ path }) => path.endsWith("_date"));

test("v1's dates score zero with grounding on and high with it off, and the report names grounding", async () => {
  const run = inExample();
  const on = datesOf(await run("eval --prompt extract_contract@v1 --schema v1 --json"));
  const off = datesOf(await run("eval --prompt extract_contract@v1 --schema v1 --no-grounding-drop --json"));
  expect(on.map(({ accuracy }) => accuracy)).toEqual([0, 0]);
  for (const { path, accuracy, right } of off) {
    expect(accuracy).toBeGreaterThan(0.75);
    expect(on.find((field) => field.path === path)).toMatchObject({
      accuracyBeforeGrounding: accuracy,
      lost: { grounding: right },
    });
  }
});

test("v1's text keeps its dates under v2's output, which cites them", async () => {
  const dates = datesOf(await inExample()("eval --prompt extract_contract@v1 --schema v2 --limit 10 --json"));
  expect(dates.map(({ accuracy }) => accuracy > 0.75)).toEqual([true, true]);
});

test("v2 beats v1, between two notices that no model was called", async () => {
  const text = await inExample()("compare extract_contract@v1 extract_contract@v2 --limit 10");
  expect(text).toMatch(/^SIMULATED[\s\S]*the candidate is better[\s\S]*\nSIMULATED.*\n$/);
});

test("the summary's assertions run", async () => {
  expect(JSON.parse(await inExample()("eval summarize --json")).summary).toMatchObject({
    runs: 5,
    total: 20,
  });
});

test.skipIf(!CORPUS)("real contracts run end to end as a golden set", async () => {
  const contracts = readCorpus("contracts.jsonl");
  // A date that is missing or redacted, such as []/[]/2000, is left unscored.
  const isoDate = ({ value }) =>
    /^\d+\/\d+\/\d+$/.test(value) ? new Date(`${value} UTC`).toISOString().slice(0, 10) : undefined;
  const cases = contracts.map(({ id, labels }) => ({
    id,
    documentPath: `${id}.txt`,
    expected: {
      agreement_date: isoDate(labels.agreement_date),
      effective_date: isoDate(labels.effective_date),
      governing_law: labels.governing_law.value || null,
    },
  }));
  const date = { type: "string", format: "date" };
  const schema = {
    type: "object",
    properties: { agreement_date: date, effective_date: date, governing_law: { type: "string" } },
  };
  for (const name of Object.keys(schema.properties)) schema.properties[name].type = ["string", "null"];
  const { folder: cwd } = project({
    "prompts/terms@v1.md": objectPrompt(
      { schema, cite: Object.keys(schema.properties) },
      "Read the contract.",
    ),
    "golden/terms.jsonl": jsonLines(cases),
    ...Object.fromEntries(contracts.map(({ id, text }) => [`golden/${id}.txt`, text])),
  });

  const { status, stdout } = await preamble(["eval", "terms", "--json"], { cwd });
  const { summary, fields, ...report } = JSON.parse(stdout);
  console.log(fields.map(({ path, right, total }) => `${path}: ${right}/${total} (simulated)`).join("\n"));
  expect([status, report.cases.map(({ id }) => id)]).toEqual([0, contracts.map(({ id }) => id)]);
  expect(summary).toMatchObject({ neverValid: 0, lost: { error: 0, budget: 0, schema: 0 } });
  expect(summary.total).toBe(
    cases.flatMap(({ expected }) => Object.values(expected)).filter((value) => value !== undefined).length,
  );
  for (const { right } of fields) expect(right).toBeGreaterThan(0);
});
