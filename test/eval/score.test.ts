import { expect, test } from "vitest";
import { CATALOG } from "../../src/core/models/catalog.ts";
import { sameValue } from "../../src/eval/score/equality.ts";
import { harness, INVOICE, invoices, objectPrompt, promptFile, readInvoice } from "./project.ts";

const DOCUMENT = "The total of this invoice is 900 in all. It is due on March 1, 2026.";
const QUOTE = { field: "total", quote: "total of this invoice is 900" };
const one = (expected, more = {}) => [{ document: DOCUMENT, expected, ...more }];
const answer = (total, citations = undefined) => ({ json: { total, due: null, citations } });

async function fieldsOf(prompt, cases, steps, options = undefined) {
  const { simulator, run } = harness(prompt, cases);
  simulator.script(...steps);
  return (await run(options)).cases[0].fields;
}

test("a wrong value is the model's, and a field that the schema lacks is the schema's", async () => {
  expect(
    await fieldsOf(objectPrompt(), one({ total: 900, due: null, tax: null }), [answer(90)]),
  ).toMatchObject([
    { path: "total", expected: 900, actual: 90, right: false, layer: "model" },
    { path: "due", right: true },
    { path: "tax", right: false, layer: "schema" },
  ]);
});

test("a case that never validates is wrong in every field, even where null is expected", async () => {
  const rules = [{ rule: "total == null || total > 0", message: "The total must be positive." }];
  const { simulator, run } = harness(objectPrompt({ rules }), [
    ...one({ total: 900, due: null }),
    ...one({ total: 900 }),
    ...one({ total: 900 }),
  ]);
  simulator.script(answer(-1), answer(-2), answer(-3), answer(-1), answer(900), answer(900));
  const { summary, fields, incomplete } = await run({ concurrency: 1 });
  expect(fields).toMatchObject([
    { path: "due", right: 0, total: 1, lost: { validation: 1 } },
    { path: "total", right: 2, total: 3, lost: { validation: 1 } },
  ]);
  expect(summary).toMatchObject({ neverValid: 1, meanAttempts: 2, firstTryRate: 1 / 3 });
  expect(summary.costUsd).toBeCloseTo(simulator.bill().costNano / 1e9, 8);
  expect(incomplete).toBeNull();
});

test("a right value with a made-up quote is grounding's, and right before grounding", async () => {
  const steps = [answer(900, [{ field: "total", quote: "the sum payable is 900" }])];
  expect(await fieldsOf(objectPrompt({ cite: ["total"] }), one({ total: 900 }), steps)).toMatchObject([
    {
      actual: 900,
      right: false,
      rightBeforeGrounding: true,
      layer: "grounding",
      reason: "citation_not_found",
    },
  ]);
});

test("grounding can also put a case right, by dropping an invented value", async () => {
  expect(
    await fieldsOf(objectPrompt({ cite: ["total"] }), one({ total: null }), [answer(5, [])]),
  ).toMatchObject([{ actual: 5, right: true, rightBeforeGrounding: false }]);
});

test("a critical field needs a quote, whether or not the prompt asks for one", async () => {
  const cases = one({ total: 900 }, { critical: ["total"] });
  const kept = { call: { output: { type: "object", schema: INVOICE, groundingDrop: false } } };
  expect(await fieldsOf(objectPrompt(), cases, [answer(900)])).toMatchObject([
    { layer: "grounding", reason: "no_citation" },
  ]);
  expect(await fieldsOf(objectPrompt(), cases, [answer(900)], kept)).toMatchObject([{ right: true }]);
  expect(await fieldsOf(objectPrompt({ cite: ["total"] }), cases, [answer(900, [QUOTE])])).toMatchObject([
    { right: true },
  ]);
});

test("a drop inside a list is put back for the score before grounding", async () => {
  const schema = {
    type: "object",
    properties: { lines: { type: "array", items: INVOICE } },
    required: ["lines"],
  };
  const lines = [
    { total: 900, due: null },
    { total: 7, due: null },
  ];
  const steps = [{ json: { lines, citations: [{ ...QUOTE, field: "lines[0].total" }] } }];
  expect(
    await fieldsOf(objectPrompt({ schema, cite: ["lines[].total"] }), one({ lines }), steps),
  ).toMatchObject([{ path: "lines", actual: lines, layer: "grounding", reason: "no_citation" }]);
});

test("a value in the part that was trimmed is the budget's, and an invented one is still the model's", async () => {
  const cases = [
    { document: `${"Some filler. ".repeat(3000)}${DOCUMENT}`, expected: { total: 900, due: null } },
  ];
  const steps = [{ json: { total: null, due: "2020-01-01" } }];
  expect(
    await fieldsOf(objectPrompt(), cases, steps, { call: { maxTokens: 500, budget: { window: 3000 } } }),
  ).toMatchObject([
    { path: "total", layer: "budget" },
    { path: "due", layer: "model" },
  ]);
});

test.each([
  [
    {
      equals: "rent is £40 😀",
      contains: ["RENT", "£40"],
      notContains: "tax",
      pattern: "£\\d+",
      minLength: 13,
      maxLength: 13,
      maxWords: 4,
    },
    true,
  ],
  [
    {
      equals: "Rent",
      contains: ["Rent", "tax"],
      notContains: ["tax", "rent"],
      pattern: "^rent",
      minLength: 14,
      maxLength: 12,
      maxWords: 3,
    },
    false,
  ],
])("the assertions %j are all %s", async (assert, right) => {
  const fields = await fieldsOf(promptFile({}), [{ question: "Rent?", assert }], ["Rent is £40 😀\n"]);
  expect(fields.map((field) => [field.path, field.right])).toEqual(
    Object.keys(assert).map((name) => [name, right]),
  );
});

test("a refusal does not pass for a short, clean answer", async () => {
  const cases = [{ question: "Rent?", assert: { notContains: "tax", maxWords: 9 } }];
  const miss = { right: false, layer: "model", reason: "output_refused" };
  expect(await fieldsOf(promptFile({}), cases, [{ refusal: {} }])).toMatchObject([miss, miss]);
});

test("repeats are all scored, and do not narrow the interval", async () => {
  const { simulator, run } = harness(objectPrompt(), invoices(2));
  simulator.respondWith(readInvoice);
  const [once, thrice] = [await run(), await run({ repeat: 3 })];
  expect(simulator.received).toBe(8);
  expect(thrice.summary).toMatchObject({ right: 6, total: 6, interval: once.summary.interval });
});

test("a model with no price has an unknown cost, not a cost of zero", async () => {
  const { run } = harness(objectPrompt(), invoices(1));
  const catalog = new Map([...CATALOG].map(([id, model]) => [id, { ...model, prices: null }]));
  expect((await run({ catalog })).summary).toMatchObject({ costUsd: null, costPerCaseUsd: null });
});

test.each([
  [null, [], true],
  [[], undefined, true],
  [null, [null], false],
  [null, 0, false],
  ["2026-03-01T10:00:00Z", "2026-03-01T11:00:00.000+01:00", true],
  ["2026-03-01T10:00:00Z", "2026-03-01T10:00:00+01:00", false],
])("the label %j against the answer %j is %s", (expected, actual, right) => {
  expect(sameValue(expected, actual)).toBe(right);
});
