import { describe, expect, test, vi } from "vitest";
import { fold } from "../../../src/core/grounding/fold.ts";
import { EACH, formatPath, parsePath } from "../../../src/core/grounding/path.ts";
import { GroundingReport } from "../../../src/core/grounding/report.ts";
import { verifyCitations } from "../../../src/core/grounding/verify.ts";

vi.mock("../../../src/core/grounding/fold.ts", { spy: true });

const documents = [
  { id: "main", text: "Made by Acme and Birch. The fee is USD 125,000. It renews each year." },
  { id: "order", text: "Bolts cost $4 each. Nuts cost $2 each." },
];
const FEE = "The fee is USD 125,000";

function verify(value, cite, quotes, rest = {}) {
  const citations = quotes.map(([field, quote]) => ({ field, quote }));
  return verifyCitations({ value, cite, citations, documents, ...rest });
}
const statuses = ({ report }) => Object.fromEntries(report.fields.map(({ path, status }) => [path, status]));

describe("the report", () => {
  const value = Object.freeze({
    fee: 125000,
    cap: 999000,
    tax: 5,
    law: "Ohio",
    free: false,
    end: null,
    note: "x",
  });
  const cite = ["fee", "cap", "tax", "law", "free", "end", "absent"];
  const quotes = [
    ["fee", FEE],
    ["cap", FEE],
    ["tax", "The tax is 5 percent"],
    ["law", "Ohio"],
  ];

  test("gives each field a status, nulls the failures and leaves empty fields out of the ratio", () => {
    const result = verify(value, cite, quotes);
    expect(statuses(result)).toEqual({
      fee: "grounded",
      cap: "value_mismatch",
      tax: "citation_not_found",
      law: "citation_too_short",
      free: "no_citation",
      end: "empty",
      absent: "empty",
    });
    expect(result.value).toEqual({ ...value, cap: null, tax: null, law: null, free: null });
    expect(result.report).toMatchObject({ ratio: 0.2, dropped: ["cap", "tax", "law", "free"] });
    expect(result.report.fields[1]).toMatchObject({ value: 999000, documentId: "main", start: 24, end: 46 });
    expect(result.report.lines[0]).toBe(`fee: grounded -> "${FEE}"`);
    expect(GroundingReport.parse(result.report)).toEqual(result.report);
  });

  test("drop: false reports the same and nulls nothing", () => {
    const result = verify(value, cite, quotes, { drop: false });
    expect(result.value).toEqual(value);
    expect(result.report).toEqual({ ...verify(value, cite, quotes).report, dropped: [] });
  });

  test("a misspelt match is refused", () => {
    expect(() => verify(value, { fee: { match: "money" } }, quotes)).toThrow(/\/cite: .*minorUnits/);
  });

  test("the ratio is null when nothing was claimed", () => {
    expect(verify({ a: null, b: [], c: "" }, ["a", "b[].x", "c"], []).report.ratio).toBeNull();
  });
});

describe("quotes and documents", () => {
  test("any one of a field's quotes may prove it, in any document", () => {
    const quotes = ["An invented sentence", FEE, "Nuts cost $2 each"].map((quote) => ["price", quote]);
    expect(verify({ price: 2 }, ["price"], quotes).report.fields[0]).toMatchObject({
      status: "grounded",
      documentId: "order",
      sentence: "Nuts cost $2 each.",
    });
  });

  test("another field's quote proves nothing", () => {
    expect(statuses(verify({ fee: 125000 }, ["fee"], [["cap", FEE]]))).toEqual({ fee: "no_citation" });
  });

  test("a later occurrence proves what the first does not", () => {
    const text = "The price is $5 million for all. The price is $5 for one.";
    const result = verify({ a: 5 }, ["a"], [["a", "The price is $5"]], { documents: [{ id: "d", text }] });
    expect(result.report.fields[0]).toMatchObject({ status: "grounded", start: 33 });
  });

  test("a quote cannot run from one document into the next", () => {
    expect(statuses(verify({ a: true }, ["a"], [["a", "each year. Bolts cost"]]))).toEqual({
      a: "citation_not_found",
    });
  });

  test("50 absent quotes fold a 500 KB source once", () => {
    const text = "The parties agree. ".repeat(26_500);
    const value = Array.from({ length: 50 }, () => true);
    const quotes = value.map((_, index) => [`[${index}]`, `The parties agree to ${index} things`]);
    const { report } = verify(value, ["[]"], quotes, { documents: [{ id: "d", text }] });
    expect(report.fields.filter(({ status }) => status === "citation_not_found")).toHaveLength(50);
    expect(vi.mocked(fold).mock.calls.filter(([folded]) => folded === text)).toHaveLength(1);
  });
});

