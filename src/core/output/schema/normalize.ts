import { invalidField } from "../../errors.ts";
import { canonical, isObject, type JsonObject, jsonPointer } from "../../lib/json.ts";
import { plainMessage } from "../../lib/plain-message.ts";
import type { Warning } from "../../result/warning.ts";
import type { PatternSource } from "../pattern/compile.ts";
import { modernize, OTHER_KEYWORDS } from "./dialect.ts";
import {
  Constraints,
  EXPANSION_BUDGET,
  LIST_OF_SCHEMAS,
  MAP_OF_SCHEMAS,
  mapValues,
  type Node,
  ONE_SCHEMA,
  REFERENCED,
  type Schema,
  SOURCE,
} from "./node.ts";
import { assertFinite, resolverFor, SCHEMA_POINTER } from "./references.ts";
import { newExpansionBudget } from "./shape.ts";

const MAX_SUBSCHEMAS = 5000;

export interface NormalSchema {
  root: Schema;
  /** What `#/$defs/<name>` means in `root`. Definitions that nothing uses are left out. */
  definitions: Record<string, Schema>;
  ignored: Warning[];
  /** Each `pattern` and each key of a `patternProperties`, with where it was written. */
  patternSources: PatternSource[];
}

const KEYWORDS = new Set<string>([
  ...Object.keys(Constraints.shape),
  ...ONE_SCHEMA,
  ...LIST_OF_SCHEMAS,
  ...MAP_OF_SCHEMAS,
  ...OTHER_KEYWORDS,
]);

const RANGES = [
  ["minimum", "maximum"],
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minProperties", "maxProperties"],
] as const;

/** Checks a schema of any draft and gives it in normal form. It marks `document`, so pass a copy. */
export function normalize(document: JsonObject): NormalSchema {
  const resolve = resolverFor(document);
  const done = new Map<unknown, Schema>();
  const references: { node: Node; raw: unknown; pointer: string }[] = [];
  const ignored: Warning[] = [];
  const patternSources: PatternSource[] = [];
  const budget = newExpansionBudget();

  function convert(raw: unknown, pointer: string): Schema {
    if (typeof raw === "boolean") return raw;
    const known = done.get(raw);
    if (known) return known;
    if (!isObject(raw)) throw invalidField(pointer, 'Expected a schema, such as {"type": "string"}.');
    if (done.size >= MAX_SUBSCHEMAS) {
      throw invalidField(SCHEMA_POINTER, `The schema has over ${MAX_SUBSCHEMAS} subschemas. Split the task.`);
    }
    ignored.push(...unknownKeywords(raw, pointer));

    const modern = modernize(raw);
    const node = constraintsOf(modern, pointer);
    for (const key of MAP_OF_SCHEMAS) {
      if (modern[key] !== undefined) node[key] = convertMap(modern[key], `${pointer}/${key}`);
    }
    if (node.pattern) patternSources.push({ source: node.pattern, pointer: `${pointer}/pattern` });
    for (const source of Object.keys(node.patternProperties ?? {})) {
      patternSources.push({ source, pointer: pointer + jsonPointer(["patternProperties", source]) });
    }
    for (const key of LIST_OF_SCHEMAS) {
      const list = modern[key];
      if (list === undefined) continue;
      const at = `${pointer}/${list === raw.items ? "items" : key}`;
      if (!Array.isArray(list) || list.length === 0)
        throw invalidField(at, "Expected a list of one or more schemas.");
      node[key] = list.map((child, index) => convert(child, `${at}/${index}`));
    }
    for (const key of ONE_SCHEMA) {
      if (modern[key] !== undefined) node[key] = convert(modern[key], `${pointer}/${key}`);
    }
    const target = resolve(raw, pointer);
    if (target) references.push({ node, ...target });

    const schema = raw.nullable === true ? orNull(node, target !== undefined) : node;
    schema[EXPANSION_BUDGET] = budget;
    done.set(raw, schema);
    return schema;
  }

  function convertMap(map: unknown, pointer: string): Record<string, Schema> {
    if (!isObject(map)) throw invalidField(pointer, "Expected an object with a schema for each name.");
    return mapValues(map, (child, name) => convert(child, pointer + jsonPointer([name])));
  }

  const root = convert(document, SCHEMA_POINTER);
  const names = new Map<Schema, string>();
  // Converting a target may add references, which this loop then reaches too.
  for (const { node, raw, pointer } of references) {
    const target = convert(raw, pointer);
    const name = names.get(target) ?? definitionName(pointer, names.size);
    names.set(target, name);
    node.$ref = `#/$defs/${name}`;
    node[REFERENCED] = target;
  }
  // Definitions that nothing uses are checked below, but their patterns never run.
  const usedPatterns = [...patternSources];
  for (const key of ["$defs", "definitions"]) {
    if (document[key] !== undefined) convertMap(document[key], `${SCHEMA_POINTER}/${key}`);
  }
  assertFinite(done.values());

  return {
    root: names.has(root) ? { $ref: `#/$defs/${names.get(root)}`, [REFERENCED]: root } : root,
    definitions: Object.fromEntries([...names].map(([schema, name]) => [name, schema])),
    ignored,
    patternSources: usedPatterns,
  };
}

function constraintsOf(modern: JsonObject, pointer: string): Node {
  const { data, error } = Constraints.safeParse(modern);
  if (!data) {
    const [issue] = error.issues;
    throw invalidField(pointer + jsonPointer(issue?.path ?? []), issue ? plainMessage(issue) : error.message);
  }
  for (const [low, high] of RANGES) {
    if ((data[low] ?? -Infinity).valueOf() <= (data[high] ?? Infinity).valueOf()) continue;
    throw invalidField(`${pointer}/${low}`, `${low} is above ${high}, so no value can match.`);
  }
  // Equal schemas must be equal bytes, or the provider's cache would miss.
  for (const key of ["default", "examples"] as const) if (data[key]) data[key] = canonical(data[key]);
  return { ...data, [SOURCE]: pointer };
}

/** OpenAPI's `nullable`, as its authors mean it: also beside an enum, a reference or a combination. */
function orNull(node: Node, refers: boolean): Node {
  if (node.type && !(refers || node.allOf || node.anyOf || node.oneOf || node.not || node.if)) {
    const type = [...new Set([node.type, "null" as const].flat())];
    return { ...node, type, ...(node.enum && { enum: [...new Set([...node.enum, null])] }) };
  }
  const { description } = node;
  node.description = undefined;
  return { description, anyOf: [node, { type: "null" }], [SOURCE]: node[SOURCE] };
}

/** The caller's own name tells the model what the type is. The number keeps it unique. */
function definitionName(pointer: string, index: number): string {
  const name = pointer === SCHEMA_POINTER ? "root" : pointer.slice(pointer.lastIndexOf("/") + 1);
  return `${name.replace(/\W/g, "_")}_${index + 1}`;
}

function unknownKeywords(raw: JsonObject, pointer: string): Warning[] {
  return Object.keys(raw)
    .filter((key) => !KEYWORDS.has(key) && !key.startsWith("x-"))
    .map((key) => ({
      code: "schema_unknown_keyword",
      message: `"${key}" is not a JSON Schema keyword, so it is neither checked nor shown to the model. Check its spelling and its place.`,
      path: pointer + jsonPointer([key]),
    }));
}
