import { z } from "zod";
import { Text } from "../lib/text.ts";

/** What helps people to find a prompt. None of it is sent to the model or counts towards the fingerprint. */
export const PromptDetails = z.strictObject({
  description: Text.trim().max(2000).optional(),
  tags: z
    .array(Text.trim().min(1).max(100))
    .max(50)
    .overwrite((tags) => [...new Set(tags)])
    .optional(),
  note: Text.trim().max(2000).optional().describe("What changed in this version."),
});
export type PromptDetails = z.infer<typeof PromptDetails>;
