// `JSON.parse` rounds large integers, and moves keys such as "2024" to the front in ascending order. `parseJson`
// does neither. What it returns needs no writer of its own: `JSON.stringify` gives the digits and the order back.

import { closingQuote } from "./json-size.ts";

/** A whole number beyond ±(2^53 − 1). `String(n)` and `BigInt(n)` give its value. */
export class LargeInteger {
  readonly digits: string;
  /** An own property, so that `structuredClone` throws where it would otherwise make this a plain object. */
  readonly toJSON = toRawJson;
  #value: bigint | undefined;

  constructor(value: bigint | string) {
    this.digits = String(value);
    if (!/^-?[1-9]\d*$/.test(this.digits))
      throw new TypeError("A LargeInteger takes a whole number's digits.");
  }

  toString(): string {
    return this.digits;
  }

  valueOf(): bigint {
    this.#value ??= BigInt(this.digits);
    return this.#value;
  }
}

function toRawJson(this: LargeInteger): unknown {
  // TypeScript's library does not declare it yet.
  return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(this.digits);
}

/** A number where one can hold the value exactly. */
export function exactInteger(value: bigint | string): number | LargeInteger {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : new LargeInteger(value);
}

export function isNumeric(value: unknown): value is number | LargeInteger {
  return typeof value === "number" || value instanceof LargeInteger;
}

/** Like `Object.fromEntries`, but keys such as "2024" keep their place. Spreading the result moves them again. */
export function objectFrom<Value>(entries: readonly (readonly [string, Value])[]): Record<string, Value> {
  const object = Object.fromEntries(entries);
  if (!mayBeReordered(object)) return object;
  const order = entries.map(([key]) => key);
  if (Object.keys(object).every((key, index) => key === order[index])) return object;
  return new Proxy(object, {
    ownKeys: () => [
      ...new Set([...order.filter((key) => Object.hasOwn(object, key)), ...Reflect.ownKeys(object)]),
    ],
  });
}

/** JavaScript lists the keys that it moves first, so only the first needs a look. */
function mayBeReordered(object: object): boolean {
  for (const key in object) return key.charCodeAt(0) <= "9".charCodeAt(0);
  return false;
}

/** Throws as `JSON.parse` does. Text with no large integer and no key such as "2024" is parsed only by that. */
export function parseJson(text: string): ReturnType<typeof JSON.parse> {
  const value = JSON.parse(text);
  return mayBeInexact(value) ? parseExactly(text) : value;
}

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** A deep copy, where `structuredClone` would throw. */
export function copyJson<Value>(value: Value): Value {
  return parseJson(JSON.stringify(value));
}

/** The value as `JSON.parse` reads it: each large integer rounded, and keys such as "2024" moved. */
export function asPlainJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}

// Neither walk below recurses, because the depth of a value is checked only after it is parsed.

function mayBeInexact(root: unknown): boolean {
  const pending: object[] = [[root]];
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    if (!Array.isArray(parent) && mayBeReordered(parent)) return true;
    for (const child of Array.isArray(parent) ? parent : Object.values(parent)) {
      if (typeof child === "object" && child !== null) pending.push(child);
      else if (typeof child === "number" && Math.abs(child) > Number.MAX_SAFE_INTEGER) return true;
    }
  }
  return false;
}

/** The text is known to be valid, so commas and colons say nothing new. An object's keys and values alternate. */
function parseExactly(text: string): unknown {
  const tokens = /[{}[\]"]|[\w.+-]+/g;
  const outer: unknown[][] = [];
  let items: unknown[] = [];
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === "{" || token === "[") {
      outer.push(items);
      items = [];
    } else if (token === "}" || token === "]") {
      const closed = token === "]" ? items : objectFrom(pairsOf(items));
      items = outer.pop() ?? [];
      items.push(closed);
    } else if (token === '"') {
      tokens.lastIndex = closingQuote(text, match.index) + 1;
      items.push(JSON.parse(text.slice(match.index, tokens.lastIndex)));
    } else items.push(/^-?\d+$/.test(token) ? exactInteger(token) : JSON.parse(token));
  }
  return items[0];
}

function pairsOf(items: unknown[]): [string, unknown][] {
  const pairs: [string, unknown][] = [];
  for (let at = 0; at < items.length; at += 2) pairs.push([String(items[at]), items[at + 1]]);
  return pairs;
}

export const UNSAFE_INTEGER =
  "A whole number above 9,007,199,254,740,991 loses digits as a float. Give it as a string or a LargeInteger or, in JSON, in plain digits.";

/** Such a value is a float and not a `LargeInteger`, so it may not be the number that was written. */
export function hasUnsafeInteger(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(hasUnsafeInteger);
}
