import { compileOutput } from "../../../src/core/output/compile.ts";
import { describeProblem } from "../../../src/core/output/problem.ts";
import { readAnswer } from "../../../src/core/output/read.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { Simulator } from "../../../src/simulator/index.ts";

export const text = { type: "string" };
export const orNull = (type, more = {}) => ({ type: [type, "null"], ...more });
export const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
export const nullableFields = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, orNull("string")]));

export const compile = (schema, more = {}) => compileOutput({ type: "object", schema, ...more });

export const read = async (schema, answer, more = {}) =>
  readAnswer(await compile(schema, more), JSON.stringify(answer));

/** What the model would be told about a value; empty if it is accepted. */
export async function complaints(schema, value, more = {}) {
  const result = await read(schema, value, more);
  return "errors" in result ? result.errors.map(describeProblem) : [];
}

export function simulated() {
  const simulator = new Simulator();
  return {
    simulator,
    provider: anthropicProvider({ apiKey: "test", fetch: simulator.fetch, simulated: true }),
  };
}
