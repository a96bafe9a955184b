import { expect, test } from "vitest";
import { flipOf } from "../../src/eval/compare/flip.ts";
import { withTrial } from "../../src/eval/compare/trials.ts";

const right = { path: "fee", expected: 5, actual: 5, right: true, rightBeforeGrounding: true };
const wrong = { ...right, actual: 7, right: false, rightBeforeGrounding: false, layer: "model" };
const trials = (...fields) => fields.reduce(withTrial, undefined);

test("a value that both runs wrote, and grounding dropped in one, says so", () => {
  const dropped = { ...right, right: false, layer: "grounding", reason: "no_citation" };
  expect(flipOf("a", trials(dropped), trials(right))).toMatchObject({
    wrong: 5,
    better: 5,
    why: "grounding dropped a right value (no citation)",
  });
});

test("over repeats, the worst answer of one run stands against the best of the other", () => {
  expect(flipOf("a", trials(wrong, right, wrong), trials(right, right, wrong))).toMatchObject({
    wrong: 7,
    better: 5,
    why: "the model was wrong; right in 1 of 3 runs, against 2 of 3",
  });
});

test("a list says which items it lacks, and blames grounding if both runs wrote the same", () => {
  const list = { ...wrong, expected: ["a", "b"], actual: ["a", "x"] };
  const kept = { ...list, items: { share: 0.5, shareBeforeGrounding: 0.5, missing: ["b"], extra: ["x"] } };
  const dropped = { ...list, items: { ...kept.items, share: 0, missing: ["a", "b"], extra: [null, "x"] } };
  expect(flipOf("a", trials(dropped), trials(kept))).toMatchObject({
    layer: "grounding",
    why: 'grounding dropped a right value; the list lacks ["a","b"]; it should not have ["x"]',
  });
});
