import { z } from "zod";
import { LargeInteger, objectFrom, parseJson } from "./json-exact.ts";

export type JsonObject = Record<string, unknown>;

export const MAX_JSON_DEPTH = 64;

export function isObject(value: unknown): value is JsonObject {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LargeInteger)
  );
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => isDeeperThan(child, depth - 1));
}

/** Passes an object through untouched: Zod's record parser would copy it and drop a `__proto__` key. */
export const JsonObject = z
  .custom<JsonObject>(isObject, "Expected a JSON object.")
  .refine((value) => !isDeeperThan(value, MAX_JSON_DEPTH), {
    error: `Nested more than ${MAX_JSON_DEPTH} levels deep.`,
    abort: true,
  })
  .meta({ type: "object", additionalProperties: true });

/** JSON with sorted keys, except under `properties`, whose order is the order the model writes in. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(sortKeys(value));
}

function sortKeys(value: unknown, isPropertyMap = false): unknown {
  if (Array.isArray(value)) return value.map((item) => sortKeys(item));
  if (!isObject(value)) return value;
  if (isPropertyMap) return objectFrom(Object.entries(value).map(([key, child]) => [key, sortKeys(child)]));
  // JavaScript then lists keys such as "2024" first. Stored fingerprints depend on that.
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key], key === "properties")]));
}

/** A copy whose keys are in canonical order, so that equal values are equal bytes on the wire. */
export function canonical<T>(value: T): T {
  return parseJson(canonicalJson(value));
}

export function jsonPointer(path: readonly PropertyKey[]): string {
  return path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}
