// What people type and drop, as values for the API.

import { PreambleError } from "../client/index.ts";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";

/** `param` is the pointer to the field, for a form that marks it. */
export function inputError(message: string, param?: string): PreambleError {
  return new PreambleError("validation_failed", message, { param });
}

/** Blank is undefined. The value's shape is for the API to check. */
export function parseJsonField<Value>(label: string, text: string, param?: string): Value | undefined {
  try {
    return text.trim() ? parseJson(text) : undefined;
  } catch (error) {
    throw inputError(`${label} is not JSON. ${messageOf(error)}`, param);
  }
}

export function parseNumber(label: string, text: string, param?: string): number | undefined {
  if (!text.trim()) return undefined;
  if (/^\d+(\.\d+)?$/.test(text.trim())) return Number(text);
  throw inputError(
    `${label} is "${text}". Write a number in digits, with no separator but a decimal point.`,
    param,
  );
}

export async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw inputError(`${file.name} is not UTF-8 text. Save it as that, or paste its text.`);
  }
}
