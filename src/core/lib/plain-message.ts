import type { z } from "zod";

/** How Zod's own messages begin. One that a schema wrote for itself is plain already. */
const STOCK = /^(Too big|Too small|Invalid)\b/;

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

/** A Zod issue as a sentence that says what to send. */
export function plainMessage(issue: z.core.$ZodIssue): string {
  if (!STOCK.test(issue.message)) return issue.message;
  switch (issue.code) {
    case "too_big":
      return bound(issue.origin, issue.inclusive === false ? "below" : "at most", issue.maximum);
    case "too_small":
      if (issue.minimum === 1 && ["string", "array"].includes(issue.origin)) return "This cannot be empty.";
      return bound(issue.origin, issue.inclusive === false ? "above" : "at least", issue.minimum);
    case "invalid_type": {
      const expected = `Expected ${TYPES[issue.expected] ?? issue.expected}.`;
      return issue.message.endsWith("received undefined") ? `This is missing. ${expected}` : expected;
    }
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_format":
      return `Expected ${issue.format === "regex" ? `text that matches ${issue.pattern}` : `a valid ${issue.format}`}.`;
    case "invalid_key":
      return issue.issues.map((inner) => `As a name: ${plainMessage(inner)}`).join(" ");
    default:
      return "options" in issue && issue.options
        ? oneOf(issue.options)
        : "This value is not of a form that fits here.";
  }
}

function bound(origin: string, relation: string, limit: number | bigint): string {
  const amount = `${relation} ${limit.toLocaleString("en-US")}`;
  if (origin === "string") return `Use ${amount} characters.`;
  return origin === "array" ? `Give ${amount} items.` : `Use a number that is ${amount}.`;
}

function oneOf(values: readonly unknown[]): string {
  const quoted = values.map((value) => JSON.stringify(value));
  return `Expected ${new Intl.ListFormat("en-US", { type: "disjunction" }).format(quoted)}.`;
}
