import { compareCanary } from "../../../src/core/canary/compare.ts";

/** Park and Miller's generator, with its first and least random values left out. */
function seeded(seed) {
  let state = seed * 7919 + 1;
  const next = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  for (let skipped = 0; skipped < 5; skipped++) next();
  return next;
}

const noSums = () => ({ runs: 0, units: 0, sum: 0, squares: 0 });

/** What the ledger's query adds up, kept current run by run. */
function observe(side, unit, value) {
  const before = unit.runs > 0 ? unit.sum / unit.runs : 0;
  side.units += unit.runs === 0 ? 1 : 0;
  side.runs++;
  unit.runs++;
  unit.sum += value;
  const after = unit.sum / unit.runs;
  side.sum += after - before;
  side.squares += after ** 2 - before ** 2;
}

/**
 * Whether a guard that looks after every tenth run rolls the canary back. With `users`, calls come from that many
 * people, a few of whom make most, and each repeats their own first outcome with the chance `habit`.
 */
function isRolledBack(seed, { runs, share = 0.5, users, habit = 0.5, scores = [0.8, 0.8], naive }) {
  const random = seeded(seed);
  const measures = [
    { measure: "errors", rates: [0.02, 0.02] },
    { measure: "grounding", rates: [0.95, 0.95] },
    { measure: "score", rates: scores },
  ].map((each) => ({ ...each, scoreName: null, main: noSums(), canary: noSums() }));
  const newUnits = () => measures.map(() => ({ runs: 0, sum: 0, first: undefined }));
  const people = new Map();
  for (let run = 1; run <= runs; run++) {
    const id = users ? Math.floor(users * random() ** 3) : run;
    const person = people.get(id) ?? { side: random() < share ? 1 : 0, units: newUnits() };
    if (users) people.set(id, person);
    for (const [index, { rates, main, canary }] of measures.entries()) {
      const unit = person.units[index];
      const value =
        unit.first !== undefined && random() < habit ? unit.first : Number(random() < rates[person.side]);
      unit.first ??= value;
      observe(person.side ? canary : main, naive ? { runs: 0, sum: 0 } : unit, value);
    }
    if (run % 10 === 0 && compareCanary(measures).verdict === "worse") return true;
  }
  return false;
}

export function shareRolledBack(trials, traffic) {
  const seeds = Array.from({ length: trials }, (_, index) => index + 1);
  return seeds.filter((seed) => isRolledBack(seed, traffic)).length / trials;
}
