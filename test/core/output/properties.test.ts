import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { generateStructured } from "../../../src/library/structured.ts";
import { compile, read, simulated } from "./rig.ts";

const settings = {
  seed: Number(process.env.PREAMBLE_SEED ?? 4),
  numRuns: Number(process.env.PREAMBLE_RUNS ?? 250),
};
const name = fc.constantFrom("a", "b", "value", "citations", "minimum", "properties", "__proto__", "x y");
const pairs = (values) => fc.array(fc.tuple(name, values), { maxLength: 4 }).map(Object.fromEntries);

const leaf = fc.constantFrom(
  { type: "string" },
  { type: ["string", "null"] },
  { type: ["integer", "null"], minimum: 1 },
  { type: "string", pattern: "^[a-z]*$", maxLength: 6 },
  { type: "string", format: "date" },
  { type: "number", exclusiveMaximum: 10, multipleOf: 0.5 },
  { type: "boolean", default: true },
  { enum: ["low", "High", 2, null] },
  { const: "low" },
  { type: "null" },
  { $ref: "#/$defs/shared" },
);

const { schema: body } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    leaf,
    { arbitrary: tie("object"), weight: 4 },
    tie("array"),
    tie("combined"),
  ),
  object: fc.tuple(pairs(tie("schema")), fc.nat(4), tie("extras")).map(([properties, count, extras]) => ({
    type: "object",
    properties,
    required: Object.keys(properties).slice(0, count),
    ...extras,
  })),
  extras: fc.oneof(
    { arbitrary: fc.constantFrom({}, { additionalProperties: false }), weight: 6 },
    fc.record({ additionalProperties: leaf }),
    fc.record({ patternProperties: fc.record({ "^[ab]": leaf }), additionalProperties: fc.boolean() }),
    fc.constantFrom(
      { maxProperties: 2 },
      { dependentRequired: { a: ["b"] } },
      { not: { properties: { a: { type: "null" } }, required: ["a"] } },
      { if: { required: ["zzz"] }, else: { properties: { b: { not: { type: "null" } } } } },
    ),
  ),
  array: fc.oneof(
    fc.record({
      type: fc.constant("array"),
      items: tie("schema"),
      minItems: fc.nat(2),
      uniqueItems: fc.boolean(),
    }),
    fc.record({ type: fc.constant("array"), prefixItems: fc.array(leaf, { minLength: 1, maxLength: 2 }) }),
    fc.constant({ type: "array", items: { $ref: "#" } }),
  ),
  combined: fc
    .tuple(
      fc.constantFrom("anyOf", "oneOf", "allOf"),
      fc.array(tie("schema"), { minLength: 1, maxLength: 3 }),
    )
    .map(([keyword, members]) => ({ [keyword]: members })),
}));
const schemas = body.map((schema) =>
  JSON.parse(JSON.stringify({ ...schema, $defs: { shared: { type: ["string", "null"] } } })),
);

const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, null, true, 0, 2, 2.5, "low", "HIGH", "", "2031-02-03"),
    pairs(tie("value")),
    fc.array(tie("value"), { maxLength: 3 }),
  ),
}));

/** The library on the caller's own schema, with none of our rewriting. */
const isValid = (schema, value) => new Validator(structuredClone(schema), "2020-12").validate(value).valid;

/** Any answer that a provider enforcing the strict schema could give. Its quotes prove nothing. */
function conforming(strict, pick) {
  if (strict.anyOf) return conforming(pick([strict.anyOf[0], ...strict.anyOf]), pick);
  if (strict.enum) return pick(strict.enum);
  if (strict.items) return pick([[0], [0, 1], []]).map(() => conforming(strict.items, pick));
  if (strict.properties) {
    return Object.fromEntries(
      Object.entries(strict.properties).map(([key, child]) => [key, conforming(child, pick)]),
    );
  }
  return strict.format
    ? "2031-02-03"
    : { string: "word", integer: 3, number: 1.5, boolean: true, null: null }[strict.type];
}

const compiles = (schema, more) =>
  compile(schema, more).catch((error) => {
    expect(error.message).toMatch(/no value can match|must allow null|has no field/);
    return undefined;
  });

test("the simulator accepts whatever we send, and what we return is valid, also after drops", async () => {
  const { provider } = simulated();
  const seen = { strict: 0, text: 0, returned: 0, dropped: 0 };
  const documents = [{ text: "The agreement was made on 3 February 2031 for a fee of 250 euros." }];
  await fc.assert(
    fc.asyncProperty(schemas, fc.gen(), async (schema, gen) => {
      const pick = (choices) => choices[gen(fc.nat, choices.length - 1)];
      const output = await compiles(schema);
      fc.pre(output !== undefined);
      const cite = [];
      for (const path of output.fields) if (await compiles(schema, { cite: [path] })) cite.push(path);
      seen[output.format ? "strict" : "text"]++;

      const send = async (request) => {
        const reply = await provider.send(request);
        const format = request.output_config?.format?.schema;
        if (!format) return reply;
        const text = JSON.stringify(conforming(format, pick));
        return { ...reply, text, content: [{ type: "text", text }] };
      };
      const call = {
        provider: { ...provider, send },
        schema,
        cite,
        documents,
        maxAttempts: 1,
        model: "claude-sonnet-5-6",
      };
      const result = await generateStructured(call).catch((error) => {
        expect(error.code, error.message).toBe("output_invalid");
      });
      if (!result) return;
      expect(isValid(schema, result.object)).toBe(true);
      seen.returned++;
      if (result.grounding?.dropped.length) seen.dropped++;
    }),
    settings,
  );
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(5);
}, 60_000);

test("our verdict on any value is the library's, and any reading that we accept is valid", async () => {
  let valid = 0;
  await fc.assert(
    fc.asyncProperty(
      schemas,
      fc.array(values, { minLength: 10, maxLength: 10 }),
      async (schema, candidates) => {
        const output = await compiles(schema);
        for (const value of candidates) {
          if (!output) {
            expect(isValid(schema, value)).toBe(false);
            continue;
          }
          const errors = output.validate(value);
          expect(errors.length === 0).toBe(isValid(schema, value));
          expect(errors.map(({ message }) => message)).not.toContain("Does not match the schema.");
          const reading = await read(schema, value);
          if ("errors" in reading) continue;
          expect(isValid(schema, reading.value)).toBe(true);
          valid++;
        }
      },
    ),
    settings,
  );
  expect(valid).toBeGreaterThan(100);
}, 60_000);
