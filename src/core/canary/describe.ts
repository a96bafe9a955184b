import type { MeasureComparison } from "./compare.ts";

export function nameOfMeasure({ measure, scoreName }: MeasureComparison): string {
  return scoreName === null ? measure : `score ${scoreName}`;
}

/** A mean, or a difference of two, in the measure's own unit. */
export function formatFigure({ measure }: MeasureComparison, value: number | null): string {
  if (value === null) return "-";
  if (measure === "cost") return `${value < 0 ? "-" : ""}$${Math.abs(value).toFixed(5)}`;
  return measure === "attempts" ? value.toFixed(2) : `${(100 * value).toFixed(1)}%`;
}

/** As in `worse on score helpful, 65.0% against 80.0%`. */
export function describeLoss(loss: MeasureComparison): string {
  const [canary, main] = [loss.canary, loss.main].map(({ mean }) => formatFigure(loss, mean));
  return `worse on ${nameOfMeasure(loss)}, ${canary} against ${main}`;
}
