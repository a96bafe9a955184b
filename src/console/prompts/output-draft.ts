import { objectFrom } from "../../core/lib/json-exact.ts";
import type { Cite, CiteOptions, Output, Rule } from "../../core/output/spec.ts";
import { json } from "../format.ts";
import { inputError, parseJsonField, parseNumber } from "../input.ts";

export interface CitedField {
  path: string;
  match: CiteOptions["match"];
  minLength: string;
}

/** An output as its form holds it. It has the fields of both types, so that switching between them loses nothing. */
export interface OutputDraft {
  type: Output["type"];
  citesDocuments: boolean;
  schema: string;
  rules: Required<Rule>[];
  cite: CitedField[];
  maxAttempts: string;
  groundingDrop: boolean;
}

export function outputDraftOf(output: Output | undefined): OutputDraft {
  const object = output?.type === "object" ? output : undefined;
  const cite = object?.cite ?? [];
  const cited = Array.isArray(cite)
    ? cite.map((path): [string, CiteOptions] => [path, {}])
    : Object.entries(cite);
  return {
    type: output?.type ?? "text",
    citesDocuments: output?.cite === true,
    schema: json(object?.schema),
    rules: (object?.rules ?? []).map(({ rule, message, path = "" }) => ({ rule, message, path })),
    cite: cited.map(([path, { match, minLength }]) => ({ path, match, minLength: String(minLength ?? "") })),
    maxAttempts: String(object?.maxAttempts ?? ""),
    groundingDrop: object?.groundingDrop ?? true,
  };
}

export function outputOf(draft: OutputDraft): Output | undefined {
  if (draft.type === "text") return draft.citesDocuments ? { type: "text", cite: true } : undefined;
  return {
    type: "object",
    schema: parseJsonField("Schema", draft.schema, "/output/schema") ?? {},
    rules: draft.rules.map(({ rule, message, path }) => ({ rule, message, path: path.trim() || undefined })),
    cite: citeOf(draft.cite),
    maxAttempts: parseNumber("Attempts", draft.maxAttempts, "/output/maxAttempts"),
    groundingDrop: draft.groundingDrop,
  };
}

function citeOf(fields: CitedField[]): Cite {
  const paths = fields.map(({ path }) => path.trim());
  const repeat = paths.findIndex((path, index) => path && paths.indexOf(path) < index);
  if (repeat >= 0)
    throw inputError(`"${paths[repeat]}" is cited twice. Remove one.`, `/output/cite/${repeat}`);
  // A blank path cannot be a key, and in a list it is reported at its place.
  if (paths.includes("") || fields.every(({ match, minLength }) => !match && !minLength.trim())) return paths;
  return objectFrom(
    fields.map(({ path, match, minLength }, index) => [
      path.trim(),
      { match, minLength: parseNumber("Shortest quote", minLength, `/output/cite/${index}`) },
    ]),
  );
}
