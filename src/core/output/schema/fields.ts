import { EACH, formatPath, type PathSegment } from "../../grounding/path.ts";
import { alternatives } from "../problem.ts";
import { own, type Schema } from "./node.ts";
import { isMap, type Option, shapeOf } from "./shape.ts";

export interface Field {
  /** As in `parties[].name`. */
  path: string;
  name: string;
  schema: Schema;
}

const MAX_FIELDS = 1000;
const MAX_DEPTH = 16;
/** Every field below a long name repeats it, so a small schema could otherwise list many megabytes. */
const MAX_PATH_LENGTH = 1000;

/** The schema's properties at every depth, in order. A type that contains itself is listed once. */
export function listFields(root: Schema): Field[] {
  const fields = new Map<string, Field>();
  const open = new Set<unknown>();
  let visits = 0;
  const visit = (schema: Schema, steps: PathSegment[]): void => {
    if (steps.length > MAX_DEPTH || visits > MAX_FIELDS) return;
    for (const { type, properties = {}, items } of shapeOf(schema).options) {
      const children: [PathSegment, Schema][] = type === "object" ? Object.entries(properties) : [];
      if (type === "array" && items) children.push([EACH, items]);
      for (const [step, child] of children) {
        if (child === false || open.has(child) || ++visits > MAX_FIELDS) continue;
        const path = formatPath([...steps, step]);
        if (path.length > MAX_PATH_LENGTH) continue;
        if (typeof step === "string" && !fields.has(path))
          fields.set(path, { path, name: step, schema: child });
        open.add(child);
        visit(child, [...steps, step]);
        open.delete(child);
      }
    }
  };
  visit(root, []);
  return [...fields.values()];
}

export function optionsOf(schemas: Schema[]): Option[] {
  return schemas.flatMap((schema) => shapeOf(schema).options);
}

/** The schemas that may govern the value one step further in. None means that there is no such place. */
export function stepInto(schemas: Schema[], step: PathSegment): Schema[] {
  const children = optionsOf(schemas).flatMap((option) => childrenOf(option, step));
  return [...new Set(children)].filter((child) => child !== false);
}

function childrenOf(option: Option, step: PathSegment): Schema[] {
  const { type, prefixItems = [], items = true, properties = {}, patternProperties = {} } = option;
  if (type === undefined) return [true];
  if (type === "array" && step === EACH) return [...prefixItems, items];
  if (type === "array" && typeof step === "number") return [prefixItems[step] ?? items];
  if (type !== "object") return [];
  const entries = isMap(option)
    ? [...Object.values(patternProperties), option.additionalProperties ?? true]
    : [];
  if (step === EACH) return [...Object.values(properties), ...entries];
  const named = own(properties, String(step));
  return named === undefined ? entries : [named];
}

/** The schemas at a path, or a sentence on where the path leaves the schema. */
export function follow(root: Schema, path: PathSegment[]): Schema[] | string {
  let schemas = [root];
  for (const [index, step] of path.entries()) {
    let next = stepInto(schemas, step);
    // `items.x` is short for `items[].x`.
    if (next.length === 0 && optionsOf(schemas).some(({ type }) => type === "array")) {
      schemas = stepInto(schemas, EACH);
      next = typeof step === "string" ? stepInto(schemas, step) : [];
    }
    if (next.length === 0) return noSuchField(schemas, formatPath(path.slice(0, index + 1)));
    schemas = next;
  }
  return schemas;
}

export function noSuchField(parents: Schema[], name: string): string {
  const names = new Set(optionsOf(parents).flatMap(({ properties = {} }) => Object.keys(properties)));
  const choice = names.size > 0 ? ` Use ${alternatives([...names])}.` : "";
  return `The schema has no field "${name}".${choice}`;
}
