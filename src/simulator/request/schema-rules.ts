import { unescape as unescapeUrl } from "node:querystring";
import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { invalid } from "../failure.ts";
import type { SimulatedModel } from "../models.ts";
import type { CountRequest } from "./wire.ts";

const MAX_STRICT_TOOLS = 20;
const MAX_OPTIONAL = 24;
const MAX_UNIONS = 16;
// The provider publishes neither of these two.
const MAX_REPEAT = 100;
const MAX_NODES = 10_000;

const words = (list: string): Set<unknown> => new Set(list.split(" "));
const TYPES = words("object array string number integer boolean null");
const FORMATS = words("date-time time date duration email hostname uri ipv4 ipv6 uuid");
const ACCEPTED = words(
  "type properties required additionalProperties items minItems enum const anyOf allOf $ref $defs definitions $schema format pattern default title description",
);
const REFUSED = words(
  "oneOf not if then else minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems uniqueItems contains minContains maxContains prefixItems additionalItems unevaluatedItems minProperties maxProperties patternProperties propertyNames unevaluatedProperties dependencies dependentRequired dependentSchemas",
);

interface Walk {
  root: JsonObject;
  /** From 5.6 on, a keyword that the provider does not know is an error too. */
  knownKeywordsOnly: boolean;
  ancestors: Set<JsonObject>;
  /** Summed over every strict schema of the request, with references expanded. */
  totals: { optional: number; unions: number; nodes: number };
}

export function checkStrictSchemas({ tools, output_config }: CountRequest, model: SimulatedModel): void {
  const schemas = tools.flatMap((tool, index) =>
    tool.strict ? [{ root: tool.input_schema, path: `tools.${index}.input_schema` }] : [],
  );
  if (schemas.length > MAX_STRICT_TOOLS) {
    throw invalid(`Too many strict tools (${schemas.length}). The limit is ${MAX_STRICT_TOOLS}.`);
  }
  if (output_config.format)
    schemas.push({ root: output_config.format.schema, path: "output_config.format.schema" });

  const totals = { optional: 0, unions: 0, nodes: 0 };
  for (const { root, path } of schemas) {
    visit(root, path, { root, knownKeywordsOnly: model.generation >= 56, ancestors: new Set(), totals });
  }
  if (totals.optional > MAX_OPTIONAL) {
    throw invalid(
      `Schemas contain too many optional parameters (${totals.optional}). The limit is ${MAX_OPTIONAL}.`,
    );
  }
  if (totals.unions > MAX_UNIONS) {
    throw invalid(
      `Schemas contain too many parameters with union types (${totals.unions}). The limit is ${MAX_UNIONS}.`,
    );
  }
}

/** What a local `$ref` points at, if anything. */
export function resolveRef(root: JsonObject, ref: unknown): unknown {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let node: unknown = root;
  for (const segment of unescapeUrl(ref).split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    node = typeof node === "object" && node ? Object.getOwnPropertyDescriptor(node, key)?.value : undefined;
  }
  return node;
}

export function listOf(value: unknown): unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

function visit(node: unknown, path: string, walk: Walk): void {
  if (!isObject(node)) throw invalid(`${path}: A schema must be an object.`);
  if (walk.ancestors.has(node)) throw invalid(`${path}: Recursive schemas are not supported.`);
  if (++walk.totals.nodes > MAX_NODES) throw invalid("Schema is too complex for compilation.");
  const fault = keywordFault(node, walk) ?? valueFault(node) ?? combinatorFault(node) ?? objectFault(node);
  if (fault) throw invalid(`${path}: ${fault}`);

  walk.ancestors.add(node);
  if ("$ref" in node) visit(resolveRef(walk.root, node.$ref), `${path}.$ref`, walk);
  if ("items" in node) visit(node.items, `${path}.items`, walk);
  for (const keyword of ["anyOf", "allOf"]) {
    for (const [index, member] of listOf(node[keyword]).entries())
      visit(member, `${path}.${keyword}.${index}`, walk);
  }
  for (const [name, property] of Object.entries(node.properties ?? {})) {
    visit(property, `${path}.properties.${name}`, walk);
    if (!listOf(node.required).includes(name)) walk.totals.optional += 1;
    if (isUnion(property, walk.root)) walk.totals.unions += 1;
  }
  walk.ancestors.delete(node);
}

function isUnion(node: unknown, root: JsonObject): boolean {
  return (
    isObject(node) &&
    ("anyOf" in node || Array.isArray(node.type) || isUnion(resolveRef(root, node.$ref), root))
  );
}

function keywordFault(node: JsonObject, { root, knownKeywordsOnly }: Walk): string | undefined {
  const refused = Object.keys(node).find((key) =>
    knownKeywordsOnly ? !ACCEPTED.has(key) : REFUSED.has(key),
  );
  if (refused !== undefined) return `The keyword '${refused}' is not supported.`;
  if (!["type", "enum", "const", "anyOf", "allOf", "$ref"].some((key) => key in node)) {
    return "A schema must have a type, a literal, a combinator or a reference.";
  }
  if ("$ref" in node && resolveRef(root, node.$ref) === undefined) {
    return `The reference ${JSON.stringify(node.$ref)} is external or points at nothing.`;
  }
  const empty = ["type", "enum", "anyOf", "allOf"].find(
    (key) => key in node && listOf(node[key]).length === 0,
  );
  return empty && `'${empty}' must not be empty.`;
}

function valueFault(node: JsonObject): string | undefined {
  if (!listOf(node.type).every((type) => TYPES.has(type)))
    return `Unknown type ${JSON.stringify(node.type)}.`;
  if ([...listOf(node.enum), node.const].some((value) => isObject(value) || Array.isArray(value))) {
    return "'enum' and 'const' may hold only strings, numbers, booleans and null.";
  }
  if ("format" in node && !FORMATS.has(node.format)) return `The format '${node.format}' is not supported.`;
  if ("minItems" in node && node.minItems !== 0 && node.minItems !== 1) return "'minItems' must be 0 or 1.";
  if ("pattern" in node && !isSimplePattern(String(node.pattern))) {
    return "'pattern' may not use backreferences, lookaround, word boundaries or large repeats.";
  }
  return undefined;
}

function isSimplePattern(pattern: string): boolean {
  for (const [token, ...bounds] of pattern.matchAll(
    /\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\{(\d+),?(\d*)\}/gs,
  )) {
    if (/^(\\[1-9bBk]|\()/.test(token) || bounds.some((bound) => Number(bound) > MAX_REPEAT)) return false;
  }
  return true;
}

function combinatorFault(node: JsonObject): string | undefined {
  if ("anyOf" in node && ("type" in node || "properties" in node)) {
    return "'anyOf' cannot stand next to 'type' or 'properties'.";
  }
  const members = listOf(node.allOf).filter(isObject);
  if (members.length < 2) return undefined;
  if (members.some((member) => "$ref" in member || "anyOf" in member || "allOf" in member)) {
    return "An 'allOf' with several members cannot hold '$ref', 'anyOf' or 'allOf'.";
  }
  const types = new Set(members.flatMap(({ type }) => (type === undefined ? [] : [String(type)])));
  return types.size > 1 ? "The members of 'allOf' conflict." : undefined;
}

function objectFault(node: JsonObject): string | undefined {
  const describesObject =
    listOf(node.type).includes("object") || "properties" in node || "additionalProperties" in node;
  if (!describesObject || node.additionalProperties === false) return undefined;
  return "For 'object' type, 'additionalProperties' must be explicitly set to false.";
}
