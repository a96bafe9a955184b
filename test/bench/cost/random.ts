import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

export interface Random {
  /** Uniform in [0, 1). */
  next: () => number;
  between: (low: number, high: number) => number;
  /** The wait for a random arrival with this mean. */
  wait: (mean: number) => number;
}

export function seededRandom(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  const next = (): number => uniformFloat64(generator);
  return {
    next,
    between: (low, high) => low + Math.floor(next() * (high - low + 1)),
    wait: (mean) => -mean * Math.log(1 - next()),
  };
}
