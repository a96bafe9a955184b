import { z } from "zod";
import { BLOCK_KINDS, type Prefix } from "../context/block.ts";
import type { Model } from "../models/catalog.ts";
import type { Reuse } from "./reuse.ts";

const Ttl = z.enum(["5m", "1h"]);

export const Marker = z.object({
  /** The index of the block that carries the marker. */
  block: z.number(),
  name: z.string(),
  ttl: Ttl,
  reason: z.string(),
});
export type Marker = z.infer<typeof Marker>;

/** `false` sends no markers. `ttl` fixes their lifetime; `documents` always or never caches the documents. */
export const CacheOverride = z.union([
  z.literal(false),
  z.strictObject({ ttl: Ttl.optional(), documents: z.boolean().optional() }),
]);
export type CacheOverride = z.infer<typeof CacheOverride>;

export interface PlanOptions {
  override?: CacheOverride;
  chat: boolean;
}

export function planMarkers(
  prefixes: Prefix[],
  _reuse: Reuse,
  model: Model,
  _now: number,
  { override, chat }: PlanOptions,
): Marker[] {
  if (override === false) return [];
  const stable = prefixes.findLastIndex(
    ({ kind }) => BLOCK_KINDS.indexOf(kind) < BLOCK_KINDS.indexOf("system_variable"),
  );
  const documents = override?.documents ? prefixes.findLastIndex(({ kind }) => kind === "document") : -1;
  const wanted = [stable, documents, chat ? prefixes.length - 1 : -1];
  return prefixes.flatMap(({ name, end }, block) =>
    wanted.includes(block) && end >= model.cacheMinimum
      ? [{ block, name, ttl: override?.ttl ?? "5m", reason: "No history yet: likely to be sent again." }]
      : [],
  );
}
