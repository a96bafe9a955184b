import type { BatchItem, Change } from "../write.ts";

/** How one record is imported. */
export interface Plan {
  /** Such as `Version 2 of prompt prompt_…`. */
  subject: string;
  /** SQL, bound to `values`, that gives `created` if the account lacks the record, `unchanged`, or why it conflicts. */
  verdict: string;
  values: unknown[];
  /** Run only when the verdict is `created`. */
  writes: BatchItem[];
  /** Its entry in the audit trail of its prompt or agent. */
  change?: Required<Change>;
}
