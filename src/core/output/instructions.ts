import type { Cited } from "./cite.ts";
import type { Envelope } from "./envelope.ts";
import type { Schema } from "./schema/node.ts";
import type { Rule } from "./spec.ts";

/** The system text that says what the provider's format cannot. Empty when the format says it all. */
export function instructionsFor(
  envelope: Envelope,
  definitions: Record<string, Schema>,
  rules: Rule[],
  cited: Cited[],
): string {
  const sections = [
    "obstacle" in envelope.form && schemaText(envelope.schema, definitions),
    rules.length > 0 && rulesText(rules),
    cited.length > 0 && citationsText(cited, envelope.wrapped),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function schemaText(schema: Schema, definitions: Record<string, Schema>): string {
  const $defs = Object.keys(definitions).length > 0 ? definitions : undefined;
  return [
    "Answer with one JSON value and nothing else: no prose and no code fence. It must match this JSON Schema:",
    JSON.stringify(Object.assign({}, schema, { $defs })),
  ].join("\n");
}

function rulesText(rules: Rule[]): string {
  const lines = rules.map(({ rule, message }) => `- ${message} (${rule})`);
  return ["The answer must meet these rules. Never invent a value in order to meet one.", ...lines].join(
    "\n",
  );
}

function citationsText(cited: Cited[], wrapped: boolean): string {
  const minLength = Math.max(...cited.map((one) => one.minLength ?? 0));
  const length = minLength > 1 ? `, and ${minLength} or more characters long` : "";
  const paths = cited.map(({ path }) => path).join(", ");
  return [
    `These fields${wrapped ? ' of "value"' : ""} need evidence: ${paths}.`,
    'For each of them that is not null, add an entry to "citations".',
    `"quote" is one unbroken passage of a document that states the value, copied exactly, with no ellipsis${length}.`,
    "It includes the label or the words that show what the value is, and any negation.",
    `"field" is the field's path${cited.some(({ repeats }) => repeats) ? ", with each array position filled in from 0" : ""}.`,
    "Where no document states a value, write null and give no citation.",
  ].join(" ");
}
