import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diffRows, piecesOf } from "../../src/console/editor/diff-rows.ts";
import { keepLineEnds } from "../../src/console/editor/line-ends.ts";
import { fieldsOf } from "../../src/console/evidence/fields.ts";
import { pageStarts, passagesOf } from "../../src/console/evidence/passages.ts";
import { money, price } from "../../src/console/format.ts";
import { billingOf } from "../../src/console/playground/billing.ts";
import { rowsOf } from "../../src/console/playground/request-rows.ts";
import { periodTo } from "../../src/console/usage/period.ts";
import { usage } from "../store/ledger/fixtures.ts";

const SEEDED = { seed: 9, numRuns: 100 };

describe("a diff", () => {
  test("holds both texts whole, and marks only rows that differ", async () => {
    const text = fc.array(fc.constantFrom("a b", "a c", "d", "", " ")).map((lines) => lines.join("\n"));
    const property = fc.property(text, text, (before, after) => {
      const rows = diffRows(before, after);
      const side = (name) =>
        rows
          .filter((row) => row[name])
          .map((row) =>
            piecesOf(row, name)
              .map((piece) => piece.text)
              .join(""),
          )
          .join("\n");
      expect([side("before"), side("after")]).toEqual([before, after]);
      for (const row of rows) expect(row.changed).toBe(row.before?.text !== row.after?.text);
    });
    await fc.assert(property, SEEDED);
  });

  test("shows long texts with nothing in common as replaced", () => {
    const lines = (word) => Array.from({ length: 1500 }, (_, i) => `${word} ${i}`).join("\n");
    expect(diffRows(lines("old"), lines("new")).filter((row) => row.changed)).toHaveLength(1500);
  });
});

