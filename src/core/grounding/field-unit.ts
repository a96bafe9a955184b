export type PeriodUnit = "days" | "months" | "years";

// Not "revenue_last_12_months" or "visits_per_30_days", which count something else.
const NAME_IN_UNIT =
  /(?<!(?:\d|last|past|next|previous|per|over|twelve|six|three) ?)\b(days|months|years|cents|pence|minor)(?: units?)?$|^(?:(?:num|number of|n) )?(days|months|years)\b/;
const DESCRIBED_IN_UNIT =
  /\b(?:in|number of|how many|count of) (?:whole |calendar |business |working )?(days|months|years|cents|pence|minor)\b|\((days|months|years|cents|pence)\)/i;

/** The unit that a number's name, or else its description, says that it is counted in. */
export function unitOfField(name: string, description = ""): PeriodUnit | "minorUnits" | undefined {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])|[_-]/g, " ").toLowerCase();
  const found = NAME_IN_UNIT.exec(words) ?? DESCRIBED_IN_UNIT.exec(description);
  const unit = (found?.[1] ?? found?.[2])?.toLowerCase();
  if (unit === "days" || unit === "months" || unit === "years") return unit;
  return unit ? "minorUnits" : undefined;
}
