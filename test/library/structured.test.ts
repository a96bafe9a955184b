import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { generateStructured } from "../../src/library/structured.ts";
import { nullableFields, object, orNull, simulated, text } from "../core/output/rig.ts";

const term = object({ start_date: orNull("string"), end_date: orNull("string") });
const rules = [{ rule: "end_date > start_date", message: "The end must follow the start." }];
const good = { start_date: "2031-01-01", end_date: "2032-01-01" };
const bad = { start_date: "2031-01-01", end_date: "2030-01-01" };

/** Runs a call against scripted answers. A failure is returned as `error`. */
async function ask(call, ...steps) {
  const { simulator, provider } = simulated();
  simulator.script(...steps);
  const outcome = await generateStructured({ provider, question: "Extract.", ...call }).catch((error) => ({
    error,
  }));
  return { ...outcome, requests: simulator.requests, bill: simulator.bill() };
}

afterEach(() => vi.unstubAllEnvs());

describe("repair", () => {
  test("a broken rule gives a second request that extends the first and reads its cache", async () => {
    const system = "Read each clause with care. ".repeat(1500);
    const result = await ask(
      { schema: term, rules, system },
      { json: bad, outputTokens: 70 },
      { json: good, outputTokens: 30 },
    );
    expect(result).toMatchObject({
      object: good,
      attempts: 2,
      firstTry: false,
      usage: { outputTokens: 100 },
    });
    expect(result.history).toMatchObject([
      { attempt: 1, text: JSON.stringify(bad), errors: [{ path: "end_date" }] },
    ]);
    expect(result.usage.cacheReadTokens).toBeGreaterThan(5000);
    expect(result.costUsd).toBeCloseTo(result.bill.costNano / 1e9, 9);

    const [first, second] = result.requests;
    expect({ ...second, messages: second.messages.slice(0, 1) }).toEqual(first);
    expect(second.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect(second.messages[2].content[0].text).toMatch(
      /end_date: The end must follow the start.*2030-01-01.*Do not invent/s,
    );
  });

  test("a valid first answer has no history", async () => {
    expect(await ask({ schema: term }, { json: good })).toMatchObject({
      attempts: 1,
      firstTry: true,
      history: [],
    });
  });

  test.each([
    ["output_truncated", 1, { text: '{"start_date": "20', stopReason: "max_tokens" }],
    ["output_truncated", 1, { json: good, stopReason: "model_context_window_exceeded" }],
    ["output_refused", 1, { refusal: { explanation: "No." } }],
    ["output_unenforceable", 2, { text: "{", stopReason: "schema_enforcement_failed" }],
    ["output_invalid", 3, { json: bad }],
  ])("%s is reported after %i requests, with what they cost", async (code, count, step) => {
    const { error, requests, bill } = await ask(
      { schema: term, rules },
      ...Array(5).fill({ ...step, outputTokens: 11 }),
    );
    expect(requests).toHaveLength(count);
    expect(error).toMatchObject({ code, details: { attempts: count, usage: { outputTokens: 11 * count } } });
    expect(error.details.history).toHaveLength(count);
    expect(error.details.costUsd).toBeCloseTo(bill.costNano / 1e9, 9);
  });

  test("failed enforcement is resent as it was, with nothing added", async () => {
    const { object, requests } = await ask(
      { schema: term },
      { text: "{", stopReason: "schema_enforcement_failed" },
      { json: good },
    );
    expect(object).toEqual(good);
    expect(requests[1].messages).toEqual(requests[0].messages);
  });

  test("maxAttempts bounds the loop, and is at most 5", async () => {
    expect((await ask({ schema: term, rules, maxAttempts: 1 }, { json: bad })).error.details.attempts).toBe(
      1,
    );
    expect((await ask({ schema: term, maxAttempts: 6 })).error.param).toBe("/output/maxAttempts");
  });

  test.each([
    [term, "I could not find any dates."],
    [term, `Here it is: ${JSON.stringify(good)} But I made those up.`],
    [text, "Plain words."],
    [{ type: "array", items: {} }, `${"[".repeat(3000)}${"]".repeat(3000)}`, "output_unchecked"],
    [{ type: "number" }, "1e999"],
  ])(
    "prose, or JSON that cannot be returned, is never a success (%#)",
    async (schema, answer, code = "output_invalid") => {
      expect((await ask({ schema }, answer, answer, answer)).error.code).toBe(code);
    },
  );

  test("a fenced answer is read", async () => {
    expect((await ask({ schema: term }, `\`\`\`json\n${JSON.stringify(good)}\n\`\`\``)).object).toEqual(good);
  });

  test.each(["", " \n"])("a blank answer %j gets a follow-up that the provider accepts", async (blank) => {
    expect(await ask({ schema: term }, { text: blank }, { json: good })).toMatchObject({
      object: good,
      attempts: 2,
    });
  });

  test("a repair stays inside the budget, by trimming the document further", async () => {
    const documents = [{ text: "The parties agree to the terms. ".repeat(2000) }];
    const call = { schema: term, rules, documents, maxTokens: 500, budget: { window: 4000 } };
    const { attempts, budget } = await ask(call, { json: bad }, { json: good });
    expect(attempts).toBe(2);
    expect(budget.used).toBeLessThanOrEqual(3300);
  });
});

describe("schemas on the wire", () => {
  test("properties keep their order", async () => {
    const { requests } = await ask({ schema: object({ quote: text, amount: { type: "integer" } }) });
    expect(Object.keys(requests[0].output_config.format.schema.properties)).toEqual(["quote", "amount"]);
    expect(JSON.stringify(requests[0]).match(/"amount":/g)).toHaveLength(1);
  });

  test.each([
    [
      object(nullableFields(17)),
      Object.fromEntries(Object.keys(nullableFields(17)).map((name) => [name, null])),
    ],
    [{ type: "object", additionalProperties: { type: "integer" } }, { value: 1 }],
    [object({ next: { anyOf: [{ $ref: "#" }, { type: "null" }] } }), { next: { next: null } }],
  ])("a schema beyond strict mode works through the system text (%#)", async (schema, json) => {
    const { object, requests } = await ask({ schema }, { json });
    expect(object).toEqual(json);
    expect(requests[0].output_config?.format).toBeUndefined();
  });
});

describe("citations", () => {
  const quote = "The hire fee is 4,200 euros for the season";
  const documents = [{ id: "hire", text: `Boat hire. ${quote}. It is due in May.` }];
  const fee = object({ fee: orNull("integer"), currency: orNull("string") });
  const proof = [{ quote, field: "fee" }];

  test("are asked for last, as quote then field, and taken out of the value", async () => {
    const json = { fee: 4200, currency: "EUR", citations: proof };
    const { object, grounding, requests } = await ask({ schema: fee, cite: ["fee"], documents }, { json });
    const { properties } = requests[0].output_config.format.schema;
    expect(Object.keys(properties)).toEqual(["fee", "currency", "citations"]);
    expect(Object.keys(properties.citations.items.properties)).toEqual(["quote", "field"]);
    expect(object).toEqual({ fee: 4200, currency: "EUR" });
    expect(grounding.fields).toMatchObject([{ status: "grounded", documentId: "hire" }]);
  });

  test.each([
    [
      "the caller's own citations",
      object({ fee: orNull("integer"), citations: text }),
      "fee",
      { fee: 4200, citations: "mine" },
      "value.fee",
    ],
    [
      "a list at the root",
      { type: "array", items: object({ fee: orNull("integer") }) },
      "[].fee",
      [{ fee: 4200 }],
      "value[0].fee",
    ],
    [
      "a map at the root",
      { type: "object", additionalProperties: orNull("integer") },
      "*",
      { citations: 4200 },
      "citations",
    ],
    ["a number at the root", orNull("integer"), "$", 4200, "$"],
  ])("work beside %s", async (_, schema, path, value, field) => {
    const result = await ask(
      { schema, cite: [path], documents },
      { json: { value, citations: [{ quote, field }] } },
    );
    expect(result.object).toEqual(value);
    expect(result.grounding.fields).toMatchObject([{ status: "grounded" }]);
  });

  test("work in the system text too, where a forgotten list is asked for again", async () => {
    const schema = {
      ...object({ ...nullableFields(17), fee: orNull("integer") }, ["fee"]),
      additionalProperties: false,
    };
    const result = await ask(
      { schema, cite: ["fee"], documents },
      { json: { fee: 4200 } },
      { json: { fee: 4200, citations: proof } },
    );
    expect(result.object).toEqual({ fee: 4200 });
    expect(result.attempts).toBe(2);
  });

  test.each([
    [["cost"], "/output/cite/0", /no field "cost". Use fee or name/],
    [{ name: {} }, "/output/cite/name", /must allow null/],
    [["fee[].x"], "/output/cite/0", /no field/],
  ])("cite %j is refused before any spend", async (cite, param, message) => {
    const { error, requests } = await ask({ schema: object({ fee: orNull("integer"), name: text }), cite });
    expect(error).toMatchObject({ param, message: expect.stringMatching(message) });
    expect(requests).toEqual([]);
  });

  const unproven = { json: { fee: 4200, currency: "GBP", citations: proof } };
  const cited = { cite: ["fee", "currency"], documents };

  test("a drop that breaks a rule is reported", async () => {
    const rules = [{ rule: "fee == null || currency != null", message: "A fee needs a currency." }];
    const { object, warnings } = await ask({ schema: fee, rules, ...cited }, unproven);
    expect(object).toEqual({ fee: 4200, currency: null });
    expect(warnings).toMatchObject([
      { code: "grounding_broke_rule", message: expect.stringContaining("needs a currency") },
    ]);
  });

  test("a drop that the schema forbids fails, with the report and the usage", async () => {
    const schema = { ...fee, if: object({ fee: { type: "null" } }), else: object({ currency: text }) };
    const { error } = await ask({ schema, ...cited }, unproven);
    expect(error).toMatchObject({
      code: "output_invalid",
      details: { attempts: 1, grounding: { dropped: ["currency"] } },
    });
    expect((await ask({ schema, ...cited, groundingDrop: false }, unproven)).object.currency).toBe("GBP");
  });

  test("an optional field that a condition bars from null is left out", async () => {
    const schema = {
      ...fee,
      required: ["fee"],
      if: object({ fee: { type: "null" } }),
      else: { properties: { currency: text } },
    };
    expect((await ask({ schema, ...cited }, unproven)).object).toEqual({ fee: 4200 });
  });

  test("a drop that breaks a Zod refinement is reported, and fails if a transform cannot then run", async () => {
    const schema = z
      .object({ fee: z.int().nullable(), currency: z.string().nullable() })
      .refine(({ fee, currency }) => fee === null || currency !== null);
    expect((await ask({ schema, ...cited }, unproven)).warnings).toMatchObject([
      { code: "grounding_broke_rule" },
    ]);
    expect((await ask({ schema: schema.transform(Object.values), ...cited }, unproven)).error.code).toBe(
      "output_invalid",
    );
  });
});

describe("Zod", () => {
  test("a refinement is repaired like a rule", async () => {
    const schema = z
      .object({ start_date: z.iso.date(), end_date: z.iso.date() })
      .refine(async (value) => value.end_date > value.start_date, {
        message: "Too early.",
        path: ["end_date"],
      });
    const { object, history } = await ask({ schema }, { json: bad }, { json: good });
    expect(object).toEqual(good);
    expect(history[0].errors).toEqual([{ path: "end_date", message: "Too early.", value: '"2030-01-01"' }]);
  });

  test("transforms, defaults and coerced dates apply to the result", async () => {
    const schema = z.object({
      size: z.string().transform((word) => word.length),
      unit: z.string().default("m"),
      on: z.coerce.date(),
    });
    const { object } = await ask({ schema }, { json: { size: "four", unit: null, on: "2031-05-06" } });
    expect(object).toEqual({ size: 4, unit: "m", on: new Date("2031-05-06") });
  });

  test.each([
    [z.string().regex(/^abc$/i), "ABC", "ABD"],
    [z.string().regex(/(?<!x)(a)\1/), "aa", "xaa"],
    [z.iso.duration(), "P3D", "P"],
    [z.emoji(), "😀", "a"],
    [z.email(), "a@example.com", "a@"],
    [z.hostname(), "example.com", "-"],
  ])("a pattern keeps the meaning that it has in Zod (%#)", async (field, valid, invalid) => {
    const result = await ask(
      { schema: z.object({ field }) },
      { json: { field: invalid } },
      { json: { field: valid } },
    );
    expect(result).toMatchObject({ object: { field: valid }, attempts: 2 });
  });

  test("a type that JSON lacks is refused by path", async () => {
    const { error } = await ask({ schema: z.object({ on: z.date() }) });
    expect(error).toMatchObject({
      param: "/output/schema/properties/on",
      message: expect.stringContaining("z.iso.date()"),
    });
  });
});

test("a prompt gives the schema, and the call may add to it", async () => {
  const file = `---\noutput: ${JSON.stringify({ type: "object", schema: term })}\n---\n<!-- user -->\nDates of {{ deal }}?`;
  const prompt = await new PromptRegistry({ "dates@v1.md": file }).get("dates");
  const result = await ask(
    { prompt, variables: { deal: "X" }, question: undefined, rules },
    { json: bad },
    { json: good },
  );
  expect(result).toMatchObject({ object: good, attempts: 2, promptRef: prompt.ref });
});

test("a misspelt option is refused, and so is a call with no provider key", async () => {
  expect((await ask({ schema: term, cites: ["x"] })).error.message).toContain("cites");
  vi.stubEnv("ANTHROPIC_API_KEY", "");
  expect((await ask({ schema: term, provider: undefined })).error.code).toBe("provider_not_configured");
});

test("text as the prompt is the message, as in the client", async () => {
  const { requests } = await ask({ schema: term, question: undefined, prompt: "When?" }, { json: good });
  expect(requests[0].messages[0].content[0].text).toBe("When?");
  expect((await ask({ schema: term, prompt: "When?" })).error.message).toMatch(/both prompt and question/);
});
