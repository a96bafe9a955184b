import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sameValue } from "../../src/eval/score/equality.ts";
import { percentile, signTest, wilsonInterval } from "../../src/eval/statistics.ts";

test.each([
  [81, 263],
  [1, 29],
  [39, 40],
])("each end of the interval of %i in %i is 1.96 of its own standard errors away", (right, n) => {
  const distances = wilsonInterval(right / n, n).map(
    (end) => (end - right / n) / Math.sqrt((end * (1 - end)) / n),
  );
  expect(distances[0]).toBeCloseTo(-1.96, 3);
  expect(distances[1]).toBeCloseTo(1.96, 3);
});

test("no case right, or all, still leaves doubt", () => {
  expect(wilsonInterval(0, 20)).toEqual([0, expect.closeTo(3.8415 / 23.8415, 4)]);
  expect(wilsonInterval(1, 20)).toEqual([expect.closeTo(20 / 23.8415, 4), 1]);
});

test.each([
  [0, 0],
  [0, 5],
  [9, 1],
  [7, 7],
  [1450, 1550],
])("the sign test of %i against %i equals the sum in whole numbers", (better, worse) => {
  const n = BigInt(better + worse);
  let [tail, ways] = [0n, 1n];
  for (let k = 0n; k <= Math.min(better, worse); ways = (ways * (n - k)) / ++k) tail += ways;
  expect(signTest(better, worse)).toBeCloseTo(Math.min(1, Number((2n * tail * 10n ** 12n) >> n) / 1e12), 9);
});

test("percentiles sort numbers, not their digits", () => {
  expect([0.5, 0.95].map((share) => percentile([100, 9, 20, 3], share))).toEqual([9, 100]);
});

test.each([
  ["New  York ", "new york", true],
  ["Caf\u00e9’s", "Cafe\u0301's", true],
  ["10²", "102", false],
  [30, "30", false],
  [null, undefined, true],
  [null, "", false],
  [false, null, false],
  [["a", "a", "b"], ["a", "b", "b"], false],
  [
    [{ a: 1 }, { a: 1, b: 2 }],
    [
      { a: 1, b: 2 },
      { a: 1, b: 3 },
    ],
    true,
  ],
  [{ constructor: null }, {}, true],
])("the label %j against the answer %j is %s", (label, answer, same) => {
  expect(sameValue(label, answer)).toBe(same);
});

test("a list matches itself in any order, and not with an item more", async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 8 }), (list) => {
      expect(sameValue(list, list.toReversed())).toBe(true);
      expect(sameValue(list, [...list, null])).toBe(false);
    }),
    { seed: 5, numRuns: 200 },
  );
});
