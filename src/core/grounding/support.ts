import type { JsonObject } from "../lib/json.ts";
import type { CiteOptions } from "../output/spec.ts";
import { conventionsOf } from "./conventions.ts";
import { ambiguousDates } from "./dates.ts";
import { descriptionAt, isEnumMember } from "./field-schema.ts";
import { type PeriodUnit, unitOfField } from "./field-unit.ts";
import { fold, withoutStops } from "./fold.ts";
import { withoutSeparators } from "./identifiers.ts";
import { render } from "./markup.ts";
import { type Reading, statedValues } from "./passage.ts";
import type { Field } from "./path.ts";
import { hasWords } from "./search.ts";
import { type Passage, valuesIn, wordsIn } from "./sources.ts";

export type Match = NonNullable<CiteOptions["match"]>;

/** A match, or the default for a number that is named for a unit of time. */
export type Check = Match | `${PeriodUnit}OrNumber`;

/** What a passage must hold to state a value: its words, or all the values of any one reading. */
export interface Support {
  words?: string;
  stated: { reading: Reading; values: (string | number)[] }[];
  isIn(passage: Passage): boolean;
}

const ISO_DATE = /^\d{4}-\d\d-\d\d(?=$|[Tt ]\d\d:)/;
/** A string that is surely a quantity, unlike the "12345" of an order or the "1.250" of a section. */
const QUANTITY = /^-?(?:(?!0\d)\d{1,3}|[\d,]+\.\d\d?|[\d.]+,\d\d)$/;

/** Strings that are held in a standard form, which the document need not use. */
const STANDARD_FORMS: [form: RegExp, reading: Reading][] = [
  [/^[A-Z]{3}$/, "currency"],
  [/^-?(?!0\d)\d+(?:\.\d+)?$/, "money"],
  [/^-\d+\.\d+$/, "number"],
  [/^\+?[A-Z\d ()-]{9,50}$/, "identifier"],
];

export function defaultCheck({ path, value }: Field, schema: JsonObject | undefined): Check {
  if (typeof value === "number") {
    const name = path.findLast((step) => typeof step === "string") ?? "";
    const unit = unitOfField(name, schema && descriptionAt(schema, path));
    return unit && unit !== "minorUnits" ? `${unit}OrNumber` : "number";
  }
  if (typeof value !== "string") return "quote";
  if (ISO_DATE.test(value)) return "date";
  return schema && isEnumMember(schema, path, value) ? "quote" : "text";
}

export function supportFor(value: unknown, check: Check): Support {
  if (check === "quote") return { stated: [], isIn: () => true };
  // A value such as "03/04/2025" names no one day, so it must be the document's own words.
  const isAsWritten =
    check === "date" && ambiguousDates(String(value), conventionsOf(String(value))).length > 0;
  if (check !== "text" && !isAsWritten) {
    const wanted = statement(value, check);
    return { stated: [wanted], isIn: (passage) => states(passage, wanted) };
  }
  const { text } = render(String(value));
  const words = withoutStops(fold(text)).key;
  const stated = STANDARD_FORMS.filter(([form]) => form.test(text)).map(([, reading]) =>
    statement(text, reading),
  );
  // "234.56" is a whole word in "$1, 234.56", and is still only a part of the number.
  const quantity = QUANTITY.test(text) ? statement(text, "number") : undefined;
  // Folding drops most dashes, and "HCV-" is not "HCV".
  const isMinus = /[\p{L}\d][-−–]$/u.test(text);
  const hasText = (passage: Passage): boolean =>
    hasWords(wordsIn(passage), words, isMinus) && (!quantity || states(passage, quantity));
  return { words, stated, isIn: (passage) => hasText(passage) || stated.some((one) => states(passage, one)) };
}

type Statement = Support["stated"][number];

function statement(value: unknown, reading: Reading): Statement {
  if (typeof value === "string") return { reading, values: meaningsOf(value, reading) };
  return { reading, values: typeof value === "number" ? [value] : [] };
}

function states(passage: Passage, { reading, values }: Statement): boolean {
  return values.length > 0 && values.every((value) => valuesIn(passage, reading).has(value));
}

/** All that a string such as "1250.00", "1 March 2025" or "12 months" stands for. */
function meaningsOf(text: string, reading: Reading): (string | number)[] {
  if (reading === "currency") return [text];
  if (reading === "identifier") return [withoutSeparators(text)];
  const standard = (reading === "date" ? ISO_DATE : /^-?\d+(?:\.\d+)?$/).exec(text)?.[0];
  if (standard) return [reading === "date" ? standard : Number(standard)];
  return statedValues({ text, conventions: conventionsOf(text) }, { start: 0, end: text.length }, reading);
}
