/** A sparse row: the sum of `amounts[i] × weights[columns[i]]`. */
export interface Terms {
  columns: Int32Array;
  amounts: Float64Array;
}

/** Says that the terms should add up to `target`, give or take `deviation`. */
export interface Equation extends Terms {
  target: number;
  deviation: number;
  /** The target is only a lower bound. */
  atLeast?: boolean;
}

const ROUNDS = 4;
const STEPS = 100;
/** Beyond this many deviations, an equation pulls no harder: one odd text must not bend the table. */
const OUTLIER = 2;

function sumOf({ columns, amounts }: Terms, weights: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < columns.length; i++) sum += amounts[i] * weights[columns[i]];
  return sum;
}

function addTo(vector: Float64Array, { columns, amounts }: Terms, times: number): void {
  for (let i = 0; i < columns.length; i++) vector[columns[i]] += times * amounts[i];
}

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** Weighted ridge regression by conjugate gradients, improving `weights` in place. */
function descend(rows: [Equation, importance: number][], weights: Float64Array): void {
  const residual = weights.map((weight) => -weight);
  for (const [row, importance] of rows) addTo(residual, row, importance * (row.target - sumOf(row, weights)));
  const direction = residual.slice();
  let error = dot(residual, residual);
  for (let step = 0; step < STEPS; step++) {
    const curvature = direction.slice();
    for (const [row, importance] of rows) addTo(curvature, row, importance * sumOf(row, direction));
    const distance = error / dot(direction, curvature);
    for (let i = 0; i < weights.length; i++) {
      weights[i] += distance * direction[i];
      residual[i] -= distance * curvature[i];
    }
    const before = error;
    error = dot(residual, residual);
    for (let i = 0; i < weights.length; i++) direction[i] = residual[i] + (error / before) * direction[i];
  }
}

/**
 * Ridge regression with lower bounds, where every weight has a standard normal prior. The system is
 * sparse and thousands wide, and the bounds rule out a closed form, so it is reweighted in rounds.
 */
export function solve(equations: Equation[], size: number): Float64Array {
  const weights = new Float64Array(size);
  const binding = new Set<Equation>();
  for (let round = 0; round < ROUNDS; round++) {
    const rows = equations.flatMap((row): [Equation, number][] => {
      const shortfall = (row.target - sumOf(row, weights)) / row.deviation;
      if (row.atLeast) {
        if (round > 0 && shortfall > 0) binding.add(row);
        return binding.has(row) ? [[row, row.deviation ** -2]] : [];
      }
      return [[row, (round ? Math.min(1, OUTLIER / Math.abs(shortfall)) : 1) * row.deviation ** -2]];
    });
    descend(rows, weights);
  }
  return weights;
}
