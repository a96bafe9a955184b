import { z } from "zod";
import { JsonObject } from "../lib/json.ts";

export const Rule = z.strictObject({
  /** A CEL expression that is true of a valid value. */
  rule: z.string().min(1).max(2000),
  message: z.string().min(1).max(1000),
  path: z.string().max(500).optional(),
});
export type Rule = z.infer<typeof Rule>;

export const CiteOptions = z.strictObject({
  match: z.enum(["date", "number", "minorUnits", "days", "months", "years", "text", "quote"]).optional(),
  minLength: z.int().min(0).max(1000).optional(),
});
export type CiteOptions = z.infer<typeof CiteOptions>;

const citedPath = z.string().min(1).max(500);

export const Cite = z.union([z.array(citedPath).max(200), z.record(citedPath, CiteOptions)]);
export type Cite = z.infer<typeof Cite>;

export const DEFAULT_MAX_ATTEMPTS = 3;

export const ObjectOutput = z.strictObject({
  type: z.literal("object"),
  schema: JsonObject,
  rules: z.array(Rule).max(50).optional(),
  cite: Cite.optional(),
  maxAttempts: z.int().min(1).max(5).optional(),
  groundingDrop: z.boolean().optional(),
});
export type ObjectOutput = z.infer<typeof ObjectOutput>;

export const TextOutput = z.strictObject({
  type: z.literal("text"),
  /** Has the answer cite its documents. */
  cite: z.boolean().optional(),
});

export const Output = z.discriminatedUnion("type", [TextOutput, ObjectOutput]);
export type Output = z.infer<typeof Output>;

/** A request's schema replaces only the prompt's schema: its rules and cited fields hold unless the request sets them. */
export function resolveOutput(requested: Output | undefined, own: Output | undefined): Output | undefined {
  if (requested?.type !== "object" || own?.type !== "object") return requested ?? own;
  return {
    ...requested,
    rules: requested.rules ?? own.rules,
    cite: requested.cite ?? own.cite,
    maxAttempts: requested.maxAttempts ?? own.maxAttempts,
    groundingDrop: requested.groundingDrop ?? own.groundingDrop,
  };
}
