import { seededRandom } from "../bench/cost/random.ts";

/** `FUZZ_SEED=7 FUZZ_SCALE=100 npm test -- test/fuzz` tries other inputs, and a hundred times as many. */
export const SEED = Number(process.env.FUZZ_SEED ?? 1);
export const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

export function dice(seed) {
  const { next, between } = seededRandom(seed);
  // The generator's first numbers are nearly the same for every seed, and would always make the same first choices.
  for (let skipped = 0; skipped < 16; skipped++) next();
  const pick = (choices) => choices[between(0, choices.length - 1)];
  return {
    between,
    pick,
    chance: (share) => next() < share,
    times: (low, high, make) => Array.from({ length: between(low, high) }, (_, index) => make(index)),
    /** Calls one of the functions. */
    oneOf: (...makers) => pick(makers)(),
  };
}
