import { count, shown } from "../format/values.ts";
import { type FieldResult, type Flip, LAYERS } from "../report.ts";
import type { Trials } from "./trials.ts";

/** Two runs can write the same value and score differently, as when grounding drops it in one. So a flip says why. */
export function flipOf(id: string, worse: Trials, better: Trials): Flip {
  const { worst } = worse;
  const { items } = worst;
  const lostRightItems = items !== undefined && items.share < items.shareBeforeGrounding;
  const wroteAsWell = lostRightItems && items.shareBeforeGrounding >= (better.best.items?.share ?? 1);
  const layer = wroteAsWell ? "grounding" : (worst.layer ?? "model");
  const reason = worst.reason && (layer === "grounding" ? worst.reason.replaceAll("_", " ") : worst.reason);
  const repeats = `right in ${worse.right} of ${count(worse.total, "run")}, against ${better.right} of ${better.total}`;
  return {
    id,
    path: worst.path,
    expected: better.best.expected,
    wrong: worst.actual,
    layer,
    better: better.best.actual,
    why: [
      reason ? `${LAYERS[layer]} (${reason})` : LAYERS[layer],
      ...itemFaults(worst),
      ...(worse.total > 1 || better.total > 1 ? [repeats] : []),
    ].join("; "),
  };
}

function itemFaults({ items }: FieldResult): string[] {
  // Grounding leaves null in the place of an item that it dropped.
  const extra = items?.extra.filter((item) => item !== null) ?? [];
  return [
    ...(items?.missing.length ? [`the list lacks ${shown(items.missing)}`] : []),
    ...(extra.length > 0 ? [`it should not have ${shown(extra)}`] : []),
  ];
}
