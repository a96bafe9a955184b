import { z } from "zod";

/** One thing wrong with an answer, in words that a model or a person can act on. */
export const Problem = z.object({
  /** As in `parties[0].name`; `$` is the whole answer. */
  path: z.string(),
  message: z.string(),
  /** The offending value as JSON text, cut if long. Absent when the field is missing. */
  value: z.string().optional(),
});
export type Problem = z.infer<typeof Problem>;

/** An attempt that was not accepted. */
export const RepairAttempt = z.object({
  /** 1-based. */
  attempt: z.number(),
  stopReason: z.string(),
  /** What the model wrote, cut if long. */
  text: z.string(),
  errors: z.array(Problem),
});
export type RepairAttempt = z.infer<typeof RepairAttempt>;
