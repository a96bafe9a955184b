import { canonicalJson, type JsonObject } from "../core/lib/json.ts";

/** The old value of each field that `update` changes. An audit entry keeps it as `was`. */
export function formerValues(before: JsonObject, update: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(update)
      .filter(
        ([field, value]) => value !== undefined && canonicalJson(value) !== canonicalJson(before[field]),
      )
      .map(([field]) => [field, before[field]]),
  );
}
