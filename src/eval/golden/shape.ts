import type { PathSegment } from "../../core/grounding/path.ts";
import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { branchesOf } from "../../core/output/schema/branches.ts";
import { typeOf } from "../../core/output/schema/shape.ts";

/** What a JSON Schema allows at one place, as far as typing a label needs to know. */
export class Shape {
  /** JSON Schema type names. Empty when any value will do. */
  readonly types: ReadonlySet<unknown>;
  /** Null, or left out, which scores as null. */
  readonly nullable: boolean;
  /** The only strings and numbers allowed, if the schema lists them. */
  readonly choices: unknown[] | undefined;
  /** The formats, if every value must have one. */
  readonly formats: ReadonlySet<unknown>;
  readonly #root: JsonObject;
  readonly #branches: JsonObject[];
  readonly #children = new Map<PathSegment, Shape | undefined>();

  constructor(root: JsonObject, schemas: unknown[] = [root], optional = false) {
    this.#root = root;
    this.#branches = branchesOf(schemas, root);
    this.types = new Set(this.#branches.flatMap(typesOf));
    this.nullable = optional || this.types.size === 0 || this.types.has("null");
    const valued = this.#branches.filter((branch) => typesOf(branch).some((type) => type !== "null"));
    const listed = valued.map(choicesOf);
    this.choices = listed.length > 0 && listed.every(Boolean) ? listed.flat() : undefined;
    const formats = valued.map((branch) => branch.format);
    this.formats = new Set(formats.every(Boolean) ? formats : []);
  }

  /** The names of the properties that the schema lists. */
  get keys(): string[] {
    return this.#branches.flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : []));
  }

  /** Undefined when the schema has no such field. */
  child(step: PathSegment): Shape | undefined {
    if (!this.#children.has(step)) this.#children.set(step, this.#findChild(step));
    return this.#children.get(step);
  }

  #findChild(step: PathSegment): Shape | undefined {
    const schemas = this.#branches.flatMap((branch) => childSchemas(branch, step));
    const open = this.types.size === 0 || (this.types.has("object") && this.keys.length === 0);
    if (schemas.length === 0 && !open) return undefined;
    const objects = this.#branches.filter((branch) => branch.properties);
    const required = objects.length > 0 && objects.every((branch) => [branch.required].flat().includes(step));
    return new Shape(this.#root, schemas, this.nullable || !required);
  }
}

function childSchemas(branch: JsonObject, step: PathSegment): unknown[] {
  if (typeof step === "number" && typesOf(branch).includes("array"))
    return [branch.prefixItems, branch.items].flat();
  const { properties, patternProperties, additionalProperties } = branch;
  if (isObject(properties) && Object.hasOwn(properties, step)) return [properties[String(step)]];
  return [additionalProperties, ...Object.values(Object(patternProperties))].filter(isObject);
}

function choicesOf(branch: JsonObject): unknown[] | undefined {
  return Array.isArray(branch.enum) ? branch.enum : "const" in branch ? [branch.const] : undefined;
}

function typesOf(branch: JsonObject): unknown[] {
  const implied =
    choicesOf(branch)?.map(typeOf) ?? (branch.properties ? "object" : branch.items ? "array" : []);
  return [branch.type ?? implied, branch.nullable === true ? "null" : []].flat();
}
