import * as fc from "fast-check";
import { expect, test } from "vitest";
import { verifyCitations } from "../../../src/core/grounding/verify.ts";

/** The platform writes the amounts, so their forms owe nothing to the reader. */
const STYLES = [
  ["en-US", (amount) => `$${amount}`],
  ["en-GB", (amount) => `£${amount}`],
  ["en-MY", (amount) => `RM${amount}`],
  ["en-IN", (amount) => `Rs. ${amount}`],
  ["de-DE", (amount) => `${amount} €`],
  ["de-CH", (amount) => `CHF ${amount}`],
  ["fr-FR", (amount) => `${amount} €`],
  ["sv-SE", (amount) => `${amount} SEK`],
  ["id-ID", (amount) => `Rp ${amount}`, 0],
].map(([locale, priced, places = 2]) => {
  const format = new Intl.NumberFormat(locale, { minimumFractionDigits: places });
  return { priced, valueOf: (units) => (places ? units / 100 : units), format };
});

const style = fc.record({
  base: fc.constantFrom(...STYLES),
  hasCurrency: fc.boolean(),
  isScanned: fc.boolean(),
});
const units = fc.oneof(fc.integer({ min: 100, max: 99_999 }), fc.integer({ min: 100_000, max: 99_999_999 }));
const name = fc.constantFrom("Toner black", "SHAMPOO 400ML", "Paper A4", "Chaise");

function write({ base, hasCurrency, isScanned }, count) {
  const digits = base.format.format(base.valueOf(count));
  // A scan turns the narrow spaces between thousands into ordinary ones.
  const amount = isScanned ? digits.replace(/\s/g, " ") : digits;
  return hasCurrency ? base.priced(amount) : amount;
}

/** Every number that a careless reader could make of a line: any stretch of its digit groups, scaled or signed. */
function misreadings(line) {
  const groups = line.match(/\d+/g);
  const joined = groups.flatMap((_, from) =>
    [1, 2, 3, 4, 5].map((count) => groups.slice(from, from + count).join("")),
  );
  const values = joined.flatMap((digits) =>
    ["", "e-2", "e-3", "e4", "e7"].map((scale) => Number(digits + scale)),
  );
  return [...new Set(values.flatMap((value) => [value, -value]))];
}

function proven(text, quote, values) {
  const { value } = verifyCitations({
    value: values,
    citations: values.map((_, index) => ({ field: `[${index}]`, quote })),
    documents: [{ id: "1", text }],
    cite: ["[]"],
  });
  return value.filter((one) => one !== null);
}

/** Checks that no wrong value passes, and returns the share of right ones that did. */
async function shareKept(cases, numRuns) {
  let [kept, total] = [0, 0];
  await fc.assert(
    fc.property(cases, ({ text, line, right }) => {
      const passed = proven(text, line, [...new Set([...right, ...misreadings(line)])]);
      const stated = line.includes("400ML") ? [...right, 400] : right;
      expect({ line, wrong: passed.filter((value) => !stated.includes(value)) }).toEqual({ line, wrong: [] });
      kept += right.filter((value) => passed.includes(value)).length;
      total += right.length;
    }),
    { seed: 16, numRuns },
  );
  return kept / total;
}

test("a table row proves its own cells and no other number", async () => {
  const rows = fc
    .record({
      style,
      name,
      quantity: fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 13, max: 400 })),
      price: units,
      gap: fc.constantFrom(" ", " ", "   ", " | ", "\t"),
      isPriceFirst: fc.boolean(),
      code: fc.constantFrom("", "", " A", " SR"),
    })
    .map(({ style, name, quantity, price, gap, isPriceFirst, code }) => {
      const cells = [String(quantity), write(style, price)];
      const line =
        [name, ...(isPriceFirst ? cells.toReversed() : cells), write(style, quantity * price)].join(gap) +
        code;
      const text = `Invoice\n${line}\nTotal: ${write(style, quantity * price + 1_234_500)}`;
      return { text, line, right: [quantity, ...[price, quantity * price].map(style.base.valueOf)] };
    });
  expect(await shareKept(rows, 400)).toBeGreaterThan(0.95);
});

test("a labelled amount proves itself and no part of itself, though signed, coded or damaged", async () => {
  const spoil = fc.constantFrom(
    [(amount) => amount, 1],
    [(amount) => `-${amount}`, -1],
    [(amount) => amount.replace(/\d(?=\D*$)/, "$&-"), -1],
    [(amount) => `(${amount})`, -1],
    [(amount) => amount.replace(/\d[.,](?=\d)/, "$& "), 1],
    [(amount) => amount.replace(/(?<=\d)[.,]\d/, " $&"), 1],
    // A digit that is lost leaves no right value.
    [(amount) => amount.replace(/\d/, "l"), 0],
    [(amount) => amount.replace(/(?<=\d\D?)\d/, "O"), 0],
    [(amount) => amount.replace(/(?<=\d\D?)\d/, "\ufffd"), 0],
  );
  const amounts = fc
    .record({ style, count: units, spoil, label: fc.constantFrom("TOTAL ", "Total:\n", "AMOUNT DUE: ") })
    .map(({ style, count, spoil: [spoilt, sign], label }) => {
      const line = label + spoilt(write(style, count));
      return {
        text: `Receipt\n${line}\nThank you`,
        line,
        right: sign ? [sign * style.base.valueOf(count)] : [],
      };
    });
  expect(await shareKept(amounts, 600)).toBeGreaterThan(0.95);
});
