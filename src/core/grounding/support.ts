import type { JsonObject } from "../lib/json.ts";
import type { CiteOptions } from "../output/spec.ts";
import { conventionsOf } from "./conventions.ts";
import { isEnumMember } from "./enum-members.ts";
import { fold, withoutStops } from "./fold.ts";
import { withoutSeparators } from "./identifiers.ts";
import { type Reading, statedValues } from "./passage.ts";
import type { Field } from "./path.ts";
import { hasWords } from "./search.ts";
import { type Passage, valuesIn, wordsIn } from "./sources.ts";

export type Match = NonNullable<CiteOptions["match"]>;

const ISO_DATE = /^\d{4}-\d\d-\d\d(?=$|[Tt ]\d\d:)/;

/** Strings that are held in a standard form, which the document need not use. */
const STANDARD_FORMS: [form: RegExp, reading: Reading][] = [
  [/^[A-Z]{3}$/, "currency"],
  [/^-?(?!0\d)\d+(?:\.\d+)?$/, "money"],
  [/^\+?[A-Z\d ()-]{9,50}$/, "identifier"],
];

export function defaultMatch({ path, value }: Field, schema: JsonObject | undefined): Match {
  if (typeof value === "number") return "number";
  if (typeof value !== "string") return "quote";
  if (ISO_DATE.test(value)) return "date";
  return schema && isEnumMember(schema, path, value) ? "quote" : "text";
}

/** A test of whether a passage states the value. */
export function supportFor(value: unknown, match: Match): (passage: Passage) => boolean {
  if (match === "quote") return () => true;
  if (match !== "text") return states(value, match);
  const text = String(value);
  const needle = withoutStops(fold(text)).key;
  const forms = STANDARD_FORMS.filter(([form]) => form.test(text)).map(([, reading]) =>
    states(text, reading),
  );
  return (passage) => hasWords(wordsIn(passage), needle) || forms.some((isStated) => isStated(passage));
}

function states(value: unknown, reading: Reading): (passage: Passage) => boolean {
  const wanted =
    typeof value === "string" ? meaningsOf(value, reading) : [value].filter((one) => typeof one === "number");
  return (passage) => wanted.length > 0 && wanted.every((one) => valuesIn(passage, reading).has(one));
}

/** All that a string such as "1250.00", "1 March 2025" or "12 months" stands for. */
function meaningsOf(text: string, reading: Reading): (string | number)[] {
  if (reading === "currency") return [text];
  if (reading === "identifier") return [withoutSeparators(text)];
  const standard = (reading === "date" ? ISO_DATE : /^-?\d+(?:\.\d+)?$/).exec(text)?.[0];
  if (standard) return [reading === "date" ? standard : Number(standard)];
  return statedValues({ text, conventions: conventionsOf(text) }, { start: 0, end: text.length }, reading);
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
