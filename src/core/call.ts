import { z } from "zod";
import { CacheOverride } from "./cache/marker.ts";
import { Document } from "./documents/document.ts";
import { JsonObject } from "./lib/json.ts";
import type { Effort } from "./models/catalog.ts";
import type { Refine } from "./output/compile.ts";
import { Output } from "./output/spec.ts";
import type { Tool } from "./prompts/definition.ts";
import type { Included, Prompt } from "./prompts/prompt.ts";
import type { RenderedMessage } from "./prompts/render.ts";
import type { Content, Reply } from "./provider.ts";
import type { Block, HistoryTurn } from "./request/block.ts";
import type { RunResult } from "./result/result.ts";

export const MAX_DOCUMENTS = 1000;

export { Document };

/** What a caller may set on any call, over HTTP or in the library. */
export const CallOptions = z.strictObject({
  variables: JsonObject.optional(),
  question: z.string().optional(),
  documents: z
    .array(Document)
    .max(
      MAX_DOCUMENTS,
      `A call takes at most ${MAX_DOCUMENTS} documents. Join small ones, or split the call.`,
    )
    .optional(),
  output: Output.optional(),
  maxTokens: z.int().positive().optional(),
  budget: z
    .strictObject({ window: z.int().positive().optional(), safetyMargin: z.int().nonnegative().optional() })
    .optional(),
  cache: CacheOverride.optional(),
});
export type CallOptions = z.infer<typeof CallOptions>;

export interface AgentSettings {
  instructions?: string;
  model?: string;
  fallbackModels?: string[];
  effort?: Effort;
  maxTokens?: number;
  tools?: Tool[];
}

/** What agent and prompt together put ahead of the history. Plain JSON: a session stores it. */
export interface Setup {
  model: string;
  /** The prompt's. The agent's are read on each turn, so that sessions under way gain them too. */
  fallbackModels?: string[];
  effort?: Effort;
  tools: Tool[];
  instructions: string;
  included: Included[];
  /** The prompt's rendered system text, cut at the line of its first variable. */
  system: { head: string; rest: string; variables: string[] };
  examples: string;
  /** The prompt's own turns, rendered. They come before any history, and are never trimmed. */
  messages?: RenderedMessage[];
  /** What the prompt or the agent asks for. A request can override these two. */
  maxTokens?: number;
  output?: Output;
}

export interface FinishedTurn {
  setup: Setup;
  /** The request that was answered, in order. */
  request: Block[];
  /** The new user message, as the model saw it. */
  sent: Block[];
  reply: Reply;
  /** How many of the oldest turns the budget left out. */
  turnsCut: number;
  result: RunResult;
}

/** What the caller's tool returned. It is untrusted. */
export interface ToolOutcome {
  toolCallId: string;
  name: string;
  text: string;
  failed: boolean;
}

export interface Conversation {
  /** From the session's first turn. It replaces what the agent and prompt would give. */
  setup?: Setup;
  history: HistoryTurn[];
  /** The same turns with the last tool calls still open, and their thinking. It is sent whole or not at all. */
  loop?: HistoryTurn[];
  /** The digest of the prefix that the history's thinking was made under, where it is known. */
  thinkingPrefix?: string;
  toolOutcomes?: ToolOutcome[];
  /** Images, which come ahead of the documents and the text. */
  attachments?: Content[];
  /** Saves the turn. It is part of the run: if it fails, the run has failed. */
  commit?: (turn: FinishedTurn) => Promise<void>;
}

export interface Call extends CallOptions {
  agent?: AgentSettings;
  prompt?: Prompt;
  model?: string;
  refine?: Refine;
  conversation?: Conversation;
}
