import { isObject, type JsonObject } from "../lib/json.ts";
import { branchesOf } from "../output/schema/branches.ts";
import type { PromptDefinition } from "./definition.ts";

/** The system block that shows the examples, or "" when there are none. */
export function formatExamples({ examples, output }: PromptDefinition): string {
  if (!examples) return "";
  const schema = output?.type === "object" ? output.schema : {};
  const shown = examples.map(({ input, output }) => {
    const answer =
      typeof output === "string" ? output : JSON.stringify(inSchemaOrder(output, schema, schema));
    return `<example>\n<input>\n${input}\n</input>\n<output>\n${answer}\n</output>\n</example>`;
  });
  return `<examples>\n${shown.join("\n")}\n</examples>`;
}

/** A stored example has sorted keys, but the model must write fields in the order of `properties`. */
function inSchemaOrder(value: unknown, schema: unknown, root: JsonObject): unknown {
  const forms = branchesOf([schema], root, referent);
  if (Array.isArray(value)) {
    const items = { anyOf: forms.map((form) => form.items) };
    return value.map((item) => inSchemaOrder(item, items, root));
  }
  if (!isObject(value)) return value;
  const properties = new Map(forms.flatMap((form) => Object.entries(form.properties ?? {})));
  const keys = new Set([...properties.keys(), ...Object.keys(value)]);
  const present = [...keys].filter((key) => Object.hasOwn(value, key));
  return Object.fromEntries(
    present.map((key) => [key, inSchemaOrder(value[key], properties.get(key), root)]),
  );
}

/** Reads no escapes in a pointer. Doing so now would change the text that a stored version renders. */
function referent(ref: string, root: JsonObject): unknown {
  const keys = ref.split("/").slice(1);
  return keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
}
