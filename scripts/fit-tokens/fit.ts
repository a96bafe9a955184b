import {
  SPELLINGS_AT,
  TABLE_SIZE,
  UNITS_PER_TOKEN,
  usageOf,
  ZERO,
} from "../../src/core/models/tokens/scan.ts";
import { type Factor, factorsOf, familiarityFactor, widthOf } from "./factors.ts";
import { FLOORS } from "./floors.ts";
import type { Sample, Tokenizer } from "./samples.ts";
import { type Equation, solve, type Terms } from "./solve.ts";

type Term = [column: number, spread: number];

const FAMILIES = ["code", "prompt", "contract", "language"];
/** A block of characters seen fewer times than this is priced as unseen. */
const ENOUGH = 4;

/** For each table entry, the sources in one family of text that use it. */
function usersIn(samples: Sample[], family: string): Set<number>[] {
  const users = Array.from({ length: TABLE_SIZE }, () => new Set<number>());
  for (const { usage, kind, source } of samples) {
    if (kind.startsWith(family)) for (const entry of usage.keys()) users[entry].add(source);
  }
  return users;
}

/** Numbers the factors, and gives those of any entry. */
function designFor(samples: Sample[]): { size: number; termsOf(entry: number, without?: number): Term[] } {
  const columns = new Map<string, number>();
  const toTerm = ([name, spread]: Factor): Term => {
    const column = columns.get(name) ?? columns.size;
    columns.set(name, column);
    return [column, spread];
  };
  const own = Array.from({ length: TABLE_SIZE }, (_, entry) => factorsOf(entry).map(toTerm));
  const families = FAMILIES.map((family) => ({
    users: usersIn(samples, family),
    byCount: samples.map((_, count) => toTerm(familiarityFactor(family, count))),
  }));
  // A text must not vouch for its own spellings: new text will not have that advantage.
  const familiarity = (entry: number, without = -1): Term[] =>
    families.map(({ users, byCount }) => byCount[users[entry].size - Number(users[entry].has(without))]);
  return {
    size: columns.size,
    termsOf: (entry, without) =>
      entry < SPELLINGS_AT ? own[entry] : own[entry].concat(familiarity(entry, without)),
  };
}

export function fitTables(samples: Sample[]): Record<Tokenizer, Uint8Array> {
  const { size, termsOf } = designFor(samples);
  const rowOf = (usage: Map<number, number>, source?: number): Terms => {
    const sums = new Map<number, number>();
    for (const [entry, times] of usage) {
      for (const [column, spread] of termsOf(entry, source))
        sums.set(column, (sums.get(column) ?? 0) + times * spread);
    }
    return { columns: Int32Array.from(sums.keys()), amounts: Float64Array.from(sums.values()) };
  };
  const rows = samples.map((sample) => ({ sample, terms: rowOf(sample.usage, sample.source) }));
  const floors = FLOORS.map(([text, rate]): Equation => {
    return { ...rowOf(usageOf(text)), target: rate * text.length, deviation: 20, atLeast: true };
  });
  const seen = new Float64Array(TABLE_SIZE);
  for (const { usage } of samples) for (const [entry, times] of usage) seen[entry] += times;

  const fit = (tokenizer: Tokenizer): Uint8Array => {
    const counts = rows.map(({ sample, terms }): Equation => {
      const target = sample[tokenizer];
      return { ...terms, target, deviation: Math.sqrt(0.05 * target + (0.008 * target) ** 2) };
    });
    const weights = solve([...counts, ...floors], size);
    return Uint8Array.from(seen, (times, entry) => {
      const fitted = termsOf(entry).reduce((sum, [column, spread]) => sum + weights[column] * spread, 0);
      // A tokenizer that does not know a character spends a token on each of its bytes.
      const tokens = (times < ENOUGH ? widthOf(entry) : undefined) ?? fitted;
      return Math.max(0, Math.min(127, ZERO + Math.round(tokens * UNITS_PER_TOKEN)));
    });
  };
  return { old: fit("old"), new: fit("new") };
}