describe("line ends", () => {
  test.each([
    ["a\r\nb\nc\rd", "a\nbx\nc\nd", "a\r\nbx\nc\rd"],
    ["a\r\nb\nc", "a\nnew\nb\nc", "a\r\nnew\r\nb\nc"],
    ["a\r\nb\rc\nd", "a\nc\nd", "a\r\nc\nd"],
    ["a\r\nb", "a\nb\nc", "a\r\nb\r\nc"],
    ["a\rb\nc", "a\n\nc", "a\r\n\nc"],
  ])("%j edited to %j is stored as %j", (stored, edited, expected) => {
    expect(keepLineEnds(stored, edited)).toBe(expected);
  });

  test("never change the text that the editor shows, nor a text that was not edited", async () => {
    const text = (...pieces) => fc.array(fc.constantFrom(...pieces)).map((list) => list.join(""));
    const shown = (stored) => stored.replaceAll("\r\n", "\n").replaceAll("\r", "\n");
    const property = fc.property(text("a", "\r", "\n", "\r\n"), text("a", "b", "\n"), (stored, edited) => {
      expect(shown(keepLineEnds(stored, edited))).toBe(edited);
      expect(keepLineEnds(stored, shown(stored))).toBe(stored);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  test("alone make no row of a diff differ", () => {
    expect(diffRows("a\r\nb\r\nc", "a\nb\nd").map((row) => row.changed)).toEqual([false, false, true]);
  });
});

describe("evidence", () => {
  test("passages hold the text whole, with each quote in place, overlapping or not", async () => {
    const text = fc
      .tuple(fc.constantFrom("word ", "line\r\n", "字", "😀", "a😀😀"), fc.integer({ min: 1, max: 9000 }))
      .map(([piece, times]) => piece.repeat(times));
    const property = fc.property(
      text,
      fc.array(fc.tuple(fc.nat(), fc.nat(4000)), { maxLength: 5 }),
      (text, places) => {
        const quotes = places.map(([at, length], i) => ({
          path: `f${i}`,
          start: at % text.length,
          end: (at % text.length) + length,
        }));
        const passages = passagesOf(text, quotes, []).map(({ spans }) => spans);
        const join = (spans) => spans.map((span) => span.text).join("");
        expect(join(passages.flat())).toBe(text);
        for (const spans of passages) expect(join(spans).isWellFormed()).toBe(true);
        for (const { path, start, end } of quotes) {
          expect(join(passages.flat().filter(({ paths }) => paths.includes(path)))).toBe(
            text.slice(start, end),
          );
        }
      },
    );
    await fc.assert(property, SEEDED);
  });

  test("a passage begins at each page and at the cut, also inside a quote", () => {
    const text = "one\ftwo three\f";
    const passages = passagesOf(text, [{ path: "a", start: 4, end: 13 }], [...pageStarts(text), 8]);
    expect(passages.map(({ start, spans }) => [start, spans[0].text, spans[0].paths])).toEqual([
      [0, "one\f", []],
      [4, "two ", ["a"]],
      [8, "three", ["a"]],
    ]);
  });

  test("fields follow the answer's order, and include a cited one that the answer lacks", () => {
    const object = JSON.parse('{"items": [{"price": null}], "tags": [], "__proto__": 1}');
    const fields = [
      { path: "fee", status: "no_citation", value: 3 },
      { path: "items[0].price", status: "value_mismatch", value: 9 },
    ];
    const listed = fieldsOf({ object, grounding: { fields, dropped: ["fee", "items[0].price"] } });
    expect(listed.map(({ path, value, dropped }) => [path, value, dropped])).toEqual([
      ["items[0].price", null, true],
      ["tags", [], false],
      ["__proto__", 1, false],
      ["fee", null, true],
    ]);
  });
});

describe("the request picture", () => {
  const tokens = [2000, 50, 8000, 20];

  test.each([
    ["nothing cached", [1], { inputTokens: 11_000 }, "full full full full"],
    ["a first write", [1], { cacheWrite5mTokens: 2300, inputTokens: 8900 }, "written written full full"],
    ["a read", [1, 2], { cacheReadTokens: 11_000, inputTokens: 22 }, "read read read full"],
    [
      "a read and a write, with estimates that are off",
      [1, 2],
      { cacheReadTokens: 2100, cacheWrite1hTokens: 8800 },
      "read read written full",
    ],
    [
      "a read that ends at no marker",
      [2],
      { cacheReadTokens: 2000, cacheWrite5mTokens: 8050 },
      "read written written full",
    ],
  ])("colours blocks for %s", (_, markers, counts, expected) => {
    expect(billingOf(tokens, markers, usage(counts)).join(" ")).toBe(expected);
  });

  test("shows trimmed variables and dropped documents, and claims no billing after a repair", () => {
    const sections = [
      { name: "document:a", status: "dropped", originalTokens: 700, tokens: 0 },
      { name: "variable:mail", status: "trimmed", originalTokens: 500, tokens: 200 },
    ];
    const preview = {
      blocks: [{ kind: "input", name: "template", tokens: 210 }],
      budget: { sections },
      cache: { markers: [{ block: 0 }] },
    };
    const result = {
      attempts: 2,
      usage: usage({ cacheReadTokens: 200 }),
    };
    expect(rowsOf(preview, result)).toMatchObject([
      { name: "template", tokens: 210, cut: 300, paint: "marked" },
      { name: "document:a", tokens: 0, cut: 700 },
    ]);
  });
});

test("money shows a fraction of a cent, a loss and an unknown price as what they are", () => {
  expect([0.000042, -0.25, 0, 1234.5, null].map(money)).toEqual([
    "$0.000042",
    "-$0.25",
    "$0.00",
    "$1,234.50",
    "–",
  ]);
});

test("a call's price shows at least four decimals and three digits", () => {
  expect([0.1327, 0.1344, 0.0000421, 2].map(price)).toEqual(["$0.1327", "$0.1344", "$0.0000421", "$2.0000"]);
});

test.each([
  ["2028-02-10", "month", "2028-02-01", "2028-02-29"],
  ["2027-12-31", "month", "2027-12-01", "2028-01-31"],
  ["2027-01-04", "7", "2026-12-29", "2027-01-11"],
])("the period up to %s of %s starts on %s, and the next ends on %s", (to, period, from, nextTo) => {
  expect(periodTo(to, period)).toEqual({ from, nextTo });
});
