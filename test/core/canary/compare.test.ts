import { describe, expect, test } from "vitest";
import { compareCanary } from "../../../src/core/canary/compare.ts";
import { formatFigure } from "../../../src/core/canary/describe.ts";
import { shareRolledBack } from "./traffic.ts";

const TRIALS = Number(process.env.CANARY_TRIALS ?? 100);

function measured(traffic, trials = TRIALS) {
  const share = shareRolledBack(trials, traffic);
  if (process.env.CANARY_TRIALS) console.log(JSON.stringify(traffic), share);
  return share;
}

describe("in seeded traffic", { timeout: 600_000 }, () => {
  test.each([
    ["independent calls", {}],
    ["independent calls, a tenth to the canary", { share: 0.1 }],
    ["1,000 users with habits", { users: 1000 }],
    ["300 users who never vary, a tenth to the canary", { users: 300, habit: 1, share: 0.1 }],
  ])("equal versions are rolled back at most one time in 20, over 10,000 runs of %s", (_, traffic) => {
    expect(measured({ runs: 10_000, ...traffic })).toBeLessThanOrEqual(0.05);
  });

  test("counting each of a user's calls as independent would roll back far more", () => {
    expect(measured({ runs: 10_000, users: 1000, naive: true })).toBeGreaterThan(0.2);
  });

  test("a fall from 80% to 65% is caught nine times in ten, within 500 runs a side", () => {
    expect(measured({ runs: 1000, scores: [0.8, 0.65] }, 5 * TRIALS)).toBeGreaterThanOrEqual(0.9);
  });

  test("the same fall among 1,000 users with habits takes more runs", () => {
    expect(measured({ runs: 1000, users: 1000, scores: [0.8, 0.65] })).toBeGreaterThanOrEqual(0.6);
    expect(measured({ runs: 10_000, users: 1000, scores: [0.8, 0.65] })).toBeGreaterThanOrEqual(0.9);
  });
});

const constant = (units, value) => ({ runs: units, units, sum: units * value, squares: units * value ** 2 });
const compare = (measure, main, canary) => compareCanary([{ measure, scoreName: null, main, canary }]);

test.each([
  ["errors", 0, 1, "worse", "worse"],
  ["errors", 1, 0, "better", "better"],
  ["grounding", 1, 0, "worse", "worse"],
  ["score", 0, 1, "better", "better"],
  ["attempts", 1, 2, "worse", "unknown"],
  ["cost", 0.2, 0.1, "better", "unknown"],
  ["cost", 0.1 + 0.2, 0.3, "unknown", "unknown"],
])("%s going from %d to %d is %s, and the whole is %s", (measure, main, canary, verdict, whole) => {
  expect(compare(measure, constant(20, main), constant(20, canary))).toMatchObject({
    verdict: whole,
    measures: [{ verdict }],
  });
});

test("nothing is known of a side with under 20 units", () => {
  const [errors] = compare("errors", constant(500, 0), constant(19, 1)).measures;
  expect(errors).toMatchObject({ verdict: "unknown", interval: null, canary: { mean: 1 } });
});

test("an interval between two shares stays within 100%", () => {
  expect(compare("score", constant(20, 1), constant(20, 0)).measures[0].interval.low).toBe(-1);
  expect(compare("errors", constant(20, 0), constant(20, 1)).measures[0].interval.high).toBe(1);
});

test.each([
  ["cost", 0.000002, "$0.000002"],
  ["cost", -0.012345, "-$0.0123"],
  ["attempts", -1e-9, "0.00"],
  ["errors", 0.125, "12.5%"],
])("%s of %d is shown as %s", (measure, value, shown) => {
  expect(formatFigure({ measure }, value)).toBe(shown);
});
