import { isObject, type JsonObject } from "../../lib/json.ts";
import { isNumeric, objectFrom } from "../../lib/json-exact.ts";
import type { Node, Schema } from "./node.ts";
import { allowsNull, isMap, OPAQUE, type Option, shapeOf } from "./shape.ts";

/** The provider's limit on union-typed properties in one request. Each nullable one counts. */
const MAX_UNIONS = 16;
/** The provider does not publish its size limits, so these are cautious. */
const MAX_NODES = 500;
const MAX_DEPTH = 10;
const MAX_CHARACTERS = 200_000;

const PROVIDER_FORMATS = new Set("date-time time date duration email hostname uri ipv4 ipv6 uuid".split(" "));
const NUMBER_NOTES = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"] as const;
const CONDITIONS = ["not", "if", "then", "else", "dependentRequired", "dependentSchemas"] as const;

/** By type, the keywords that the provider does not enforce, and that the model reads in the description. */
const NOTES: Record<string, readonly (keyof Node & keyof Option & string)[]> = {
  string: ["format", "pattern", "minLength", "maxLength"],
  number: NUMBER_NOTES,
  integer: NUMBER_NOTES,
  array: ["minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains"],
  object: ["minProperties", "maxProperties"],
};

class Inexpressible extends Error {}

interface Walk {
  nodes: number;
  /** Of enums, names and descriptions, which inlining repeats. */
  characters: number;
  unions: number;
  open: Set<Schema>;
}

/** The schema in the provider's strict subset, or what keeps it out ("it has ..."). References are inlined. */
export function strictForm(schema: Schema): { strict: JsonObject } | { obstacle: string } {
  try {
    const walk: Walk = { nodes: 0, characters: 0, unions: 0, open: new Set() };
    const strict = convert(schema, false, walk);
    if (walk.unions <= MAX_UNIONS) return { strict };
    return {
      obstacle: `${walk.unions} nullable, optional or union-typed fields, and the limit is ${MAX_UNIONS}`,
    };
  } catch (error) {
    if (error instanceof Inexpressible) return { obstacle: error.message };
    throw error;
  }
}

function convert(schema: Schema, optional: boolean, walk: Walk): JsonObject {
  const shape = shapeOf(schema);
  if (walk.open.has(schema)) throw new Inexpressible("a type that contains itself");
  if (walk.open.size > MAX_DEPTH) throw new Inexpressible(`over ${MAX_DEPTH} levels of nesting`);
  if (shape === OPAQUE) throw new Inexpressible("a combination with too many alternatives");
  if (shape.options.length === 0) throw new Inexpressible("a place that no value can fill");

  count(shape.description, walk);
  walk.open.add(schema);
  const options = joinEnums(shape.options.filter(({ type }) => type !== "null"));
  const branches = options.map((option) => convertOption(option, walk));
  walk.open.delete(schema);
  if (optional || allowsNull(schema)) branches.push({ type: "null" });

  const [only] = branches;
  if (only && branches.length === 1) return described(only, shape.description, only.description);
  walk.unions++;
  return described({ anyOf: branches }, shape.description);
}

/** A `oneOf` of titled constants is how people document an enum. As one enum it costs no union. */
function joinEnums(options: Option[]): Option[] {
  const type = options[0]?.type;
  if (options.length < 2 || !options.every((option) => option.enum && option.type === type)) return options;
  const meanings = options.flatMap(({ enum: values = [], title, description = title }) =>
    description ? `${values.map((value) => JSON.stringify(value)).join(", ")}: ${description}` : [],
  );
  const values = new Set(options.flatMap((option) => option.enum));
  return [{ type, enum: [...values], description: meanings.join("\n") }];
}

function convertOption(option: Option, walk: Walk): JsonObject {
  const { type, format, minItems } = option;
  if (++walk.nodes > MAX_NODES) throw new Inexpressible(`over ${MAX_NODES} fields`);
  if (!type) throw new Inexpressible("a value of any type");
  if (option.enum?.some((value) => typeof value === "object" && !isNumeric(value))) {
    throw new Inexpressible("an enum of objects or arrays");
  }

  const strict: JsonObject = { type, ...(option.enum && { enum: option.enum }) };
  if (type === "object") Object.assign(strict, closedObject(option, walk));
  if (type === "string" && !option.enum && format && PROVIDER_FORMATS.has(format)) strict.format = format;
  if (type === "array") {
    if (option.prefixItems) throw new Inexpressible("a tuple");
    strict.items = convert(option.items ?? true, false, walk);
    if (minItems) strict.minItems = 1;
  }
  const texts = [
    option.description ?? option.title,
    notesOn(option, strict),
    isUtcOnly(option) && "In UTC, ending in Z.",
  ];
  count([texts, strict.enum, strict.required], walk);
  return described(strict, ...texts);
}

function count(content: unknown, walk: Walk): void {
  walk.characters += JSON.stringify(content ?? "").length;
  if (walk.characters > MAX_CHARACTERS) throw new Inexpressible("too much text once references are expanded");
}

function closedObject(option: Option, walk: Walk): JsonObject {
  if (isMap(option)) throw new Inexpressible("a map");
  const required = new Set(option.required);
  const fields = Object.entries(option.properties ?? {}).filter(
    ([, child]) => shapeOf(child).options.length > 0,
  );
  const names = new Set<unknown>(fields.map(([name]) => name));
  const needed = [...required, ...CONDITIONS.flatMap((key) => namesIn(option[key], key))];
  if (needed.some((name) => !names.has(name)) || names.size < (option.minProperties ?? 0)) {
    throw new Inexpressible("a requirement on properties that it does not list");
  }
  return {
    properties: objectFrom(fields.map(([name, child]) => [name, convert(child, !required.has(name), walk)])),
    required: [...names],
    additionalProperties: false,
  };
}

/** The property names that a condition mentions. A closed object could never supply one that it does not list. */
function namesIn(value: unknown, key: string): unknown[] {
  if (Array.isArray(value)) return key === "required" ? value : value.flatMap((item) => namesIn(item, ""));
  if (!isObject(value)) return [];
  if (key === "dependentRequired") return Object.values(value).flat();
  const names = key === "properties" ? Object.keys(value) : [];
  return [...names, ...Object.entries(value).flatMap(([inner, child]) => namesIn(child, inner))];
}

function notesOn(option: Option, strict: JsonObject): string {
  const notes = [...(NOTES[option.type ?? ""] ?? []), ...CONDITIONS, "default", "examples"] as const;
  const text = notes
    .filter(
      (key) => option[key] !== undefined && option[key] !== strict[key] && !isNoise(key, option, strict),
    )
    .map((key) => `${key}: ${key === "pattern" ? option[key] : JSON.stringify(option[key])}`)
    .join("; ");
  if (text.includes('"$ref":')) throw new Inexpressible("a reference inside a condition");
  return text && `(${text})`;
}

/** What generators add and a model gains nothing from: safe-integer bounds, a format's own long pattern. */
function isNoise(key: keyof Option, option: Option, strict: JsonObject): boolean {
  const value = option[key];
  if (key === "pattern") return strict.format !== undefined && String(value).length > 80;
  return value === null || (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER);
}

/** The one thing that Zod's long pattern for a date-time adds to the format. */
function isUtcOnly({ format, pattern }: Option): boolean {
  return format === "date-time" && pattern?.endsWith("(?:Z))$") === true;
}

function described(strict: JsonObject, ...texts: unknown[]): JsonObject {
  const description = [...new Set(texts)].filter(Boolean).join("\n");
  return description ? { ...strict, description } : strict;
}
