import { z } from "zod";
import { Marker } from "./marker.ts";

export const CacheCause = z.enum([
  "first_use",
  "expired",
  "under_minimum",
  "not_worth_writing",
  "history_cut",
  "prefix_changed",
  "disabled",
]);
export type CacheCause = z.infer<typeof CacheCause>;

export const CacheReport = z.object({
  markers: z.array(Marker),
  /** `hit`: all that could be expected was read. `partial`: some of it. `miss`: nothing was read. */
  outcome: z.enum(["hit", "partial", "miss"]),
  /** Null on a hit. */
  cause: CacheCause.nullable(),
  reason: z.string(),
  /** The block that changed, or else the last one that a hit would have read. */
  block: z.string().optional(),
  /** With `prefix_changed`: the variables in that block, when they changed it. */
  variables: z.array(z.string()).optional(),
  /** With `prefix_changed`: the release that changed it, as a prompt's reference or as `agent:ID@vN`. */
  release: z.string().optional(),
  /** Tokens that a hit would have read and this run did not. */
  lostTokens: z.number(),
  /** What they cost beyond a read, in whole billionths of a dollar. Null when the model has no prices. */
  lostUsd: z.number().nullable(),
});
export type CacheReport = z.infer<typeof CacheReport>;

export type MissCause = Pick<CacheReport, "cause" | "reason" | "block" | "variables" | "release">;
