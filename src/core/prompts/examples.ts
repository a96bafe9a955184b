import { isObject, type JsonObject } from "../lib/json.ts";
import { objectFrom } from "../lib/json-exact.ts";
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
  const entries = present.map((key) => [key, inSchemaOrder(value[key], properties.get(key), root)] as const);
  // Under any other schema, keys such as "2024" come first, as stored versions have always rendered them.
  const isPlaced = forms.some((form) => hasPlacedKeys(form.properties));
  return isPlaced ? objectFrom(entries) : Object.fromEntries(entries);
}

/** Whether it has a key such as "2024" where a plain object would not. */
function hasPlacedKeys(properties: unknown): boolean {
  return isObject(properties) && Object.keys(properties).join() !== Object.keys({ ...properties }).join();
}

/** Reads no escapes in a pointer. Doing so now would change the text that a stored version renders. */
function referent(ref: string, root: JsonObject): unknown {
  const keys = ref.split("/").slice(1);
  return keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
}
