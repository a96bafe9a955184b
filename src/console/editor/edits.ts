import type { JsonObject } from "../../core/lib/json.ts";

/** The fields of a form that differ from what it began with. */
export function editedFields(before: object, after: object): string[] {
  const old = new Map(Object.entries(before));
  return Object.entries(after).flatMap(([field, value]) =>
    JSON.stringify(value) === JSON.stringify(old.get(field)) ? [] : field,
  );
}

export function pick(values: object, fields: string[]): object {
  return Object.fromEntries(Object.entries(values).filter(([field]) => fields.includes(field)));
}

/** What a deleted record had that its form does not show. A user's own must not come back as the whole account's. */
export function ownershipOf(deleted: { userId: string; metadata: JsonObject } | undefined): {
  userId?: string;
  metadata?: JsonObject;
} {
  return { userId: deleted?.userId || undefined, metadata: deleted?.metadata };
}
