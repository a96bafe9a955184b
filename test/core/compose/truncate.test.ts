import * as fc from "fast-check";
import { expect, it } from "vitest";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { truncateToTokens } from "../../../src/core/models/tokens/truncate.ts";

const SENTENCE = "The tenant pays the rent on the first day of each month.";
const sentences = (count) => Array(count).fill(SENTENCE).join(" ");
/** Truncates with just enough room for `kept + beyond`. */
const cutAfter = (kept, beyond, rest) =>
  truncateToTokens(kept + beyond + rest, estimateTokens(kept + beyond));

it("returns a text that fits as it is, and nothing when there is no room", () => {
  expect(truncateToTokens(`${SENTENCE}\n\n`, 1000)).toBe(`${SENTENCE}\n\n`);
  expect([0, -5].map((room) => truncateToTokens(SENTENCE, room))).toEqual(["", ""]);
});

it.each(["\n\n", "\r\n\r\n"])("prefers a paragraph's end (%j) to a later sentence's", (gap) => {
  expect(cutAfter(sentences(10), `${gap}${SENTENCE} The tenant`, sentences(5))).toBe(sentences(10));
});

it("does not go far back for a paragraph", () => {
  const kept = `${SENTENCE}\n\n${sentences(10)}`;
  expect(cutAfter(kept, " The tenant pays", sentences(5))).toBe(kept);
});

it("does not take a decimal point for a sentence's end", () => {
  expect(cutAfter(sentences(10), " It is 3.25 per cent of", sentences(5))).toBe(sentences(10));
});

it("stops at a Chinese full stop", () => {
  const kept = "租户每月支付租金。".repeat(20);
  expect(cutAfter(kept, "租户每月", kept)).toBe(kept);
});

it("leaves out a number rather than clip it", () => {
  const kept = "fee and ".repeat(30).trim();
  expect(cutAfter(kept, " 125,000", ",000,000,000 in all")).toBe(kept);
});

it("keeps most of what fits in a text of many chunks", () => {
  const tokens = estimateTokens(truncateToTokens(sentences(3000), 30_000));
  expect(tokens).toBeLessThanOrEqual(30_000);
  expect(tokens).toBeGreaterThan(29_950);
});

it("gives a prefix of whole characters within the limit, at every limit", async () => {
  const character = fc.constantFrom(
    "a",
    " ",
    "!",
    "。",
    "\r\n",
    "e\u0301",
    "。\u0301",
    "𠮷",
    "👩🏽‍💻",
    "👨‍👩‍👧",
    "🇫🇷",
    "1\ufe0f\u20e3",
    "कि",
    "\u1112\u1161\u11ab",
  );
  const model = fc.constantFrom("claude-sonnet-5-6", "claude-haiku-4-5");
  const property = fc.property(
    fc.array(character, { maxLength: 30, size: "max" }),
    model,
    (characters, id) => {
      const text = characters.join("");
      const prefixes = [...characters.map((_, count) => characters.slice(0, count).join("")), text];
      for (let limit = 0; limit <= estimateTokens(text, id); limit++) {
        const kept = truncateToTokens(text, limit, id);
        expect(prefixes).toContain(kept);
        expect(estimateTokens(kept, id)).toBeLessThanOrEqual(limit);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it.each([
  "USD 1.5 million",
  "USD 125 000 000",
  "USD 1.5\nmillion",
  "EUR 2,5 Mio",
  "one hundred and twenty-five thousand",
  "March 1, 2025",
  "一百五十万",
  "150万",
])("keeps all of the number in %j or none of it, at every limit", (amount) => {
  const gap = /万/.test(amount) ? "" : " ";
  const before = (gap ? "fee cap " : "租户支付").repeat(12);
  const text = `${before}${amount}${gap}${before}`;
  const first = before.length + amount.search(/\d|one|一/);
  for (let limit = 1; limit < estimateTokens(text); limit++) {
    const { length } = truncateToTokens(text, limit);
    expect(length <= first || length >= before.length + amount.length, text.slice(0, length)).toBe(true);
  }
});

it("keeps a table's last whole row, and most of a list of bare numbers", () => {
  const rows = "Widget 12 500\n".repeat(30).trim();
  expect(cutAfter(rows, "\nWidget 12", " 500\nWidget")).toBe(rows);
  expect(estimateTokens(truncateToTokens("12 34 ".repeat(1000), 1000))).toBeGreaterThan(990);
});
