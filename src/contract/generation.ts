import type { z } from "zod";
import { CallOptions } from "../core/call.ts";
import { Text } from "../core/lib/text.ts";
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
