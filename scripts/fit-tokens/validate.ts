import { markdownTable } from "markdown-table";
import { UNITS_PER_TOKEN, ZERO } from "../../src/core/models/tokens/scan.ts";
import { fitTables } from "./fit.ts";
import type { Sample, Tokenizer } from "./samples.ts";

const FOLDS = 5;
const SHORT = 100;

export interface Trial {
  sample: Sample;
  estimates: Record<Tokenizer, number>;
}

function estimate({ usage }: Sample, table: Uint8Array): number {
  const units = [...usage].reduce((sum, [entry, times]) => sum + (table[entry] - ZERO) * times, 0);
  return Math.ceil(units / UNITS_PER_TOKEN);
}

/** Estimates every sample with tables that were fitted without its source. */
export function crossValidate(samples: Sample[]): Trial[] {
  return Array.from({ length: FOLDS }).flatMap((_, fold) => {
    const isLeftOut = (sample: Sample): boolean => sample.source % FOLDS === fold;
    const tables = fitTables(samples.filter((sample) => !isLeftOut(sample)));
    return samples.filter(isLeftOut).map((sample) => ({
      sample,
      estimates: { old: estimate(sample, tables.old), new: estimate(sample, tables.new) },
    }));
  });
}

/** The median and the 95th percentile of the absolute error. */
function spread(ratios: number[]): string[] {
  const errors = ratios.map((ratio) => Math.abs(ratio - 1) * 100).sort((a, b) => a - b);
  return [0.5, 0.95].map((share) => `${errors[Math.ceil(share * errors.length) - 1].toFixed(1)}%`);
}

export function accuracyTable(trials: Trial[]): string {
  const kinds = [...new Set(trials.map(({ sample }) => sample.kind))].sort();
  const rows = (["new", "old"] as const).flatMap((tokenizer) =>
    kinds.map((kind) => {
      const own = trials.filter(({ sample }) => sample.kind === kind && sample[tokenizer] > SHORT);
      const ours = own.map(({ sample, estimates }) => estimates[tokenizer] / sample[tokenizer]);
      const quarter = own.map(({ sample }) => sample.text.length / 4 / sample[tokenizer]);
      return [tokenizer, kind, String(own.length), ...spread(ours), ...spread(quarter)];
    }),
  );
  const head = ["Tokenizer", "Text", "Rows", "Median", "p95", "Length ÷ 4, median", "Length ÷ 4, p95"];
  return markdownTable([head, ...rows]);
}
