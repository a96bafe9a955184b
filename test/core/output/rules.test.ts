import { expect, test } from "vitest";
import { compile, complaints, object, orNull, text } from "./rig.ts";

const date = orNull("string", { format: "date" });
const line = object({ price: orNull("number"), quantity: { type: "integer" }, sku: text }, []);
const schema = object(
  {
    start_date: date,
    end_date: date,
    opens: { ...text, format: "date-time" },
    closes: { ...text, format: "date-time" },
    amount: orNull("integer"),
    total: orNull("number"),
    currency: orNull("string"),
    risk: { enum: ["low", "high", null] },
    rationale: orNull("string"),
    renews: orNull("boolean"),
    type: text,
    "odd-name": text,
    party: { ...object({ name: text, constructor: text }, []), type: ["object", "null"] },
    lines: { type: "array", items: line },
    tags: { type: "array", items: text },
    scores: { type: "object", additionalProperties: { type: "integer" } },
  },
  [],
);
const ruled = (rule, more = {}) => ({ rules: [{ rule, message: "No.", ...more }] });

test.each([
  [
    "end_date > start_date",
    [{ start_date: "2025-01-31", end_date: "2025-02-01" }, { start_date: "2025-01-31", end_date: null }, {}],
    { start_date: "2025-02-01", end_date: "2025-02-01" },
  ],
  [
    "amount == null || currency != null",
    [{ amount: null }, { amount: 5, currency: "EUR" }],
    { amount: 0, currency: null },
  ],
  [
    "risk != 'high' || size(rationale) > 0",
    [{ risk: "low" }, { risk: null }, { risk: "high", rationale: "x" }],
    { risk: "high", rationale: null },
  ],
  ["risk != 'high' || rationale.trim() != ''", [{ risk: "high", rationale: "x" }], { risk: "high" }],
  ["!has(amount) || has(party.name)", [{}, { amount: 1, party: { name: "A" } }], { amount: 1, party: null }],
  ["amount + 1 == 3 && amount % 2 == 0", [{ amount: 2 }, {}], { amount: 4 }],
  [
    "total == 100 || total * 2 == amount",
    [{ total: 100 }, { total: 1.5, amount: 3 }],
    { total: 1.5, amount: 4 },
  ],
  ["total - 100 == 0.1", [{ total: 100.1 }], { total: 100.11 }],
  [
    "sum(lines.map(l, l.price * l.quantity)) == total",
    [
      {
        lines: [
          { price: 0.1, quantity: 3 },
          { price: 0.2, quantity: 1 },
        ],
        total: 0.5,
      },
      { lines: [{ price: null, quantity: 1 }], total: 9 },
    ],
    { lines: [], total: 1 },
  ],
  [
    "lines.all(l, l.price > 0)",
    [{}, { lines: [{ price: null }] }],
    { lines: [{ price: null }, { price: 0 }] },
  ],
  [
    "lines.filter(l, l.price > 5).all(l, has(l.sku))",
    [{ lines: [{ price: 1 }] }],
    { lines: [{ price: null }, { price: 6 }] },
  ],
  ["lines.exists_one(l, l.quantity == 1)", [{ lines: [{ quantity: 1 }, {}] }], { lines: [] }],
  [
    "lines[0].quantity >= lines[size(lines) - 1].quantity",
    [{ lines: [] }],
    { lines: [{ quantity: 1 }, { quantity: 2 }] },
  ],
  [
    "closes > opens",
    [{ opens: "2025-01-01T10:00:00+02:00", closes: "2025-01-01T09:00:00Z" }],
    { opens: "2025-01-01T09:00:00Z", closes: "2025-01-01T10:00:00+02:00" },
  ],
  [
    "daysBetween(start_date, end_date) <= 365",
    [{ start_date: "2025-01-01", end_date: "2026-01-01" }, {}],
    { start_date: "2024-01-01", end_date: "2025-01-01" },
  ],
  [
    "timestamp(end_date) - timestamp(start_date) > duration('24h')",
    [{ start_date: "2025-01-01", end_date: "2025-01-03" }],
    { start_date: "2025-01-01", end_date: "2025-01-02" },
  ],
  [
    "timestamp(start_date + 'T00:00:00Z').getFullYear() >= 2000",
    [{ start_date: "2000-01-01" }],
    { start_date: "1999-12-31" },
  ],
  ["renews ? amount != null : true", [{ renews: null }, { renews: false }], { renews: true }],
  ["!(risk in ['high']) || 'review' in tags", [{}, { risk: "high", tags: ["review"] }], { risk: "high" }],
  ["amount in [1, 2] && total in [1, 2.5]", [{ amount: 2, total: 1 }], { amount: 3, total: 1 }],
  ["currency.matches('^([A-Z]+)+$')", [{ currency: "EUR" }, {}], { currency: `${"A".repeat(5000)}!` }],
  [
    "type != self['odd-name'] && party.constructor == null",
    [{ type: "a", "odd-name": "b", party: {} }],
    { type: "a", party: { constructor: "" } },
  ],
  ["scores.all(name, scores[name] <= 10)", [{ scores: { a: 10 } }], { scores: { a: 11 } }],
  [
    "amount <= {'EUR': 10, \"USD\": 20}[currency]",
    [{ amount: 15, currency: "USD" }],
    { amount: 15, currency: "EUR" },
  ],
  [
    "sum(lines.map(l, l.price)) == total",
    [{ lines: [{ price: 1 }], total: null }],
    { lines: [{ price: 1 }], total: 2 },
  ],
  ["size(tags) == amount", [{ tags: ["a"] }, { tags: ["a"], amount: 1 }], { amount: 1 }],
  ["amount == total", [{ amount: 1 }, { total: 1 }, {}], { amount: 1, total: 2 }],
  ["currency != rationale", [{}], { currency: "a", rationale: "a" }],
  ["currency in tags", [{ tags: ["a"] }], { currency: "b", tags: ["a"] }],
  ["currency in ['USD', 'EUR'] && amount == -1", [{ currency: "EUR", amount: -1 }], {}],
  ["risk != 'high' || rationale != ''", [{ risk: "high", rationale: "x" }], { risk: "high" }],
  ["amount / size(tags) <= 0.5", [{ amount: 1, tags: ["a", "b"] }], { amount: 2, tags: ["a", "b", "c"] }],
  ["amount * 20 / 100 == total", [{ amount: 12, total: 2.4 }], { amount: 12, total: 2 }],
  ["amount / 3 * 3 == amount && int(amount / 2) == 0", [{ amount: 1 }], { amount: 2 }],
  ["total in [1, 2] && amount in [1.0]", [{ total: 2, amount: 1 }], { total: 1.5, amount: 1 }],
  ["currency in scores", [{ currency: "a", scores: { a: 1 } }], { currency: "b", scores: { a: 1 } }],
  ["round(total * 1.19, 2) == 11.31", [{ total: 9.5 }, {}], { total: 9.49 }],
  [
    "round(total, 2) == -1.01 && round(amount / 2) == 2",
    [{ total: -1.005, amount: 3 }],
    { total: -1.004, amount: 3 },
  ],
  [
    "abs(total - amount) <= 0.01 && abs(amount) == 5",
    [{ total: -5.01, amount: -5 }],
    { total: 4.98, amount: 5 },
  ],
  ["total - 100000000 == 0.1", [{ total: 100000000.1 }], { total: 100000000.2 }],
  ["-amount < (0)", [{ amount: 1 }], { amount: -1 }],
])("%s", async (rule, kept, broken) => {
  for (const value of kept) expect(await complaints(schema, value, ruled(rule))).toEqual([]);
  expect(await complaints(schema, broken, ruled(rule))).toEqual([expect.stringContaining(": No. (got ")]);
});

