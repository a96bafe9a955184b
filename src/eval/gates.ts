import { badInput } from "./bad-input.ts";
import { dropOf } from "./compare/compare.ts";
import { percent } from "./format/values.ts";
import type { Comparison, Gate, StreamedReport } from "./report.ts";

/** The least accuracy of one field, or of each field that has no floor of its own. */
export interface Floor {
  field?: string;
  least: number;
}

/** A floor on a misspelt field would always pass. */
export function assertFloorsApply(floors: Floor[], fields: ReadonlySet<string>): void {
  const stray = floors.find(({ field }) => field !== undefined && !fields.has(field));
  if (stray)
    throw badInput(`The golden set does not score "${stray.field}". It scores ${[...fields].join(", ")}.`);
}

export function accuracyGates({ fields }: StreamedReport, floors: Floor[]): Gate[] {
  return floors.map(({ field, least }) => {
    const covered = fields.filter(({ path }) =>
      field === undefined ? !floors.some((floor) => floor.field === path) : path === field,
    );
    const below = covered.filter(({ accuracy }) => accuracy < least);
    const named = below.map(({ path, accuracy }) => `${path} (${percent(accuracy)})`).join(", ");
    return {
      name: field === undefined ? "min-field-accuracy" : `min-field-accuracy ${field}`,
      passed: below.length === 0,
      message: named
        ? `Below ${percent(least)}: ${named}.`
        : `${field ?? "Every field"} is at ${percent(least)} or more.`,
    };
  });
}

export function attemptsGate({ summary: { meanAttempts } }: StreamedReport, most: number): Gate {
  return {
    name: "max-mean-attempts",
    passed: meanAttempts !== null && meanAttempts <= most,
    message:
      meanAttempts === null
        ? "No call reached the model."
        : `The mean is ${meanAttempts.toFixed(2)}, and the limit is ${most}.`,
  };
}

/** Fails on the size of the drop and not on its p-value, or a small golden set could never fail. */
export function baselineGate(
  { fields, pairedCases, baseline: { dataset } }: Comparison,
  maxDrop: number,
): Gate {
  const fallen = fields.filter((field) => dropOf(field) > maxDrop);
  const named = fallen.map(
    ({ path, baseline, candidate }) => `${path} (${percent(baseline)} to ${percent(candidate)})`,
  );
  const by = maxDrop > 0 ? ` by more than ${(maxDrop * 100).toFixed(1)} points` : "";
  const over =
    pairedCases < dataset.cases
      ? ` in the ${pairedCases} of the baseline's ${dataset.cases} cases that pair`
      : "";
  return {
    name: "baseline",
    passed: fallen.length === 0,
    message: fallen.length > 0 ? `Fell${by}${over}: ${named.join(", ")}.` : `No field fell${by}${over}.`,
  };
}
