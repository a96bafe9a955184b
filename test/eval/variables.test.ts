import { expect, test } from "vitest";
import { compareRuns } from "../../src/eval/compare/compare.ts";
import { readVariable } from "../../src/eval/golden/variable.ts";
import { compile, renderTemplate } from "../core/prompts/support.ts";
import { harness } from "./project.ts";

const PAYLOAD = '{"id": 12345678901234567890,  "p": 1.10}';

test.each([
  ["{{ x }}", PAYLOAD, PAYLOAD],
  ["{{ x }}", "[1, 2.50]", "[1, 2.50]"],
  ["{{ x }}", "TRUE", "TRUE"],
  ["{% if x %}{{ x }}{% endif %}", PAYLOAD, PAYLOAD],
  ["{% if x %}{{ x }}{% endif %}", "no", "no"],
  ["{{ x | default('none') | trim }}", "1.10", "1.10"],
  ["{{ x or 'none' }} {{ 'a' ~ x }}", "1.10", "1.10 a1.10"],
  ["{{ x if x is defined else 'none' }}", "[1, 2]", "[1, 2]"],
  ["{{ x | length }}", "12345", "5"],
  ["{{ x == '12345' }} {{ x in ['1', '12345'] }}", "12345", "true true"],
  ["{{ x > 3 }} {{ x == 5 }} {{ x + 1 }}", "5", "true true 6"],
  ["{{ x | round }}", "2,7", "3"],
  ["{{ x == true }}", "TRUE", "true"],
  ["{{ 'on' if x else 'off' }}", "FALSCH", "off"],
  ["{{ 'on' if x | default(true) else 'off' }}", "no", "off"],
  ["{{ 'on' if x else 'off' }}", "[]", "off"],
  ["{% if not x %}{{ x }}{% endif %}", "false", "false"],
  ["{% for item in x | default([]) %}{{ item }};{% endfor %}", '["a", "b"]', "a;b;"],
  ["{{ x.name }}", '{"name": "Ann"}', "Ann"],
])("%s with the typed text %s renders %s", async (template, text, rendered) => {
  const definition = { template, syntax: "jinja" };
  const x = readVariable(await compile(definition), "x", text);
  expect(await renderTemplate(definition, { x })).toBe(rendered);
});

test("two versions that read a value as text and as a number still pair", async () => {
  const runWith = (template, n) =>
    harness(`<!-- user -->\n${template}`, [{ n, assert: { minLength: 1 } }]).run();
  const comparison = await compareRuns(await runWith("{{ n }}", "5"), await runWith("{{ n + 1 }}", 5));
  expect(comparison.pairedCases).toBe(1);
});