test("a broken rule gives its path, its message and the values that it read", async () => {
  const value = { start_date: "2025-03-01", end_date: "2024-03-01" };
  expect(await complaints(schema, value, ruled("start_date < end_date", { path: "end_date" }))).toEqual([
    'end_date: No. (got {"start_date":"2025-03-01","end_date":"2024-03-01"})',
  ]);
});

test("self is the whole value, for a root that is not an object", async () => {
  const list = { type: "array", items: { type: "integer" } };
  expect(await complaints(list, [1, 2], ruled("sum(self) == 4"))).toEqual(["$: No. (got [1,2])"]);
});

test.each([
  ["end_dat > start_date", /no field "end_dat". Use start_date, end_date/],
  ["lines.all(l, l.cost > 0)", /no field "cost"/],
  ["has(party.nmae)", /no field "nmae"/],
  ["amount > currency", /int > string/],
  ["amount == 'ten'", /int == string/],
  ["lines.map(l, l.sku).all(s, s > 1)", /string > int/],
  ["lines[true].sku == ''", /index must be int/],
  ["end_date - start_date > 30", /daysBetween/],
  ["risk == 'High'", /never be "High". It is "low" or "high"/],
  ["timestamp(end_date) - timestamp(start_date) > duration('30d')", /"720h"/],
  ["timestamp(end_date) > timestamp('1 May 2030')", /YYYY-MM-DD/],
  ["currency in [1, 2]", /int == string/],
  ["currency / 2 > 1", /string \/ int/],
  ["abs(currency) > 1", /abs\(string\)/],
  ["amount + 1", /true or false/],
  ["amount >", /not valid CEL at character 9/],
  ["currency.matches(rationale)", /text in quotes/],
  ["currency.matches('(')", /pattern cannot be used/],
  ["tags.join(rationale) == ''", /cannot call join/],
  [`1${"+1".repeat(990)} > 0`, /operations deep/],
  [`${"(".repeat(990)}true${")".repeat(990)}`, /not valid CEL/],
  [`size([1]${".map(x, {x: x})".repeat(10)}) > 0`, /keys must be written out/],
])("a rule that cannot work is refused on save (%#)", async (rule, message) => {
  await expect(compile(schema, ruled(rule))).rejects.toMatchObject({
    param: "/output/rules/0/rule",
    message: expect.stringMatching(message),
  });
});

