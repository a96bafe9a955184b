import { z } from "zod";
import { JsonObject } from "../core/lib/json.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { DEFAULT_MODEL } from "../core/models/catalog.ts";
import { AgentId, Metadata } from "./common.ts";
import { PromptRef } from "./prompts.ts";

/** The one field of a Messages API body that is Preamble's own. It never reaches the provider. */
export const PreambleField = z.strictObject({
  promptId: PromptRef.describe("An id, a name, name@v3, name@v3+a1b2c3d4 or name@label."),
  variables: JsonObject.optional(),
});
export type PreambleField = z.infer<typeof PreambleField>;

const EXAMPLE = { model: DEFAULT_MODEL, messages: [{ role: "user", content: "Hello" }] };

// These two are for the OpenAPI document only. A body is the provider's to validate.
export const CountRequest = z
  .looseObject({
    model: z.string().optional().describe("Required, unless `preamble` names a prompt."),
    messages: z.array(JsonObject),
    preamble: PreambleField.optional(),
  })
  .meta({ examples: [EXAMPLE] });

export const MessagesRequest = CountRequest.extend({
  max_tokens: z.int().optional().describe("Required, unless `preamble` names a prompt."),
}).meta({ examples: [{ ...EXAMPLE, max_tokens: 1000 }] });

export const SessionName = z
  .string()
  .regex(/^[ -~]{1,256}$/, "Expected 1 to 256 printable ASCII characters.")
  .refine((name) => name !== "*", 'The daily totals use "*" for all sessions together. Choose another name.');

const MetadataHeader = z
  .string()
  .transform((text, context) => {
    try {
      return parseJson(text);
    } catch {
      context.addIssue('Expected a JSON object, such as {"customer": "acme"}.');
      return z.NEVER;
    }
  })
  .pipe(Metadata);

export const MessagesHeaders = z.object({
  "anthropic-version": z
    .string("The provider needs this header, as in 2026-10-21.")
    .meta({ examples: ["2026-10-21"] }),
  "preamble-agent": AgentId.default("default").describe("The agent that the run counts under."),
  "preamble-session": SessionName.optional().describe("Your own name for the conversation."),
  "preamble-metadata": MetadataHeader.optional().describe("A JSON object, recorded with the run."),
  "preamble-cache": z.literal("keep").optional().describe("Leaves your cache markers as they are."),
});
export type MessagesHeaders = z.infer<typeof MessagesHeaders>;

/** The provider's envelope. In one of Preamble's own errors, `details.error_code` is Preamble's code. */
export const ProvidersError = z
  .object({
    type: z.literal("error"),
    error: z.object({ type: z.string(), message: z.string(), details: JsonObject.optional() }),
    request_id: z.string(),
  })
  .meta({ id: "ProvidersError" });
export type ProvidersError = z.infer<typeof ProvidersError>;
