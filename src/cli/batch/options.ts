import type { CallOptions } from "../options.ts";

export interface BatchOptions extends CallOptions {
  questions?: string;
  out: string;
  fresh?: boolean;
  dryRun?: boolean;
}