describe("paths", () => {
  const order = { order: { items: [{ price: 4 }, { price: 3 }, { price: 2 }] } };

  test.each(["a.b[2].c", "a.b.2.c", "$.a.b[2].c", "/a/b/2/c", `a["b"][2]['c']`])("%s is one path", (text) => {
    expect(parsePath(text)).toEqual(["a", "b", 2, "c"]);
  });

  test.each(["a[].b", "a[*].b", "a.*.b", "/a/*/b"])("%s names every item", (text) => {
    expect(parsePath(text)).toEqual(["a", EACH, "b"]);
  });

  test.each(["a.b", "", "7", "*", "$", 'say "x[0]"\\', " a", "/a"])(
    "the key %j survives formatting",
    (key) => {
      expect(parsePath(formatPath([key, 0, key]))).toEqual([key, 0, key]);
    },
  );

  test("each item is checked and dropped alone, and the input is left as it was", () => {
    const quotes = [
      ["order.items[0].price", "Bolts cost $4 each"],
      ["/order/items/1/price", "Bolts cost $4 each"],
      ["order.items[].price", "Nuts cost $2 each"],
    ];
    const { value, report } = verify(order, ["order.items[].price"], quotes);
    expect(value).toEqual({ order: { items: [{ price: 4 }, { price: null }, { price: 2 }] } });
    expect(report.dropped).toEqual(["order.items[1].price"]);
    expect(order.order.items[1].price).toBe(3);
  });

  test.each(["flags[]", "flags"])("one quote for %s does not vouch for every item", (field) => {
    expect(verify({ flags: [true, true] }, ["flags[]"], [[field, FEE]]).value).toEqual({
      flags: [true, null],
    });
  });

  test("a list cited as a whole needs every item", () => {
    const quotes = [["parties", "Made by Acme and Birch"]];
    expect(verify({ parties: ["Acme", "Birch"] }, ["parties"], quotes).report.ratio).toBe(1);
    expect(verify({ parties: ["Acme", "Cedar"] }, ["parties"], quotes).value).toEqual({ parties: null });
  });

  test("the whole value can be cited", () => {
    expect(verify(125000, ["$"], [["$", FEE]]).value).toBe(125000);
    expect(verify(7, ["$"], [["$", FEE]]).value).toBeNull();
  });

  test("odd keys are ordinary data", () => {
    const value = JSON.parse('{"__proto__": 1, "Invoice No.": 2, "years": {"2025": 125000}}');
    const result = verify(
      value,
      ["__proto__", "Invoice No.", "constructor", "years.2025"],
      [["years.2025", FEE]],
    );
    expect(JSON.stringify(result.value)).toBe(
      '{"__proto__":null,"Invoice No.":null,"years":{"2025":125000}}',
    );
    expect(statuses(result).constructor).toBe("empty");
  });
});

test("a schema's label needs only a true quote, and free text must be in it", () => {
  const schema = {
    $defs: {
      Kind: { enum: ["automatic"] },
      Term: { properties: { kind: { anyOf: [{ $ref: "#/$defs/Kind" }] } } },
    },
    allOf: [{ $ref: "#" }],
    properties: { terms: { items: { $ref: "#/$defs/Term" } }, free: { type: "string" } },
  };
  const value = { terms: [{ kind: "automatic" }], free: "automatic" };
  const quotes = ["terms[0].kind", "free"].map((field) => [field, "It renews each year"]);
  expect(statuses(verify(value, ["terms[].kind", "free"], quotes, { schema }))).toEqual({
    "terms[0].kind": "grounded",
    free: "value_mismatch",
  });
});

test("a number in an enum must still be in the quote", () => {
  const schema = { properties: { price: { enum: [2, 4, null] } } };
  const kept = (price) =>
    verify({ price }, ["price"], [["price", "Bolts cost $4 each"]], { schema }).value.price;
  expect([kept(4), kept(2)]).toEqual([4, null]);
});

describe("an object cited as a whole", () => {
  const checked = (fee, cite = ["fee"]) => verify({ fee }, cite, [["fee", FEE]]).report.fields[0];

  test.each([
    [{ amount: 125000, currency: "USD", waived: false, note: null }, "grounded"],
    [{ amount: 999000, currency: "USD" }, "value_mismatch"],
    [{ amount: 125000, currency: "EUR" }, "value_mismatch"],
    [{ amount: 125000, due: { on: "2031-01-01" } }, "value_mismatch"],
    [[{ amount: 125000 }, { amount: 5 }], "value_mismatch"],
    [{ amount: null }, "empty"],
  ])("%j is %s", (fee, status) => expect(checked(fee).status).toBe(status));

  test("names the part at fault", () => {
    expect(checked([{ amount: 5 }]).hint).toMatch(/^At fee\[0\]\.amount: .*125000/);
  });

  test("gives its match to its numbers, and a part may have its own", () => {
    const fee = { amount: 12500000, currency: "USD", note: "A summary" };
    expect(checked(fee, { fee: { match: "minorUnits" } }).hint).toContain("fee.note");
    expect(checked(fee, { fee: { match: "minorUnits" }, "fee.note": { match: "quote" } }).status).toBe(
      "grounded",
    );
    expect(checked(fee, { fee: { match: "quote" } }).status).toBe("grounded");
  });

  test("takes the quotes given for its parts", () => {
    const quotes = [
      ["items[0].price", "Bolts cost $4 each"],
      ["items[1]", "Nuts cost $2 each"],
    ];
    expect(verify({ items: [{ price: 4 }, { price: 2 }] }, ["items"], quotes).report.ratio).toBe(1);
  });
});

test.each([
  ["an open bracket and 100,000 spaces", `a[${" ".repeat(100_000)}x`],
  ["100,000 steps", "a.".repeat(100_000)],
  ["100,000 open quotes", `['["`.repeat(50_000)],
])("a citation whose field is %s names nothing, and stalls nothing", (_, field) => {
  const text = "The fee is 500 dollars in all.";
  const { report } = verifyCitations({
    value: { fee: 500 },
    citations: [{ field, quote: text }],
    documents: [{ id: "1", text }],
    cite: ["fee"],
  });
  expect(report.fields).toMatchObject([{ path: "fee", status: "no_citation" }]);
});
