import { z } from "zod";
import { Text } from "../core/lib/text.ts";

export const MAX_SCORES = 20;

export const ScoreName = z
  .string()
  .regex(/^[A-Za-z][\w.-]{0,63}$/, "Expected up to 64 letters, digits, dots, _ or -, with a letter first.");

export const ScoreCreate = z.strictObject({
  name: ScoreName,
  value: z
    .union([z.number().min(0).max(1), z.boolean()], "Expected a number from 0 to 1, or a boolean.")
    .describe("Higher is better. True is 1, and false is 0."),
  comment: Text.max(2_000).optional(),
});
export type ScoreCreate = z.infer<typeof ScoreCreate>;

export const Score = z
  .object({ runId: z.string(), name: z.string(), value: z.number(), comment: z.string().nullable() })
  .meta({ id: "Score" });
export type Score = z.infer<typeof Score>;
