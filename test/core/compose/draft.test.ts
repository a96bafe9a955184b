import { describe, expect, test } from "vitest";
import { z } from "zod";
import { parseObject } from "../../../src/client/object.ts";
import { draftCall } from "../../../src/core/compose/draft-call.ts";
import { generateStructured } from "../../../src/library/structured.ts";
import { simulated } from "../output/rig.ts";
import { compile } from "../prompts/support.ts";

const schemaOf = (name) => ({ type: "object", properties: { [name]: { type: ["number", "null"] } } });
const own = {
  type: "object",
  schema: schemaOf("n"),
  cite: ["n"],
  rules: [{ rule: "n == null || n > 0", message: "Must be positive." }],
  maxAttempts: 2,
};
const prompt = await compile({ system: "Read.", output: own });
const documents = [{ text: "The count is 500 in all." }];

describe("a request's schema", () => {
  const schema = z.object({ n: z.number().nullable() });
  function ask(call, ...answers) {
    const { simulator, provider } = simulated();
    simulator.script(...answers.map((json) => ({ json })));
    return generateStructured({ provider, prompt, documents, schema, ...call });
  }

  test("keeps the prompt's rules and cited fields", async () => {
    const citations = [{ field: "n", quote: "The count is 500" }];
    const result = await ask({}, { n: -1, citations }, { n: 501, citations });
    expect(result).toMatchObject({ object: { n: null }, attempts: 2, grounding: { dropped: ["n"] } });
    await expect(
      parseObject(
        schema.refine(({ n }) => n !== null),
        result,
      ),
    ).rejects.toThrow(/after n became null/);
  });

  test("turns them off with empty lists", async () => {
    expect((await ask({ cite: [], rules: [] }, { n: -1 })).object).toEqual({ n: -1 });
  });

  test("is told when they do not fit it", async () => {
    await expect(ask({ schema: schemaOf("m"), rules: [] })).rejects.toThrow(
      /The prompt's "cite" does not fit/,
    );
  });
});

test.each([
  ["a question", { system: "Read." }, { question: "The count is 500." }],
  ["a plain variable", { template: "{{text}}" }, { variables: { text: "The count is 500." } }],
])(
  "cited fields are refused when the text comes in %s, which is never quoted",
  async (_, definition, call) => {
    const citing = await compile({ ...definition, output: own });
    await expect(draftCall({ prompt: citing, ...call })).rejects.toThrow(/nothing to quote from/);
  },
);

test("an untrusted variable can be quoted, and a document cannot take its name", async () => {
  const call = {
    prompt: await compile({ template: "{{a}}", untrusted: ["a"], output: own }),
    variables: { a: "One." },
  };
  expect((await draftCall(call)).output.spec.cite).toEqual(["n"]);
  await expect(draftCall({ ...call, documents: [{ id: "a", text: "Two." }] })).rejects.toMatchObject({
    param: "/documents/0/id",
  });
});

test("a prompt that is all system text says so when it is given nothing to answer", async () => {
  await expect(draftCall({ prompt })).rejects.toThrow(/All of this prompt is system text/);
});
