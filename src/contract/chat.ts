import { z } from "zod";
import { JsonObject } from "../core/lib/json.ts";
import { Text } from "../core/lib/text.ts";
import { FITS_METADATA } from "./common.ts";
import { CallBody } from "./generation.ts";

const MAX_MESSAGES = 20;
const MAX_PARTS = 200;
const MAX_HISTORY = 400;
/** The AI SDK sends back every step of a tool loop. */
const MAX_TOOL_PARTS = 1000;

/** As a `messageId`, whichever answer is the session's last. */
export const LAST_ANSWER = "last";

const Id = Text.min(1).max(256);

/** Any JSON value, under the same limit of depth as an object. */
const JsonValue = z
  .unknown()
  .refine((value) => JsonObject.safeParse({ value }).success, { error: "Nested too deeply.", abort: true });

// Messages and parts are not strict: `useChat` adds fields of its own, such as `state` and `providerMetadata`.
const UserPart = z.union([
  z.object({ type: z.literal("text"), text: Text }),
  z.object({
    type: z.literal("file"),
    mediaType: z.string(),
    url: z
      .string()
      .describe("A base64 data URL of a JPEG, PNG, GIF or WebP image, or of a PDF or Word file."),
    filename: Text.max(256).optional(),
  }),
  z.object({ type: z.templateLiteral(["data-", z.string()]) }).describe("The app's own. It is ignored."),
]);

const UserMessage = z.object({
  id: Id,
  role: z.literal("user"),
  parts: z.array(UserPart).min(1).max(MAX_PARTS),
  metadata: JsonValue.refine(...FITS_METADATA).optional(),
});
export type UserMessage = z.infer<typeof UserMessage>;

const AssistantMessage = z
  .object({
    id: Id,
    role: z.literal("assistant"),
    parts: z
      .array(
        z.object({
          type: z.string(),
          toolCallId: Id.optional(),
          state: z.string().optional(),
          output: JsonValue.optional(),
          errorText: Text.optional(),
        }),
      )
      .max(MAX_TOOL_PARTS),
  })
  .describe("The last answer with its tool parts filled in, which is how the AI SDK returns tool results.");
export type AssistantMessage = z.infer<typeof AssistantMessage>;

const NewMessage = z.discriminatedUnion("role", [UserMessage, AssistantMessage]);
export type NewMessage = z.infer<typeof NewMessage>;

const TextParts = z
  .array(
    z.discriminatedUnion(
      "type",
      [z.object({ type: z.literal("text"), text: Text }), z.object({ type: z.literal("step-start") })],
      {
        error: "History holds only text. Leave this part out, or tell it as text.",
      },
    ),
  )
  .max(MAX_PARTS);

/** As a prompt's turn (`text`), a Messages API message (`content`) or the AI SDK's (`parts`). */
const PastMessage = z
  .strictObject({
    id: Id.optional(),
    role: z.enum(["user", "assistant"], {
      error: 'Expected "user" or "assistant". System text belongs to the agent or the prompt.',
    }),
    text: Text.optional(),
    content: z.union([Text, TextParts], { error: "Expected text, or a list of text blocks." }).optional(),
    parts: TextParts.optional(),
  })
  .refine(
    ({ text, content, parts }) => [text, content, parts].filter((one) => one !== undefined).length === 1,
    {
      path: ["text"],
      error: "Send exactly one of text, content and parts.",
    },
  );
export type PastMessage = z.infer<typeof PastMessage>;

export const ToolResult = z
  .strictObject({ toolCallId: Id, output: JsonValue.optional(), errorText: Text.optional() })
  .refine((result) => (result.output === undefined) !== (result.errorText === undefined), {
    path: ["output"],
    error: "Send exactly one of output and errorText.",
  });
export type ToolResult = z.infer<typeof ToolResult>;

export const ChatBody = CallBody.extend({
  messages: z.array(NewMessage).min(1).max(MAX_MESSAGES).optional().describe("New ones, not the history."),
  message: NewMessage.optional(),
  history: z
    .array(PastMessage)
    .max(MAX_HISTORY)
    .optional()
    .describe("With a session's first turn: what was said before it, oldest first."),
  toolResults: z.array(ToolResult).min(1).max(MAX_TOOL_PARTS).optional(),
  trigger: z.enum(["submit-message", "regenerate-message"]).optional(),
  messageId: Id.optional().describe(
    'The answer to regenerate, or "last". By default the last, unless the message is new to the session.',
  ),
  refresh: z.boolean().optional().describe("Takes the current agent and prompt as the session's prefix."),
  functions: z.unknown().optional().describe("Not supported. Tools belong to the agent or the prompt."),
})
  .refine((body) => (body.messages ?? body.message ?? body.promptId ?? body.toolResults) !== undefined, {
    path: ["messages"],
    error: "Send messages, promptId (a stored prompt) or toolResults.",
  })
  .refine((body) => !(body.messages && body.message), {
    path: ["message"],
    error: "Send message or messages, not both.",
  })
  .refine((body) => body.question === undefined || (body.promptId && !body.messages && !body.message), {
    path: ["question"],
    error: "A question goes with promptId, in place of messages.",
  })
  .meta({ id: "ChatRequest" });
export type ChatBody = z.infer<typeof ChatBody>;
