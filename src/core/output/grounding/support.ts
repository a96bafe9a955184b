import type { CiteOptions } from "../spec.ts";
import { conventionsOf } from "./conventions.ts";
import { fold } from "./fold.ts";
import { type Reading, statedValues } from "./passage.ts";
import { hasWords } from "./search.ts";
import { type Passage, valuesIn } from "./sources.ts";

export type Match = NonNullable<CiteOptions["match"]>;

const ISO_DATE = /^\d{4}-\d\d-\d\d(?=$|[Tt ]\d\d:)/;

/** For a value that is not one of a schema's listed values. */
export function defaultMatch(value: unknown): Match {
  if (typeof value === "number") return "number";
  if (typeof value !== "string") return "quote";
  return ISO_DATE.test(value) ? "date" : "text";
}

/** A test of whether a passage states the value. */
export function supportFor(value: unknown, match: Match): (passage: Passage) => boolean {
  if (match === "quote") return () => true;
  if (typeof value === "object") return () => false;
  if (match === "text") {
    const needle = fold(String(value)).key;
    return ({ source, span }) => hasWords(source, needle, span);
  }
  const wanted = typeof value === "string" ? meaningOf(value, match) : value;
  return (passage) =>
    (typeof wanted === "string" || typeof wanted === "number") && valuesIn(passage, match).has(wanted);
}

/** What a string such as "1250.00", "1 March 2025" or "two weeks" stands for, if it is one thing. */
function meaningOf(text: string, reading: Reading): string | number | undefined {
  const standard =
    reading === "date" ? ISO_DATE.exec(text)?.[0] : /^-?\d+(?:\.\d+)?$/.test(text) && Number(text);
  if (standard || standard === 0) return standard;
  const source = { text, conventions: conventionsOf(text) };
  const meanings = new Set(statedValues(source, { start: 0, end: text.length }, reading));
  return meanings.size === 1 ? [...meanings][0] : undefined;
}

/** Names the `match` that would have passed, or else what the quote does say. */
export function mismatchHint(value: unknown, match: Match, passage: Passage): string {
  const others: Match[] = match === "date" ? [] : ["number", "minorUnits", "days", "date"];
  const better = others.find((other) => other !== match && supportFor(value, other)(passage));
  if (better)
    return `The quote states this value under match "${better}". Set that if the field is meant so.`;
  if (match === "text" || match === "quote") {
    return 'The value is not in the quote. For a summary or a label, set match "quote".';
  }
  const stated = [...valuesIn(passage, match)].slice(0, 5);
  if (stated.length > 0) return `Read as ${match}, the quote states ${stated.join(", ")}.`;
  return `The quote states no whole ${{ date: "date", number: "number", minorUnits: "amount", days: "period" }[match]}.`;
}
