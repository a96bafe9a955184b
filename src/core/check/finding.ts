import { z } from "zod";
import { Warning } from "../result/warning.ts";

/** Token counts are estimates. */
export const Finding = Warning.extend({
  severity: z.enum(["error", "warning"]),
  variable: z.string().optional(),
  /** Fixed text that the variable keeps out of the cache. */
  strandedTokens: z.number().optional(),
  /** How much more 1,000 calls pay for that text than if it were cached. Null when the price is unknown. */
  costPer1000CallsUsd: z.number().nullable().optional(),
  prefixTokens: z.number().optional(),
  cacheMinimum: z.number().optional(),
});
export type Finding = z.infer<typeof Finding>;
