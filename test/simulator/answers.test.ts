import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillSchema } from "../../src/simulator/answers/fill.ts";
import { samplePattern } from "../../src/simulator/answers/sample-pattern.ts";
import { CORPUS, readCorpus } from "../support/corpus.ts";
import { assistant, closed, format, rig, textIn, user } from "./rig.ts";

const CONTRACT = `CLOUD HOSTING AGREEMENT

This agreement is made on the 3rd day of February, 2025 between Northwind Traders, Inc., a Delaware
corporation, and Fjord Data GmbH. The service begins on March 1, 2025 and ends on 28 February 2027.
A set-up charge of $500 applies. The total fee is EUR 48.000,50. It renews automatically for successive
one-year terms. Either party may terminate it on sixty (60) days' written notice. The supplier's liability
for lost data is unlimited. It is governed by the laws of the State of New York without regard to conflicts.`;

const orNull = (type, extra = {}) => ({ type: [type, "null"], ...extra });
const date = orNull("string", { format: "date" });
const citations = (field) => ({ type: "array", items: closed({ quote: { type: "string" }, field }) });
const wrapped = (text) =>
  user(`<untrusted_document id="1">\n${text}\n</untrusted_document>\nExtract the terms.`);
const read = (properties, text) => fillSchema(closed(properties), { documents: [text], complaints: [] });

async function extract(properties, ...messages) {
  const reply = await rig().create({ ...format(closed(properties)), max_tokens: 4000, messages });
  return JSON.parse(textIn(reply));
}

test("a text answer says that it is simulated and reflects the question and the document", async () => {
  expect(textIn(await rig().create({ messages: [wrapped("Rent is\ndue monthly.")] }))).toBe(
    "This is a simulated answer to: Extract the terms.\nThe document begins: Rent is due monthly.",
  );
});

test("reads a contract's fields by their names, types and descriptions", async () => {
  const fields = {
    title: [orNull("string"), "CLOUD HOSTING AGREEMENT"],
    parties: [{ type: "array", items: { type: "string" } }, ["Northwind Traders, Inc.", "Fjord Data GmbH"]],
    contract_type: [{ enum: ["lease", "services", "other"] }, "services"],
    agreementDate: [date, "2025-02-03"],
    term: [closed({ start: date, end: date }), { start: "2025-03-01", end: "2027-02-28" }],
    amount: [orNull("number"), 48_000.5],
    amount_minor: [orNull("integer"), 4_800_050],
    currency: [{ enum: ["usd", "eur", null] }, "eur"],
    auto_renewal: [orNull("boolean"), true],
    renewal_term_months: [orNull("integer"), 12],
    termination_notice_days: [orNull("integer"), 60],
    where: [orNull("string", { description: "The governing law, as a place." }), "New York"],
    risk_level: [{ enum: ["low", "medium", "high"] }, "high"],
    risk_rationale: [orNull("string"), "Liability is not capped."],
    purchase_order: [orNull("string"), null],
  };
  const column = (index) =>
    Object.fromEntries(Object.entries(fields).map(([name, row]) => [name, row[index]]));
  expect(await extract(column(0), wrapped(CONTRACT))).toEqual(column(1));
});

test.each([
  ["amount", "The price is $1.5 million.", 1_500_000],
  ["amount", "Rent: 2,400 dollars a month.", 2400],
  ["amount", "It costs £1,250.75.", 1250.75],
  ["amount_minor", "The fee is ¥90,000.", 90_000],
  ["notice_days", "Either side may cancel by giving notice at least 2 weeks ahead.", 14],
  ["start_date", "Effective Date: 4/15/26", "2026-04-15"],
  ["start_date", 'As of 2026-04-15 (the "Effective Date")', "2026-04-15"],
  ["end_date", "It starts on May 5, 2024 and continues for three (3) years.", "2027-05-05"],
  ["auto_renewal", "This lease does not renew automatically.", false],
  ["governing_law", "The laws of England and Wales shall govern.", "England and Wales"],
  ["parties", "A lease between Ada Park and Ben Ito.", ["Ada Park", "Ben Ito"]],
])("reads %s from %j", (name, text, expected) => {
  const type = Array.isArray(expected) ? "array" : typeof expected;
  expect(read({ [name]: orNull(type) }, text)).toEqual({ [name]: expected });
});

test("quotes the document for the fields that may be cited and were found", async () => {
  const properties = {
    title: orNull("string"),
    end_date: date,
    fax: date,
    citations: citations({ enum: ["end_date", "fax"] }),
  };
  expect((await extract(properties, wrapped(CONTRACT))).citations).toEqual([
    { quote: "ends on 28 February 2027", field: "end_date" },
  ]);
});

test("gives up a field that a repair message names, and keeps the rest", async () => {
  const complaint = user("- end_date: must be after start_date.\n\nDo not invent values.");
  const value = await extract(
    { start_date: date, end_date: date },
    wrapped(CONTRACT),
    assistant("{}"),
    complaint,
  );
  expect(value).toEqual({ start_date: "2025-03-01", end_date: null });
});

