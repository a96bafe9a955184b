import { z } from "zod";
import { CallOptions } from "../core/call.ts";
import { Text } from "../core/lib/text.ts";
import { RunResult } from "../core/result/result.ts";
import { Metadata, UserId, VersionNumber } from "./common.ts";
import { PromptRef } from "./prompts.ts";

/** What generation and chat both take. */
export const CallBody = CallOptions.extend({
  promptId: PromptRef.optional().describe("An id, a name, name@v3, name@v3+a1b2c3d4 or name@label."),
  version: VersionNumber.optional().describe("Pins the agent's version."),
  userId: UserId.optional(),
  metadata: Metadata.optional(),
});
export type CallBody = z.infer<typeof CallBody>;

export const GenerationBody = CallBody.extend({
  prompt: Text.trim().min(1).optional().describe("A literal message, in place of promptId."),
  returnRequest: z
    .boolean()
    .optional()
    .describe("Adds the request that was sent to the result, as `sent`. It needs the read scope too."),
})
  .refine((body) => (body.prompt === undefined) !== (body.promptId === undefined), {
    path: ["prompt"],
    error: "Send exactly one of prompt (a literal message) and promptId (a stored prompt).",
  })
  .refine((body) => body.prompt === undefined || body.question === undefined, {
    path: ["question"],
    error: "A question goes with promptId. With prompt, that text is the question.",
  })
  .meta({ id: "GenerationRequest" });
export type GenerationBody = z.infer<typeof GenerationBody>;

export const GenerationResult = RunResult.extend({
  replayed: z
    .literal(true)
    .optional()
    .describe("For a retry, which gets the first answer and costs nothing."),
});
export type GenerationResult = z.infer<typeof GenerationResult>;

export const IdempotencyHeaders = z.object({
  "idempotency-key": Text.min(1)
    .max(256)
    .optional()
    .describe("A retry with the same key gets the first answer."),
});
