import { EACH, formatPath, type PathSegment } from "../../core/grounding/path.ts";
import { isObject } from "../../core/lib/json.ts";
import {
  hasUnsafeInteger,
  isNumeric,
  objectFrom,
  parseJson,
  UNSAFE_INTEGER,
} from "../../core/lib/json-exact.ts";
import { typeOf } from "../../core/output/schema/shape.ts";
import { badInput } from "../bad-input.ts";
import { sameValue } from "../score/equality.ts";
import { readBoolean, readDate, readDateTime, readJsonCell } from "./cell.ts";
import { NumberReader } from "./numbers.ts";
import type { Shape } from "./shape.ts";

/** The right value of one field. A list is one field, and each property of an object is its own. */
export interface Label {
  path: PathSegment[];
  value: unknown;
  inSchema: boolean;
}

/** In a CSV cell: this field is not scored in this case. An empty cell expects null. */
export const UNLABELLED = "?";

/** Each format that a spreadsheet rewrites: how to read it, and what to ask for when that fails. */
const FORMATS = [
  {
    name: "date",
    read: readDate,
    wanted: "a date as YYYY-MM-DD. If a spreadsheet changed it, format the column as yyyy-mm-dd",
  },
  {
    name: "date-time",
    read: readDateTime,
    wanted: "a date and time with an offset, such as 2026-03-01T10:00:00Z",
  },
  {
    name: "time",
    read: (text: string) => /^\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$/i.exec(text)?.[0],
    wanted: "a time as HH:MM:SS. If a spreadsheet changed it, format the column as hh:mm:ss",
  },
];

/** `numbers` is given when the value is the text of a CSV cell. */
export function readLabels(
  root: Shape,
  path: PathSegment[],
  value: unknown,
  numbers?: NumberReader,
): Label[] {
  if (path.includes(EACH)) throw badInput("Give the whole list as JSON, or name one item, as in items[0].");
  const shape = path.reduce<Shape | undefined>((parent, step) => parent?.child(step), root);
  if (numbers && typeof value === "string") {
    if (value === UNLABELLED) return [];
    return readLabels(root, path, fromCell(value, shape, numbers));
  }
  if (isObject(value) && (!shape || allows(shape, value))) {
    return Object.entries(value).flatMap(([key, child]) => readLabels(root, [...path, key], child));
  }
  return [{ path, value: shape ? typed(value, shape, path) : value, inSchema: shape !== undefined }];
}

function fromCell(text: string, shape: Shape | undefined, numbers: NumberReader): unknown {
  if (text === "" && shape?.types.has("array") && !shape.nullable) return [];
  if (text === "" || /^null$/i.test(text)) return null;
  if (shape?.types.size) return shape.types.has("string") ? text : fromText(text, shape, numbers);
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

function fromText(text: string, { types }: Shape, numbers = new NumberReader()): unknown {
  const isNumeric = types.has("number") || types.has("integer");
  const number = isNumeric ? numbers.read(text, !types.has("number")) : undefined;
  const boolean = types.has("boolean") ? readBoolean(text) : undefined;
  return number ?? boolean ?? (types.has("array") || types.has("object") ? readJsonCell(text) : text);
}

function allows({ types }: Shape, value: unknown): boolean {
  return types.size === 0 || types.has(typeOf(value)) || (isNumeric(value) && types.has("number"));
}

/** The value as the schema would have it, or an error: a label that no valid answer can equal is a mistake. */
function typed(given: unknown, shape: Shape, path: PathSegment[]): unknown {
  const refuse = (wanted: string): Error =>
    badInput(`${formatPath(path)} is ${JSON.stringify(given).slice(0, 80)}, but the schema wants ${wanted}.`);
  if (given === null) {
    if (shape.nullable) return null;
    throw refuse(`a value. To leave a field unscored, omit its key or put ${UNLABELLED} in its cell`);
  }
  const value = typeof given === "string" && !allows(shape, given) ? fromText(given.trim(), shape) : given;
  if (!allows(shape, value)) throw refuse([...shape.types].join(" or "));
  if (hasUnsafeInteger(value)) throw badInput(`${formatPath(path)}: ${UNSAFE_INTEGER}`);
  if (shape.choices) {
    const choice = shape.choices.find((candidate) => sameValue(value, candidate));
    if (choice === undefined) throw refuse(`one of ${JSON.stringify(shape.choices).slice(1, -1)}`);
    return choice;
  }
  const formats = FORMATS.filter(({ name }) => shape.formats.has(name));
  if (formats.length > 0 && formats.length === shape.formats.size && typeof value === "string") {
    const formatted = formats.map(({ read }) => read(value.trim())).find(Boolean);
    if (!formatted) throw refuse(formats.map(({ wanted }) => wanted).join(". It also takes "));
    return formatted;
  }
  const typedChild = (child: unknown, step: string | number): unknown => {
    const childShape = shape.child(step);
    return childShape ? typed(child, childShape, [...path, step]) : child;
  };
  if (Array.isArray(value)) return value.map(typedChild);
  if (!isObject(value)) return value;
  return objectFrom(Object.entries(value).map(([key, child]) => [key, typedChild(child, key)]));
}
