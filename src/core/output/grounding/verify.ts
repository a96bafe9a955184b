import type { JsonObject } from "../../json.ts";
import type { Cite } from "../spec.ts";
import { fieldsAt, formatPath, parsePath } from "./path.ts";
import type { FieldGrounding, GroundingReport } from "./report.ts";

export interface Citation {
  field: string;
  quote: string;
}

export interface CitedAnswer<Value> {
  value: Value;
  citations: readonly Citation[];
  documents: readonly { id: string; text: string }[];
  cite: Cite;
  drop?: boolean;
  schema?: JsonObject;
}

export function verifyCitations<Value>(answer: CitedAnswer<Value>): {
  value: Value;
  report: GroundingReport;
} {
  const { citations, documents, cite, drop = true } = answer;
  const value = structuredClone(answer.value);
  const fields: FieldGrounding[] = [];
  const dropped: string[] = [];
  for (const cited of Array.isArray(cite) ? cite : Object.keys(cite)) {
    for (const field of fieldsAt(answer.value, parsePath(cited))) {
      const path = formatPath(field.path);
      const quote =
        citations.find((citation) => formatPath(parsePath(citation.field)) === path)?.quote ?? null;
      const document = quote ? documents.find(({ text }) => text.includes(quote)) : undefined;
      const start = document && quote ? document.text.indexOf(quote) : null;
      const end = start !== null && quote ? start + quote.length : null;
      const status =
        field.value == null ? "empty" : !quote ? "no_citation" : document ? "grounded" : "citation_not_found";
      fields.push({
        path,
        status,
        value: field.value ?? null,
        quote,
        documentId: document?.id ?? null,
        start,
        end,
        sentence: quote,
      });
      if (!drop || status === "empty" || status === "grounded") continue;
      dropped.push(path);
      Reflect.set(Object(fieldsAt(value, field.path.slice(0, -1))[0]?.value), field.path.at(-1) ?? "", null);
    }
  }
  const filled = fields.filter(({ status }) => status !== "empty");
  const ratio = filled.length
    ? filled.filter(({ status }) => status === "grounded").length / filled.length
    : 1;
  return {
    value,
    report: { ratio, dropped, lines: fields.map(({ path, status }) => `${path}: ${status}`), fields },
  };
}
