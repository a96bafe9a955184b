import { isObject, type JsonObject } from "../lib/json.ts";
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
  const forms = formsOf(schema, root);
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

/** The schema, and all that it refers to or offers as a branch. */
function formsOf(schema: unknown, root: JsonObject): JsonObject[] {
  const forms = new Set([schema]);
  for (const form of forms) {
    if (!isObject(form)) continue;
    if (typeof form.$ref === "string") forms.add(referent(form.$ref, root));
    for (const branch of [form.anyOf, form.oneOf, form.allOf].flat()) forms.add(branch);
  }
  return [...forms].filter(isObject);
}

function referent(ref: string, root: JsonObject): unknown {
  const keys = ref.split("/").slice(1);
  return keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
}