test("a rule's path must be in the schema", async () => {
  await expect(compile(schema, ruled("true", { path: "nope" }))).rejects.toMatchObject({
    param: "/output/rules/0/path",
  });
});

test("a rule that fails to evaluate does not pass", async () => {
  expect((await complaints(schema, { amount: 0 }, ruled("10 / amount > 1")))[0]).toMatch(/division by zero/);
});

const doubling = (twice) => `[tags[0]]${`.map(x, ${twice})`.repeat(40)}`;
test.each([
  ["nested loops", "tags.all(a, tags.all(b, tags.all(c, tags.all(d, true))))"],
  ["doubling text", `size(${doubling("x + x")}[0]) > 0`],
  ["doubling lists", `${doubling("dyn([x, x])")} == ${doubling("dyn([x, x])")}`],
])("%s run out of work, and never pass for that", async (_, rule) => {
  const tags = Array.from({ length: 1000 }, (_, index) => `tag ${index}`);
  expect((await complaints(schema, { tags }, ruled(rule)))[0]).toMatch(/too much work/);
});

test("a rule over thousands of rows is within the limit", async () => {
  const lines = Array.from({ length: 5000 }, () => ({ price: 2, quantity: 1, sku: "a" }));
  const rule = "lines.all(l, l.price * l.quantity > 0 && size(l.sku) > 0 && size(lines) > 0)";
  expect(await complaints(schema, { lines }, ruled(rule))).toEqual([]);
});
