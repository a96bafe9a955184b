import { z } from "zod";

const Lifetime = z.enum(["5m", "1h"]);

export const Marker = z.object({
  /** The index of the block that carries the marker. */
  block: z.number(),
  name: z.string(),
  ttl: Lifetime,
  reason: z.string(),
});
export type Marker = z.infer<typeof Marker>;

/** `false` sends no markers. `ttl` fixes their lifetime; `documents` always or never caches the documents. */
export const CacheOverride = z.union([
  z.literal(false),
  z.strictObject({ ttl: Lifetime.optional(), documents: z.boolean().optional() }),
]);
export type CacheOverride = z.infer<typeof CacheOverride>;
