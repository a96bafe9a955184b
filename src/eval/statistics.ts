const Z_95 = 1.959963984540054;

/** The 95% Wilson score interval of a rate that was seen in `n` independent cases. */
export function wilsonInterval(rate: number, n: number): [low: number, high: number] {
  if (n === 0) return [0, 1];
  const spread = Z_95 ** 2 / n;
  const centre = (rate + spread / 2) / (1 + spread);
  const half = Math.sqrt(spread * rate * (1 - rate) + spread ** 2 / 4) / (1 + spread);
  return [rate === 0 ? 0 : centre - half, rate === 1 ? 1 : centre + half];
}

/** The chance that a fair coin splits the cases that changed at least this unevenly. */
export function signTest(better: number, worse: number): number {
  const n = better + worse;
  // In logarithms, because 2^-n is zero as a float from 1,075 cases on.
  let logTerm = -n * Math.LN2;
  let tail = 0;
  for (let k = 0; k <= Math.min(better, worse); k++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((n - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}

/** By nearest rank; 0 of no values. */
export function percentile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? 0;
}

export function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}
