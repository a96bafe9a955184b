import type { MeasureComparison } from "./compare.ts";

const FORMATS = {
  // Significant digits, since two calls can differ by a millionth of a dollar.
  cost: { style: "currency", currency: "USD", maximumSignificantDigits: 3 },
  attempts: { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  share: { style: "percent", minimumFractionDigits: 1 },
} as const;

export function nameOfMeasure({ measure, scoreName }: MeasureComparison): string {
  return scoreName === null ? measure : `score ${scoreName}`;
}

/** A mean, or a difference of two, in the measure's own unit. */
export function formatFigure({ measure }: MeasureComparison, value: number | null): string {
  if (value === null) return "-";
  const format = FORMATS[measure === "cost" || measure === "attempts" ? measure : "share"];
  return value.toLocaleString("en-US", { ...format, signDisplay: "negative" });
}

/** As in `worse on score helpful, 65.0% against 80.0%`. */
export function describeLoss(loss: MeasureComparison): string {
  const [canary, main] = [loss.canary, loss.main].map(({ mean }) => formatFigure(loss, mean));
  return `worse on ${nameOfMeasure(loss)}, ${canary} against ${main}`;
}
