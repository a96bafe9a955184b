import { ambiguousDatesIn, undecidedIn } from "./passage.ts";
import { type Passage, valuesIn } from "./sources.ts";
import { type Check, type Match, supportFor } from "./support.ts";

const OTHER_MATCHES: Match[] = ["number", "minorUnits", "days", "months", "years", "date"];
const WHOLE_THING = { date: "date", number: "number", minorUnits: "amount" } as Record<string, string>;
const MAX_LISTED = 5;

/** Names the readings that nothing decided between, the `match` that would have passed, or what the quote says. */
export function mismatchHint(value: unknown, check: Check, passage: Passage): string {
  const match = check.replace("OrNumber", "");
  const undecided = check === "date" ? [] : undecidedIn(passage.source, passage.span);
  const meant = undecided.find(({ readings }) => readings.flat().includes(Number(value)));
  if (meant) return readingsHint(meant);

  const better = OTHER_MATCHES.find(
    (other) => other !== match && check !== "date" && supportFor(value, other).isIn(passage),
  );
  if (check === "text" || check === "quote") {
    return better
      ? betterHint(better)
      : 'The value is not in the quote. For a summary or a label, set match "quote".';
  }
  const stated = [...valuesIn(passage, check)].slice(0, MAX_LISTED);
  const states = `Read as ${match}, the quote states ${stated.join(", ")}.`;
  // The 1 of "one year" is a number, but advice to match it so would let a wrong count of months pass.
  const isPeriod = !(match in WHOLE_THING);
  if (isPeriod && stated.length > 0) return states;
  if (better) return betterHint(better);
  if (undecided[0]) return readingsHint(undecided[0]);
  return stated.length > 0 ? states : `The quote states no whole ${WHOLE_THING[match] ?? "period"}.`;
}

/** A warning on a date that the quote states only in a form whose order nothing settles. */
export function groundedHint(value: unknown, check: Check, { source, span }: Passage): string | undefined {
  if (check !== "date") return undefined;
  const day = String(value).slice(0, "YYYY-MM-DD".length);
  const date = ambiguousDatesIn(source, span).find(({ readings }) => readings.flat().includes(day));
  return date && readingsHint(date);
}

function betterHint(match: Match): string {
  return `The quote states this value under match "${match}". Set that if the field is meant so.`;
}

function readingsHint({ written, readings }: { written: string; readings: (string | number)[][] }): string {
  const listed =
    readings.length > MAX_LISTED ? [...readings.slice(0, MAX_LISTED - 1), ...readings.slice(-1)] : readings;
  const ways = listed.map((reading) => reading.join(" and ")).join(", or as ");
  return `${JSON.stringify(written)} can be read as ${ways}. Nothing in the document decides.`;
}
