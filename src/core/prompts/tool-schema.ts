// The provider takes a tool's schema only in draft 2020-12, and refuses the whole request otherwise. A schema is
// stored as it was written, and converted as it is sent. One that the provider already takes keeps its bytes.

import { z } from "zod";
import { invalidField } from "../errors.ts";
import { isObject, type JsonObject, jsonPointer } from "../lib/json.ts";
import { plainMessage } from "../lib/plain-message.ts";
import { withModernForms } from "../output/schema/dialect.ts";
import {
  Constraints,
  LIST_OF_SCHEMAS,
  MAP_OF_SCHEMAS,
  mapValues,
  ONE_SCHEMA,
} from "../output/schema/node.ts";
import { excerpt } from "./text.ts";

const PROPERTY_NAME = /^[\w.-]{1,64}$/;

const text = z.string("Expected a string.").optional();
const flag = z.boolean("Expected true or false.").optional();
const anchor = z
  .string()
  .regex(/^[A-Za-z_][\w.-]*$/, "Start with a letter, and use letters, digits, _, . or -.")
  .optional();

/** With the annotations, which mean nothing to us but have a type in the draft. */
const Keywords = Constraints.extend({
  $id: z
    .string()
    .regex(/^[^#]*#?$/, "An $id has no fragment. Use $anchor.")
    .optional(),
  $anchor: anchor,
  $dynamicAnchor: anchor,
  $ref: text,
  $schema: text,
  $comment: text,
  contentEncoding: text,
  contentMediaType: text,
  deprecated: flag,
  readOnly: flag,
  writeOnly: flag,
});

/** The schema as the provider takes it, with the same meaning. Throws at the place that cannot be converted. */
export function providerSchema(schema: JsonObject, pointer: string): JsonObject {
  for (const keyword of ["anyOf", "oneOf", "allOf"]) {
    if (schema[keyword] === undefined) continue;
    const cure =
      keyword === "allOf"
        ? "Merge its parts into one list of properties."
        : "Move it inside a property, or make a tool for each alternative.";
    throw invalidField(
      `${pointer}/${keyword}`,
      `The provider takes no ${keyword} at the top of a tool's schema. ${cure}`,
    );
  }
  const name = Object.keys(isObject(schema.properties) ? schema.properties : {}).find(
    (key) => !PROPERTY_NAME.test(key),
  );
  if (name !== undefined) {
    const suggestion =
      name
        .match(/[\w.-]+/g)
        ?.join("_")
        .slice(0, 64) ?? "value";
    throw invalidField(
      pointer + jsonPointer(["properties", name]),
      `The provider refuses the name "${excerpt(name)}". Use 1 to 64 ASCII letters, digits, _, . or -, as in "${suggestion}".`,
    );
  }
  const converted = convert(schema, pointer, schema);
  // Under an older draft's name, the new keywords would mean nothing.
  return JSON.stringify(converted) === JSON.stringify(schema) ? schema : { ...converted, $schema: undefined };
}

function convert(raw: JsonObject, pointer: string, root: JsonObject): JsonObject {
  const node = withModernForms(raw);
  if (typeof node.$ref === "string") node.$ref = followTuples(node.$ref, root);
  if (typeof node.$id === "string" && /^#./.test(node.$id)) {
    // Generators for draft-07 give each node its own pointer as an $id, which names nothing new.
    if (!node.$id.startsWith("#/")) node.$anchor = node.$id.slice(1);
    node.$id = undefined;
  }
  if (node.examples !== undefined && !Array.isArray(node.examples)) node.examples = [node.examples];
  for (const key of ["required", "type"]) if (Array.isArray(node[key])) node[key] = [...new Set(node[key])];
  const [issue] = Keywords.safeParse(node).error?.issues ?? [];
  if (issue) throw invalidField(pointer + jsonPointer(issue.path), plainMessage(issue));

  const subschema = (child: unknown, ...path: (string | number)[]): unknown => {
    const at = pointer + jsonPointer(path);
    if (typeof child === "boolean") return child;
    if (!isObject(child)) throw invalidField(at, 'Expected a schema, such as {"type": "string"}.');
    return convert(child, at, root);
  };
  for (const key of [...ONE_SCHEMA, "contentSchema"]) {
    if (node[key] !== undefined) node[key] = subschema(node[key], key);
  }
  for (const key of LIST_OF_SCHEMAS) {
    const list = node[key];
    if (list === undefined) continue;
    if (!Array.isArray(list) || list.length === 0) {
      throw invalidField(`${pointer}/${key}`, "Expected a list of one or more schemas.");
    }
    node[key] = list.map((child, index) => subschema(child, list === raw.items ? "items" : key, index));
  }
  for (const key of [...MAP_OF_SCHEMAS, "$defs", "definitions", "dependencies"]) {
    const map = node[key];
    if (map === undefined) continue;
    if (!isObject(map))
      throw invalidField(`${pointer}/${key}`, "Expected an object with a schema for each name.");
    node[key] = mapValues(map, (child, name) =>
      key === "dependencies" && Array.isArray(child) ? child : subschema(child, key, name),
    );
  }
  return node;
}

const TUPLE_KEYWORDS = new Map([
  ["items", "prefixItems"],
  ["additionalItems", "items"],
]);

/** A pointer into an older draft's tuple must name the keywords that the tuple now has. */
function followTuples(ref: string, root: JsonObject): string {
  if (!ref.startsWith("#/")) return ref;
  let node: unknown = root;
  const steps = ref
    .slice(2)
    .split("/")
    .map((step) => {
      const isTuple = isObject(node) && Array.isArray(node.items);
      const key = decoded(step).replaceAll("~1", "/").replaceAll("~0", "~");
      node = Object(node)[key];
      return (isTuple && TUPLE_KEYWORDS.get(step)) || step;
    });
  return `#/${steps.join("/")}`;
}

function decoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}
