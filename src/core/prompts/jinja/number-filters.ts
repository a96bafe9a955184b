import { hasUnsafeInteger, LargeInteger, UNSAFE_INTEGER } from "../../lib/json-exact.ts";
import { excerpt } from "../text.ts";
import type { Run } from "./run.ts";
import { asInteger, asNumber, asString, describe } from "./values.ts";

/** Jinja would give 0 for text that is no number. That would be a silent wrong value in a prompt. */
export function toNumber(run: Run, value: unknown, fallback: unknown): number {
  if (value instanceof LargeInteger) return asNumber(run, value);
  const text = typeof value === "string" ? asString(run, value).trim() : undefined;
  const readable = text === undefined ? typeof value !== "object" : /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(text);
  if (readable && Number.isFinite(Number(value))) return Number(value);
  if (fallback !== undefined) return asNumber(run, fallback);
  const shown = text === undefined ? describe(value) : `"${excerpt(text)}"`;
  return run.fail(`Cannot read ${shown} as a number. Send a number, or give a default, as in | int(0).`);
}

/** To the nearest; an exact tie goes to the even digit, as in Jinja. */
export function round(run: Run, value: unknown, precision: unknown = 0, method: unknown = "common"): number {
  const [number, digits] = [asNumber(run, value), asInteger(run, precision)];
  if (digits < 0 || digits > 15) run.fail("The precision must be from 0 to 15.");
  if (method === "ceil" || method === "floor") return Math[method](number * 10 ** digits) / 10 ** digits;
  if (method !== "common") run.fail('The method must be "common", "ceil" or "floor".');
  return isTie(number, digits)
    ? (2 * Math.round((number * 10 ** digits) / 2)) / 10 ** digits
    : Number(number.toFixed(digits));
}

function isTie(number: number, digits: number): boolean {
  return Math.abs(number * 2 ** (digits + 1)) % 2 === 1;
}

/** As Python's `%.2f` writes it. JavaScript takes an exact tie away from zero, and Python to the even digit. */
export function toFixed(run: Run, value: unknown, digits: number): string {
  const number = asNumber(run, value);
  if (hasUnsafeInteger(number)) run.fail(UNSAFE_INTEGER);
  const cut = number.toFixed(digits + 1).replace(/\.?\d$/, "");
  return isTie(number, digits) && /[02468]$/.test(cut) ? cut : number.toFixed(digits);
}

export function toInteger(run: Run, value: unknown, fallback: unknown): number | LargeInteger {
  return value instanceof LargeInteger ? value : Math.trunc(toNumber(run, value, fallback));
}