test("cites from inside a `value` wrapper, with positions in lists", async () => {
  const value = closed({ parties: { type: "array", items: closed({ name: orNull("string") }) } });
  const answer = await extract({ value, citations: citations({ type: "string" }) }, wrapped(CONTRACT));
  expect(answer.citations.at(-1)).toEqual({ quote: "Fjord Data GmbH.", field: "parties[1].name" });
});

test("heeds bounds that a strict schema gives in its descriptions", async () => {
  const stars = { type: "integer", description: "A rating.\n(minimum: 1; maximum: 5)" };
  const code = { type: "string", description: "(pattern: ^[A-Z]{2}$)" };
  const flags = { type: "array", items: { type: "boolean" }, minItems: 1, description: "(minItems: 2)" };
  expect(await extract({ stars, code, flags }, user("Rate it."))).toEqual({
    stars: 1,
    code: "AA",
    flags: [false, true],
  });
});

test("follows a schema that is given in the system text, recursive or not", async () => {
  const schema = closed({
    size: { type: "integer", minimum: 3 },
    next: { anyOf: [{ $ref: "#" }, { type: "null" }] },
  });
  const reply = await rig().create({
    system: `Answer in this JSON Schema:\n{not it}\n${JSON.stringify(schema)}\nThanks.`,
  });
  expect(JSON.parse(textIn(reply))).toEqual({ size: 3, next: null });
});

test.each(["^[A-Z]{3}-\\d{2,4}$", "^(ab|c)+\\.(?:x|y)?[^a-z]$", "^\\+?\\w+@\\S+$", "^\\p{Lu}[а-я]$"])(
  "makes text for %s",
  (pattern) => {
    expect(samplePattern(pattern, 0)).toMatch(new RegExp(pattern, "u"));
  },
);

test("what it makes up is valid, with nothing to read or once its readings are refused", async () => {
  const small = fc.integer({ min: -20, max: 20 });
  const size = fc.nat(12);
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        { type: "boolean" },
        { const: 4 },
        { enum: ["a", 1] },
        { type: "string", pattern: "^x\\d+$", minLength: 5 },
      ),
      fc
        .constantFrom("date", "date-time", "time", "duration", "email", "uri", "uuid", "ipv6")
        .map((name) => ({ type: "string", format: name })),
      fc.tuple(size, size).map(([low, more]) => ({ type: "string", minLength: low, maxLength: low + more })),
      fc.tuple(small, size).map(([low, more]) => ({
        type: "number",
        exclusiveMinimum: low,
        exclusiveMaximum: low + more + 0.5,
      })),
      fc.tuple(small, size).map(([high, step]) => ({ type: "integer", maximum: high, multipleOf: step + 1 })),
      tie("schema").map((inner) => ({ anyOf: [{ type: "null" }, inner] })),
      fc.tuple(tie("schema"), fc.nat(3)).map(([items, minItems]) => ({ type: "array", items, minItems })),
      fc
        .dictionary(
          fc.constantFrom("a", "title", "end_date", "amount", "parties", "__proto__"),
          tie("schema"),
        )
        .map((properties) => closed(properties)),
    ),
  }));
  const refusal = ["title", "end_date", "amount", "parties"].map((name) => `- ${name}: wrong`).join("\n");
  const sources = fc.constantFrom(
    { documents: [], complaints: [] },
    { documents: [CONTRACT], complaints: [refusal] },
  );
  await fc.assert(
    fc.property(schema, sources, (generated, given) => {
      const value = JSON.parse(JSON.stringify(fillSchema(generated, given)));
      expect(new Validator(generated, "2020-12").validate(value).errors).toEqual([]);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

describe.skipIf(!CORPUS)("on the CUAD contracts", () => {
  test("every quote is verbatim, and most dates and laws are right", () => {
    const text = orNull("string");
    const properties = {
      document_name: text,
      agreement_date: date,
      expiration_date: date,
      governing_law: text,
    };
    const marks = { agreement_date: [], governing_law: [] };
    for (const contract of readCorpus("contracts.jsonl")) {
      const value = read({ ...properties, citations: citations({ type: "string" }) }, contract.text);
      for (const { quote } of value.citations) expect(contract.text).toContain(quote);

      const { agreement_date, governing_law } = contract.labels;
      const [year, month, day] = value.agreement_date?.split("-") ?? [];
      if (agreement_date.value)
        marks.agreement_date.push(agreement_date.value === `${+month}/${+day}/${year?.slice(2)}`);
      if (governing_law.value)
        marks.governing_law.push(governing_law.value.toLowerCase() === value.governing_law?.toLowerCase());
    }
    for (const field of Object.values(marks))
      expect(field.filter(Boolean).length / field.length).toBeGreaterThan(0.6);
  });
});

test.each([
  [{ type: "array", minItems: 2, items: { $ref: "#" } }],
  [{ type: "object", properties: { a: { $ref: "#" }, b: { $ref: "#" } }, required: ["a", "b"] }],
  [{ type: "array", minItems: 1e9, items: { type: "array", minItems: 1e9 } }],
  [{ type: "string", minLength: 1e9 }],
])("a schema that no answer can fill still gets a bounded one: %j", (schema) => {
  expect(JSON.stringify(fillSchema(schema, { documents: [], complaints: [] })).length).toBeLessThan(
    1_000_000,
  );
});
