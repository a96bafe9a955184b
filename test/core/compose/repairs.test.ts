import { expect, test } from "vitest";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { preview, run } from "../../../src/core/run.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { Simulator } from "../../../src/simulator/index.ts";

const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
const clauses = (count) => "The tenant pays the rent on the first day of each month. ".repeat(count);
const callWith = (documents, output = {}) => ({
  documents,
  output: { type: "object", schema, ...output },
  maxTokens: 8000,
  budget: { window: 30_000 },
  cache: { documents: true },
});

function simulated(...steps) {
  const simulator = new Simulator();
  simulator.script(...steps);
  const provider = anthropicProvider({ apiKey: "key", fetch: simulator.fetch, simulated: true });
  const documentsSent = () => simulator.requests.map(({ messages }) => messages[0].content[0].text);
  return { simulator, provider, documentsSent };
}

test("repairs of a trimmed document send the same text, read it from the cache and stay in the limit", async () => {
  const { provider, documentsSent } = simulated("wrong ".repeat(200), "wrong ".repeat(200), {
    json: { n: 1 },
  });
  const { attempts, usage, budget } = await run(callWith([{ text: clauses(3000) }]), { provider });
  const [first, ...later] = documentsSent();
  expect([attempts, later]).toEqual([3, [first, first]]);
  expect(usage.cacheReadTokens).toBeGreaterThanOrEqual(2 * usage.cacheWrite5mTokens - 2000);
  expect(budget.used).toBeLessThanOrEqual(budget.limit);
});

test("a repair that outgrows the reserve trims again, and the next keeps that cut", async () => {
  const { provider, documentsSent } = simulated("wrong ".repeat(4000), "wrong", { json: { n: 1 } });
  const { budget } = await run(callWith([{ text: clauses(3000) }]), { provider });
  const [first, second, third] = documentsSent();
  expect(second.length).toBeLessThan(first.length);
  expect(third).toBe(second);
  expect(budget.used).toBeLessThanOrEqual(budget.limit);
});

test("the reserve is reported, takes at most a tenth, and is only for a call that may be repaired", async () => {
  const { provider } = simulated();
  const budgetOf = async (output) =>
    (await preview(callWith([{ text: clauses(3000) }], output), { provider })).budget;
  const [once, thrice] = [await budgetOf({ maxAttempts: 1 }), await budgetOf({})];
  expect(once.reserved).toBeUndefined();
  expect(thrice.reserved).toBeGreaterThan(1000);
  expect(thrice.reserved).toBeLessThanOrEqual(once.used / 10);
  expect(thrice.used + thrice.reserved).toBeLessThanOrEqual(thrice.limit);
  expect(thrice.summary).toContain(`${thrice.reserved} reserved for repairs`);
});

test("the reserve never trims or drops what would have stayed", async () => {
  const { provider } = simulated();
  const exact = { ...provider, countTokens: async () => undefined };
  const statusesOf = async (documents) => {
    const { budget } = await preview(callWith(documents), { provider: exact });
    return budget.sections.filter(({ name }) => name.startsWith("document")).map(({ status }) => status);
  };
  const nearlyAll = clauses(Math.floor(19_800 / (estimateTokens(clauses(100)) / 100)));
  expect(await statusesOf([{ text: nearlyAll }])).toEqual(["kept"]);
  expect(await statusesOf([{ text: nearlyAll, priority: 1 }, { text: clauses(500) }])).toEqual([
    "kept",
    "trimmed",
  ]);
  expect(await statusesOf([{ text: clauses(3000), minTokens: 19_800 }])).toEqual(["trimmed"]);
});
