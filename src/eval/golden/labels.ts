import { isObject } from "../../core/json.ts";
import { EACH, formatPath, type Step } from "../../core/output/grounding/path.ts";
import { sameValue } from "../equality.ts";
import { badInput } from "../text-file.ts";
import { readBoolean, readDate, readJsonCell, readNumber } from "./cell.ts";
import { type Shape, typeOf } from "./shape.ts";

/** The right value of one field. A list is one field, and each property of an object is its own. */
export interface Label {
  path: Step[];
  value: unknown;
  inSchema: boolean;
}

/** In a CSV cell: this field is not scored in this case. An empty cell expects null. */
const UNLABELLED = "?";

/** `delimiter` is given when the value is the text of a CSV cell. */
export function readLabels(root: Shape, path: Step[], value: unknown, delimiter?: string): Label[] {
  if (path.includes(EACH)) throw badInput("Give the whole list as JSON, or name one item, as in items[0].");
  const shape = path.reduce<Shape | undefined>((parent, step) => parent?.child(step), root);
  if (delimiter && typeof value === "string") {
    if (value === UNLABELLED) return [];
    return readLabels(root, path, fromCell(value, shape, delimiter));
  }
  if (isObject(value) && (!shape || allows(shape, value))) {
    return Object.entries(value).flatMap(([key, child]) => readLabels(root, [...path, key], child));
  }
  return [{ path, value: shape ? typed(value, shape, path) : value, inSchema: shape !== undefined }];
}

function fromCell(text: string, shape: Shape | undefined, delimiter: string): unknown {
  if (text === "" || /^null$/i.test(text)) return null;
  if (shape?.types.size) return shape.types.has("string") ? text : fromText(text, shape, delimiter);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function fromText(text: string, { types }: Shape, delimiter?: string): unknown {
  const number = types.has("number") || types.has("integer") ? readNumber(text, delimiter) : undefined;
  const boolean = types.has("boolean") ? readBoolean(text) : undefined;
  return number ?? boolean ?? (types.has("array") || types.has("object") ? readJsonCell(text) : text);
}

function allows({ types }: Shape, value: unknown): boolean {
  return types.size === 0 || types.has(typeOf(value)) || (typeof value === "number" && types.has("number"));
}

/** The value as the schema would have it, or an error: a label that no valid answer can equal is a mistake. */
function typed(given: unknown, shape: Shape, path: Step[]): unknown {
  const refuse = (wanted: string): Error =>
    badInput(`${formatPath(path)} is ${JSON.stringify(given).slice(0, 80)}, but the schema wants ${wanted}.`);
  if (given === null) {
    if (shape.nullable) return null;
    throw refuse(`a value. To leave a field unscored, omit its key or put ${UNLABELLED} in its cell`);
  }
  const value = typeof given === "string" && !allows(shape, given) ? fromText(given.trim(), shape) : given;
  if (!allows(shape, value)) throw refuse([...shape.types].join(" or "));
  if (shape.choices) {
    const choice = shape.choices.find((candidate) => sameValue(value, candidate));
    if (choice === undefined) throw refuse(`one of ${JSON.stringify(shape.choices).slice(1, -1)}`);
    return choice;
  }
  if (shape.isDate && typeof value === "string") {
    const date = readDate(value.trim());
    if (!date)
      throw refuse("a date as YYYY-MM-DD. If a spreadsheet changed it, format the column as yyyy-mm-dd");
    return date;
  }
  const typedChild = (child: unknown, step: string | number): unknown => {
    const childShape = shape.child(step);
    return childShape ? typed(child, childShape, [...path, step]) : child;
  };
  if (Array.isArray(value)) return value.map(typedChild);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, typedChild(child, key)]));
}
