import { z } from "zod";
import { ImageType, PDF_TYPE } from "../core/documents/document.ts";
import { Text } from "../core/lib/text.ts";
import { Effort, FallbackModels, Model } from "../core/models/catalog.ts";
import { Output } from "../core/output/spec.ts";
import { PromptMessage, Tool } from "../core/prompts/definition.ts";
import { ToolResult } from "./chat.ts";
import { AnswerMetadata } from "./sessions.ts";

// What a body holds. The schemas check an import; a body that we wrote is checked by its hash.

const NonBlank = Text.regex(/\S/);

const Content = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: NonBlank }),
  z.strictObject({
    type: z.literal("image"),
    source: z.strictObject({ type: z.literal("base64"), media_type: ImageType, data: z.base64() }),
  }),
  z.strictObject({
    type: z.literal("document"),
    source: z.strictObject({ type: z.literal("base64"), media_type: z.literal(PDF_TYPE), data: z.base64() }),
  }),
  z.strictObject({ type: z.literal("tool_use"), id: Text, name: Text, input: z.unknown() }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: Text,
    content: NonBlank,
    is_error: z.boolean().optional(),
  }),
  z.strictObject({ type: z.literal("thinking"), thinking: Text, signature: Text }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: Text }),
]);

/** Counted and hashed once, when the turn is saved. */
const HistoryBlock = z.strictObject({
  kind: z.literal("history"),
  name: z.literal("history"),
  place: z.enum(["user", "assistant"]),
  content: Content,
  tokens: z.int().nonnegative(),
  digest: z.string().regex(/^[0-9a-f]{16}$/),
});
export type HistoryBlock = z.infer<typeof HistoryBlock>;

/** Images and documents are large, so a message points to their blocks. */
const SentPart = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: Text }),
  z.strictObject({ type: z.literal("image"), block: z.int(), large: z.boolean(), filename: Text.optional() }),
  z.strictObject({
    type: z.literal("document"),
    block: z.int(),
    id: Text,
    title: Text.optional(),
    url: Text.optional(),
    /** What quotes are checked against, where the block does not hold just that. */
    text: Text.optional(),
    /** An earlier turn holds it, so the block only names it. */
    repeated: z.boolean().optional(),
    /** Only for an image. */
    large: z.boolean().optional(),
  }),
]);
export type SentPart = z.infer<typeof SentPart>;

const SentMessage = z.strictObject({
  id: Text,
  parts: z.array(SentPart).min(1),
  metadata: z.unknown().optional(),
});
export type SentMessage = z.infer<typeof SentMessage>;

export const StoredTurn = z.strictObject({
  messages: z.array(SentMessage),
  toolResults: z.array(ToolResult),
  /** The user's message as the model saw it, then the answer. A greeting given as history is an answer alone. */
  blocks: z.array(HistoryBlock).min(1),
  tokenizer: Model.shape.tokenizer,
  /** What the request held, which says whether thinking can be sent back. */
  thinking: z.strictObject({ prefix: z.string(), turns: z.int().nonnegative() }).optional(),
  /** Only release 0.1.0 wrote this, and nothing reads it. */
  outputKey: z.string().optional(),
  answer: AnswerMetadata,
});
export type StoredTurn = z.infer<typeof StoredTurn>;

/** A session's prefix, and the call that set it. */
export const StoredSetup = z.strictObject({
  setup: z.strictObject({
    model: z.string(),
    fallbackModels: FallbackModels.optional(),
    effort: Effort.optional(),
    tools: z.array(Tool),
    instructions: Text,
    included: z.array(z.strictObject({ ref: Text, system: Text })),
    system: z.strictObject({ head: Text, rest: Text, variables: z.array(Text) }),
    examples: Text,
    messages: z.array(PromptMessage.extend({ text: Text, variables: z.array(Text) })).optional(),
    maxTokens: z.int().positive().optional(),
    output: Output.optional(),
  }),
  origin: z.strictObject({
    agentVersion: z.int().positive(),
    promptId: z.string().nullable(),
    promptRef: z.string().nullable(),
    label: z.string().nullable(),
  }),
});
export type StoredSetup = z.infer<typeof StoredSetup>;

export const Claim = z.strictObject({ claim: z.string(), input: z.string() });
export type Claim = z.infer<typeof Claim>;
