import { z } from "zod";
import { JsonObject } from "../core/lib/json.ts";
import { RunResult } from "../core/result/result.ts";
import { AgentConfig, AgentParams } from "./agents.ts";
import { id, Metadata, pageOf, pageQuery, Timestamp, UserId } from "./common.ts";
import { SourcePart } from "./source-parts.ts";

export const Session = z
  .object({
    id: id("ss"),
    tenantId: id("ten"),
    agentId: id("ag"),
    messageCount: z.number(),
    lastMessagePreview: z.string().nullable(),
    userId: z.string(),
    metadata: Metadata,
    createdAt: Timestamp,
    updatedAt: Timestamp,
  })
  .meta({ id: "Session" });
export type Session = z.infer<typeof Session>;

const turnsLeftOut = z.int().nonnegative().describe("How many of the oldest turns the model no longer sees.");

export const SessionDetail = Session.extend({
  agentVersion: z.number(),
  agentConfig: AgentConfig.extend({ name: z.string(), metadata: Metadata }),
  promptId: z.string().nullable().describe("The prompt that set the session's prefix."),
  turnsLeftOut,
  forkedFrom: z.null(),
}).meta({ id: "SessionDetail" });
export type SessionDetail = z.infer<typeof SessionDetail>;

export const ChatResult = RunResult.extend({
  sessionId: id("ss"),
  messageId: z.string().describe("The answer's id in the transcript."),
  turnsLeftOut,
  replayed: z.boolean().describe("True for a retry, which gets the stored answer and costs nothing."),
}).meta({ id: "ChatResult" });
export type ChatResult = z.infer<typeof ChatResult>;

/** The base API's account of a turn. Its `inputTokens` includes cache reads and writes. */
export const TurnUsage = z.object({
  tenantId: z.string(),
  agentId: z.string(),
  sessionId: z.string(),
  turnId: z.string(),
  userId: z.string(),
  metadata: JsonObject,
  commitId: z.string(),
  modelId: z.string(),
  status: z.literal("succeeded"),
  errorMessage: z.null(),
  startedAt: Timestamp,
  completedAt: Timestamp,
  measurementComplete: z.boolean(),
  durationMs: z.number(),
  modelDurationMs: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  reasoningTokens: z.null(),
  stepUsages: z.array(
    z.object({
      stepNumber: z.number(),
      inputTokens: z.number(),
      outputTokens: z.number(),
      reasoningTokens: z.null(),
    }),
  ),
});
export type TurnUsage = z.infer<typeof TurnUsage>;

export const AnswerMetadata = z.object({ blazingAgents: z.object({ usage: TurnUsage }), result: ChatResult });
export type AnswerMetadata = z.infer<typeof AnswerMetadata>;

const TextPart = z.object({ type: z.literal("text"), text: z.string() });
const FilePart = z.object({
  type: z.literal("file"),
  mediaType: z.string(),
  url: z.string(),
  filename: z.string().optional(),
});
const DocumentPart = z.object({
  type: z.literal("data-document"),
  data: z.object({
    id: z.string(),
    title: z.string().optional(),
    url: z.string().optional(),
    text: z.string().describe("As far as the model saw it. For a file, what was read from it."),
    mediaType: z.string().optional().describe("For a PDF or an image that the model saw as it is."),
    data: z.string().optional().describe("That file, in base64."),
  }),
});
const ToolPart = z.object({
  type: z.templateLiteral(["tool-", z.string()]),
  toolCallId: z.string(),
  state: z.enum(["input-available", "output-available", "output-error"]),
  input: z.unknown(),
  output: z.unknown().optional(),
  errorText: z.string().optional(),
});

const common = { id: z.string(), branchable: z.literal(false) };

/** A UI message of the AI SDK. */
export const Message = z
  .discriminatedUnion("role", [
    z.object({
      ...common,
      role: z.literal("user"),
      parts: z.array(z.union([TextPart, FilePart, DocumentPart])),
      metadata: z.unknown().optional(),
    }),
    z.object({
      ...common,
      role: z.literal("assistant"),
      parts: z.array(z.union([TextPart, SourcePart, ToolPart])),
      metadata: AnswerMetadata,
    }),
  ])
  .meta({ id: "Message" });
export type Message = z.infer<typeof Message>;

export const SessionParams = AgentParams.extend({ sessionId: id("ss") });
export const SessionsQuery = z.object({ userId: UserId.optional(), ...pageQuery(200) });
export const SessionDeleteQuery = z.object({ deleteArtifacts: z.enum(["true", "false"]).optional() });
export const SessionPage = pageOf(Session);

export const MessagesQuery = z
  .object({
    ...pageQuery(200),
    after: pageQuery(200).cursor.describe("A `latestCursor`. The page then holds later messages."),
  })
  .refine((query) => query.cursor === undefined || query.after === undefined, {
    path: ["after"],
    error: "Send cursor to go back or after to go forward, not both.",
  });
export type MessagesQuery = z.infer<typeof MessagesQuery>;

export const MessagePage = pageOf(Message).extend({ latestCursor: z.string().nullable() });
export type MessagePage = z.infer<typeof MessagePage>;
