import { z } from "zod";
import { type IdPrefix, idPattern } from "../core/lib/ids.ts";
import { JsonObject } from "../core/lib/json.ts";
import { hasUnsafeInteger, UNSAFE_INTEGER } from "../core/lib/json-exact.ts";
import { Text } from "../core/lib/text.ts";

export const MAX_BODY_BYTES = 15 * 1024 * 1024;
const MAX_METADATA_BYTES = 128 * 1024;

export function id(prefix: IdPrefix): z.ZodString {
  return z.string().regex(idPattern(prefix), `Expected "${prefix}_" and 16 letters or digits.`);
}

export const AgentId = z
  .string()
  .regex(/^(ag_[0-9A-Za-z]{16}|default)$/, 'Expected "ag_" and 16 letters or digits, or "default".');

export const Name = Text.trim().min(1).max(80);
export const Timestamp = z.iso.datetime();
export const UserId = Text.max(256);
export const VersionNumber = z.int().min(1).max(2_147_483_647);
export const VersionParam = z.coerce.number().pipe(VersionNumber);

export const FITS_METADATA: [(metadata: unknown) => boolean, string] = [
  (metadata) => new Blob([JSON.stringify(metadata)]).size <= MAX_METADATA_BYTES,
  "Metadata is limited to 128 KiB as JSON.",
];

export const Metadata = JsonObject.refine(...FITS_METADATA).refine(
  (metadata) => !hasUnsafeInteger(metadata),
  UNSAFE_INTEGER,
);

export const IfMatch = z.object({
  "if-match": z
    .string()
    .optional()
    .describe("The record's ETag. The change is refused if it is out of date."),
});

export function pageQuery(maxLimit: number, defaultLimit = 50) {
  return {
    cursor: z.string().trim().min(1).max(4096).optional(),
    limit: z.coerce.number().int().min(1).max(maxLimit).default(defaultLimit),
  };
}

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), nextCursor: z.string().nullable() });
}

/** A list's query as the client takes it. */
export type ListQuery<Query extends z.ZodType> = Partial<z.output<Query>>;

export const SOME_FIELD: [(body: object) => boolean, string] = [
  (body) => Object.keys(body).length > 0,
  "Send at least one field to change.",
];

export const ErrorBody = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      param: z.string().optional(),
      details: JsonObject.optional(),
    }),
  })
  .meta({ id: "Error" });
export type ErrorBody = z.infer<typeof ErrorBody>;
