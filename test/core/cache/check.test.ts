import { expect, test } from "vitest";
import { checkPrompt } from "../../../src/core/check/check.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { compile } from "../prompts/support.ts";

const LONG = "Answer from the policy, and name the clause that applies.\n".repeat(100).trim();
const tokens = estimateTokens(LONG, "claude-sonnet-5-6");

async function check(definition, options = {}) {
  return checkPrompt(await compile(definition), { today: "2027-01-02", ...options });
}

test("a long fixed prefix has no findings", async () => {
  expect(await check({ system: LONG, template: "{{question}}" })).toEqual([]);
});

test.each(["simple", "jinja"])(
  "a variable in %s system text is an error with its line and cost",
  async (syntax) => {
    const [finding, ...others] = await check({ syntax, system: `You advise.\nFor {{customer}}.\n${LONG}` });
    expect(others).toEqual([]);
    expect(finding).toMatchObject({
      severity: "error",
      code: "variable_in_system",
      path: "/system",
      line: 2,
      variable: "customer",
    });
    expect(finding.strandedTokens / tokens).toBeCloseTo(1, 1);
    // 2 USD a million as input, against 0.10 from the cache.
    expect(finding.costPer1000CallsUsd).toBeCloseTo((finding.strandedTokens * 1.9 * 1000) / 1e6, 6);
    expect(finding.message).toMatch(/"customer".*\$\d+\.\d\d for 1,000 calls/);
  },
);

test("text ahead of the variable is not stranded when it can be cached alone", async () => {
  const [finding] = await check({ system: `${LONG}\nToday is {{date}}.` });
  expect(finding.strandedTokens).toBeLessThan(10);
});

test("a constant is no error, and does not excuse another variable", async () => {
  const system = `{{brand}}\n{{user}}\n${LONG}`;
  expect(await check({ system, constant: ["brand", "user"] })).toEqual([]);
  expect(await check({ system, constant: ["brand"] })).toMatchObject([{ variable: "user", line: 2 }]);
});

test("a prefix under the model's minimum is a warning, unless the agent's instructions lift it", async () => {
  expect(await check({ system: "Be brief." })).toMatchObject([
    { severity: "warning", code: "prefix_below_minimum", cacheMinimum: 512 },
  ]);
  expect(await check({ system: LONG, model: "claude-haiku-4-5" })).toMatchObject([{ cacheMinimum: 4096 }]);
  expect(await check({ system: "Be brief." }, { agentInstructions: LONG })).toEqual([]);
});

test.each([
  [{ model: "claude-opus-4-5" }, "2027-01-21", "warning", "model_retiring"],
  [{ model: "claude-opus-4-5" }, "2027-01-22", "error", "model_retired"],
  [{ model: "claude-sonet-5-6" }, "2027-01-02", "warning", "model_unknown"],
  [{ maxTokens: 128_001 }, "2027-01-02", "error", "max_tokens_too_high"],
  [{ model: "claude-haiku-4-5", effort: "low" }, "2027-01-02", "warning", "effort_ignored"],
])("%j on %s gives the %s %s", async (fields, today, severity, code) => {
  expect(await check({ template: "{{a}}", ...fields }, { today })).toMatchObject([{ severity, code }]);
});

test("an unknown price gives no cost, never zero", async () => {
  const [finding] = await check({ system: `{{a}}\n${LONG}`, model: "other" });
  expect(finding.costPer1000CallsUsd).toBeNull();
});

const schema = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };

test("a fault in the output is an error that points to it", async () => {
  const output = { type: "object", schema, rules: [{ rule: "total >", message: "m" }] };
  expect((await check({ system: LONG, output }))[0]).toMatchObject({
    severity: "error",
    path: expect.stringMatching(/^\/output\/rules/),
  });
});

test("an example that the schema would refuse is a warning", async () => {
  const examples = [
    { input: "a", output: { total: 1 } },
    { input: "b", output: { total: "1" } },
  ];
  const findings = await check({ system: LONG, examples, output: { type: "object", schema } });
  expect(findings.filter(({ code }) => code === "example_invalid")).toMatchObject([
    { path: "/examples/1/output" },
  ]);
});
