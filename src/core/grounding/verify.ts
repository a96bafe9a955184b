import { invalidField } from "../errors.ts";
import { isObject, type JsonObject } from "../lib/json.ts";
import { copyJson, LargeInteger } from "../lib/json-exact.ts";
import { Cite, type CiteOptions } from "../output/spec.ts";
import { claimChecker, type Verdict, verdict } from "./check-claims.ts";
import { indexCitations } from "./citations.ts";
import { EACH, type Field, fieldsAt, formatPath, type PathSegment, parsePath } from "./path.ts";
import type { FieldGrounding, GroundingReport } from "./report.ts";
import { type SourceDocument, Sources } from "./sources.ts";
import { type Check, defaultCheck } from "./support.ts";

export interface Citation {
  field: string;
  quote: string;
}

export interface CitedAnswer<Value> {
  value: Value;
  citations: readonly Citation[];
  /** As the model saw them, so without any part that was trimmed. */
  documents: readonly SourceDocument[];
  cite: Cite;
  /** `false` reports a failed field and leaves its value. */
  drop?: boolean;
  /** Tells an enum's label, which needs only a true quote, from free text, which must be in the quote. */
  schema?: JsonObject;
}

export interface Verified<Value> {
  value: Value;
  report: GroundingReport;
}

interface CitedField extends Field {
  options: CiteOptions;
  /** Its place among the filled fields that the same cited path names. */
  position: number;
}

const BAD_CITE =
  "Give a list of paths, or a map of path to { match, minLength }, where match is date, number, minorUnits, days, months, years, text or quote.";

/** Checks that each cited field has a quote that is in a document and states its value. Nulls those that do not. */
export function verifyCitations<Value>(answer: CitedAnswer<Value>): Verified<Value> {
  const { value, drop = true } = answer;
  if (!Cite.safeParse(answer.cite).success) throw invalidField("/cite", BAD_CITE);
  const cited = citedFields(answer);
  const checkField = fieldChecker(answer, cited);
  const fields: FieldGrounding[] = [];
  const failed: PathSegment[][] = [];
  for (const [path, field] of cited) {
    const result = isEmpty(field.value) ? verdict("empty") : checkField(field);
    fields.push({ path, value: field.value ?? null, ...result });
    if (result.status !== "grounded" && result.status !== "empty") failed.push(field.path);
  }

  const filled = fields.filter(({ status }) => status !== "empty").length;
  const dropped = drop ? failed : [];
  return {
    value: withNulls(value, dropped),
    report: {
      ratio: filled === 0 ? null : (filled - failed.length) / filled,
      dropped: dropped.map(formatPath),
      lines: fields.map(lineFor),
      fields,
    },
  };
}

function citedFields({ value, cite }: CitedAnswer<unknown>): Map<string, CitedField> {
  const cited: [string, CiteOptions][] = Array.isArray(cite)
    ? cite.map((path) => [path, {}])
    : Object.entries(cite);
  const fields = new Map<string, CitedField>();
  for (const [path, options] of cited) {
    let position = 0;
    for (const field of fieldsAt(value, pathIn(value, path))) {
      fields.set(formatPath(field.path), { ...field, options, position });
      if (!isEmpty(field.value)) position++;
    }
  }
  return fields;
}

function fieldChecker(
  answer: CitedAnswer<unknown>,
  cited: Map<string, CitedField>,
): (field: CitedField) => Verdict {
  const checkClaim = claimChecker(new Sources(answer.documents));
  const citations = indexCitations(
    answer.citations.map(({ field, quote }) => ({ path: pathIn(answer.value, field), quote })),
  );

  function quotesFor({ path, position }: CitedField, check: Check): string[][] {
    // Quotes without an index are paired with items in order. Only a checked value may use another's.
    const shared = citations.shared(path);
    return [citations.own(path), shared.slice(position, position + 1), check === "quote" ? [] : shared];
  }

  function checkPart(part: Field, whole: CitedField): Verdict {
    const { path, value } = part;
    const options = cited.get(formatPath(path))?.options ?? optionsWithin(whole, part);
    const check = options.match ?? defaultCheck(part, answer.schema);
    // The part's own quotes and its parent's come first, so that a long list is not searched for each item.
    const nearest = [path, path.slice(0, -1)].filter(({ length }) => length > whole.path.length);
    const quotes = [...nearest.map(citations.own), ...quotesFor(whole, check)];
    return checkClaim({ value, check, minLength: options.minLength, quotes });
  }

  // An object or a list gets the verdict of its worst part.
  return (field) => {
    let first: Verdict | undefined;
    for (const part of field.options.match === "quote" ? [field] : partsOf(field)) {
      const result = checkPart(part, field);
      first ??= result;
      if (result.status === "grounded") continue;
      if (part === field || result.status !== "value_mismatch") return result;
      return { ...result, hint: `At ${formatPath(part.path)}: ${result.hint}` };
    }
    return first ?? verdict("empty");
  };
}

/** The plain values that a field holds, at any depth. */
function partsOf(field: Field): Field[] {
  if (isEmpty(field.value)) return [];
  if (field.value instanceof LargeInteger) return [{ ...field, value: field.value.digits }];
  return typeof field.value === "object"
    ? fieldsAt(field.value, [EACH], field.path).flatMap(partsOf)
    : [field];
}

/** An object's `match` is for its numbers: minor units say nothing about the currency beside them. */
function optionsWithin({ path, options }: CitedField, part: Field): CiteOptions {
  const isProperty = part.path.slice(path.length).some((step) => typeof step === "string");
  const isForNumbers = options.match !== "date" && options.match !== "text";
  const applies = !isProperty || (isForNumbers && typeof part.value === "number");
  return applies ? options : { minLength: options.minLength };
}

/** A property whose name only looks like a path, such as "Invoice No.", is that property. */
function pathIn(value: unknown, text: string): PathSegment[] {
  return isObject(value) && Object.hasOwn(value, text) ? [text] : parsePath(text);
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined || (Array.isArray(value) && value.length === 0);
}

function withNulls<Value>(value: Value, paths: PathSegment[][]): Value {
  if (paths.length === 0) return value;
  const root = { value: copyJson(value) };
  for (const path of paths) {
    const steps = ["value", ...path];
    const parent = fieldsAt(root, steps.slice(0, -1))[0]?.value;
    if (typeof parent === "object" && parent !== null) Reflect.set(parent, String(steps.at(-1)), null);
  }
  return root.value;
}

function lineFor({ path, status, quote, page, hint }: FieldGrounding): string {
  if (quote === null) return `${path}: ${status}`;
  const words = quote.trim().replace(/\s+/g, " ");
  const shown = words.length > 120 ? `${words.slice(0, 119).toWellFormed()}…` : words;
  return `${path}: ${status} -> ${JSON.stringify(shown)}${page ? ` (page ${page})` : ""}${hint ? ` ${hint}` : ""}`;
}
