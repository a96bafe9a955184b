import { isObject } from "../lib/json.ts";

/** The segment `[]`: every item of an array. */
export const EACH = Symbol("each");

/** A property name, an array index, or every item. */
export type PathSegment = string | number | typeof EACH;

/** One place in a value, and what is there (`undefined` if nothing is). */
export interface Field {
  path: PathSegment[];
  value: unknown;
}

const SEGMENT = /\[(?:\s*("(?:[^"\\]|\\["\\])*")\s*|\s*'([^']*)'\s*|([^[\]]*))\]|[^.[\]]+/g;
const PLAIN_KEY = /^(?![\s$/#]|\d+$|\*$)[^.[\]]+(?<!\s)$/;

/**
 * Reads `a.b`, `items[].x`, `items[2].x` and `a["odd.key"]`, and their other spellings: `items[*].x`,
 * `items.*.x`, `items.2.x`, `$.a.b` and `/a/b`. `$` alone is the whole value.
 */
export function parsePath(text: string): PathSegment[] {
  const path = text.trim();
  if (/^#?\//.test(path)) {
    const keys = path.split("/").slice(1);
    return keys.map((key) => bareSegment(key.replaceAll("~1", "/").replaceAll("~0", "~")));
  }
  const steps = path.replace(/^\$(?=[.[]|$)/, "").matchAll(SEGMENT);
  return Array.from(steps, ([bare, doubleQuoted, singleQuoted, bracketed]) => {
    if (doubleQuoted) return doubleQuoted.slice(1, -1).replace(/\\(.)/g, "$1");
    return singleQuoted ?? bareSegment(bracketed?.trim() ?? bare);
  });
}

function bareSegment(text: string): PathSegment {
  if (text === "" || text === "*") return EACH;
  return /^(0|[1-9]\d{0,8})$/.test(text) ? Number(text) : text;
}

/** The one spelling that reports use. */
export function formatPath(path: readonly PathSegment[]): string {
  const steps = path.map((step, index) => {
    if (step === EACH) return "[]";
    if (typeof step === "number") return `[${step}]`;
    if (!PLAIN_KEY.test(step)) return `["${step.replace(/["\\]/g, "\\$&")}"]`;
    return index === 0 ? step : `.${step}`;
  });
  return steps.join("") || "$";
}

/** The fields of `value` that a path names. An array that is absent or empty gives one field with no value. */
export function fieldsAt(value: unknown, path: readonly PathSegment[], from: PathSegment[] = []): Field[] {
  const [step, ...rest] = path;
  if (step === undefined) return [{ path: from, value }];
  if (Array.isArray(value) && value.length > 0) {
    if (typeof step === "number") return fieldsAt(value[step], rest, [...from, step]);
    // `items.x` is read as `items[].x`, which is all that it can mean.
    return value.flatMap((item, index) => fieldsAt(item, step === EACH ? rest : path, [...from, index]));
  }
  if (!isObject(value)) return [{ path: [...from, ...path], value: undefined }];
  const keys = step === EACH ? Object.keys(value) : [String(step)];
  return keys.flatMap((key) =>
    fieldsAt(Object.hasOwn(value, key) ? value[key] : undefined, rest, [...from, key]),
  );
}
