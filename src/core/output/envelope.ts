import { isObject, type JsonObject } from "../lib/json.ts";
import { objectFrom } from "../lib/json-exact.ts";
import { type Node, own, type Schema } from "./schema/node.ts";
import { isMap, shapeOf } from "./schema/shape.ts";
import { strictForm } from "./schema/strict.ts";

/** Where the caller's value sits in the model's answer: at the root, beside `citations`, or under `value`. */
export interface Envelope {
  /** The schema of the whole answer. */
  schema: Schema;
  /** The same in the provider's strict form, or what keeps it out. */
  form: { strict: JsonObject } | { obstacle: string };
  wrapped: boolean;
  /** Whether a top-level `citations` is ours, and not a field of the caller's. */
  ownsCitations: boolean;
}

export function envelopeFor(root: Schema, citations: Node | undefined): Envelope {
  const { options, description } = shapeOf(root);
  const [object] = options.length === 1 ? options.filter(({ type }) => type === "object") : [];
  const mayClash = options.some((option) => own(option.properties, "citations") !== undefined);
  const ownsCitations = citations !== undefined && !mayClash;
  const pack = (schema: Schema, wrapped: boolean): Envelope => ({
    schema,
    wrapped,
    ownsCitations,
    form: strictForm(schema),
  });

  if (!citations) {
    // Only an object is known to be accepted at the root of a strict schema. System text can show any root.
    const envelope = object ? pack(root, false) : pack(wrap({ value: root }), true);
    return "strict" in envelope.form ? envelope : { ...envelope, schema: root, wrapped: false };
  }
  if (object && ownsCitations && !isMap(object) && !(object.maxProperties || object.propertyNames)) {
    const properties = objectFrom<Schema>([
      ...Object.entries(object.properties ?? {}),
      ["citations", citations],
    ]);
    const required = [...(object.required ?? []), "citations"];
    return pack({ ...object, description, properties, required }, false);
  }
  return pack(wrap({ value: root, citations }), true);
}

function wrap(properties: Record<string, Schema>): Node {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Takes the caller's value out of an answer. A model that left the wrapper off is understood too. */
export function unpack(
  answer: unknown,
  { wrapped, ownsCitations }: Envelope,
): { value: unknown; citations?: unknown } {
  if (!isObject(answer)) return { value: answer };
  const { citations } = answer;
  const fields = objectFrom(Object.entries(answer).filter(([key]) => key !== "citations"));
  if (wrapped && Object.keys(fields).length === 1 && Object.hasOwn(fields, "value")) {
    return { value: fields.value, citations };
  }
  return ownsCitations ? { value: fields, citations } : { value: answer };
}
