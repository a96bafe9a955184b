import { excerpt } from "../problem.ts";
import { type Node, own, type TypeName } from "./node.ts";
import { shapeOf } from "./shape.ts";

const TYPES: Record<TypeName, string> = {
  string: "a string",
  number: "a number",
  integer: "a whole number",
  boolean: "a boolean",
  object: "an object",
  array: "an array",
  null: "null",
};

const FORMATS: Record<string, string> = {
  date: "a real date, written YYYY-MM-DD",
  time: "a time such as 09:30:00, with its offset if that is known",
  "date-time": "a date and time such as 2030-01-31T09:30:00, with its offset if that is known",
  duration: "an ISO 8601 duration, such as P30D",
};

const brief = (schema: unknown): string => excerpt(JSON.stringify(schema), 300);

const containing = ({ contains, minContains = 1, maxContains }: Node): string =>
  `Must have ${maxContains === undefined ? `at least ${minContains}` : `${minContains} to ${maxContains}`} of its items match ${brief(contains)}.`;

/** Names both, so that a repair of one does not break the other. */
function formatAndPattern({ format, pattern }: Node): string {
  const demands = [
    format && `be ${own(FORMATS, format) ?? `a valid ${format}`}`,
    pattern && `match the pattern ${excerpt(pattern, 300)}`,
  ];
  return `Must ${demands.filter(Boolean).join(", and ")}.`;
}

const SENTENCES: Record<string, (node: Node) => string> = {
  minimum: (node) => `Must be at least ${node.minimum}.`,
  maximum: (node) => `Must be at most ${node.maximum}.`,
  exclusiveMinimum: (node) => `Must be above ${node.exclusiveMinimum}.`,
  exclusiveMaximum: (node) => `Must be below ${node.exclusiveMaximum}.`,
  multipleOf: (node) => `Must be a multiple of ${node.multipleOf}.`,
  minLength: (node) => `Must have ${node.minLength} or more characters.`,
  maxLength: (node) => `Must have ${node.maxLength} or fewer characters.`,
  minItems: (node) => `Must have ${node.minItems} or more items.`,
  maxItems: (node) => `Must have ${node.maxItems} or fewer items.`,
  minProperties: (node) => `Must have ${node.minProperties} or more properties.`,
  maxProperties: (node) => `Must have ${node.maxProperties} or fewer properties.`,
  uniqueItems: () => "Must not have the same item twice.",
  contains: containing,
  not: (node) => `Must not match ${brief(node.not)}.`,
  format: formatAndPattern,
  pattern: formatAndPattern,
  false: () => "Is not allowed here. Leave it out.",
  severalOf: () => "Fits several alternatives, and must fit exactly one.",
};

/** Undefined for `type`, `enum` and the unions, whose sentence lists `whatIsAllowed`. */
export function sentenceFor(keyword: string, node: Node): string | undefined {
  return own(SENTENCES, keyword)?.(node);
}

/** The members and types that a node allows, as in `"low"`, `"high"`, `null`. */
export function whatIsAllowed(node: Node): string[] {
  const allowed = shapeOf(node).options.flatMap(
    ({ type, enum: members }) => members?.map(brief) ?? (type ? TYPES[type] : []),
  );
  return allowed.length > 0 ? [...new Set(allowed)] : ["what the schema allows here"];
}
