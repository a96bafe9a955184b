import type { BatchItem } from "../write.ts";

/** How one record is imported. */
export interface Plan {
  /** Such as `Version 2 of prompt prompt_…`. */
  subject: string;
  /** SQL that gives `created`, `unchanged`, or else the reason for a conflict. */
  verdict: string;
  values: unknown[];
  /** Run only when the verdict is `created`. */
  steps: BatchItem[];
}
