import type { JsonObject } from "./lib/json.ts";
import type { Effort } from "./models/catalog.ts";
import type { Billing, Usage } from "./models/cost.ts";

// The part of the Messages API that Preamble uses, in the provider's own spelling.

export type Ttl = "5m" | "1h";

interface Markable {
  cache_control?: { type: "ephemeral"; ttl?: Ttl };
}

export interface TextContent extends Markable {
  type: "text";
  text: string;
}

export interface ImageContent extends Markable {
  type: "image";
  source: {
    type: "base64";
    media_type: "image/jpeg" | "image/png" | "image/gif" | "image/webp";
    data: string;
  };
}

export interface PdfContent extends Markable {
  type: "document";
  source: { type: "base64"; media_type: "application/pdf"; data: string };
}

/** A document that the answer can cite. It exists only in a request, and is never stored. */
export interface CitableContent extends Markable {
  type: "document";
  source: PdfContent["source"] | { type: "text"; media_type: "text/plain"; data: string };
  citations: { enabled: true };
}

export interface ToolUseContent extends Markable {
  type: "tool_use";
  id: string;
  name: string;
  input: unknown;
}

export interface ToolResultContent extends Markable {
  type: "tool_result";
  tool_use_id: string;
  content: string;
  is_error?: boolean;
}

export type ThinkingContent =
  { type: "thinking"; thinking: string; signature: string } | { type: "redacted_thinking"; data: string };

export type Content =
  TextContent | ImageContent | PdfContent | ToolUseContent | ToolResultContent | ThinkingContent;

export interface ProviderTool extends Markable {
  name: string;
  description?: string;
  input_schema: JsonObject & { type: "object" };
}

export interface ProviderMessage<Part = Content | CitableContent> {
  role: "user" | "assistant";
  content: Part[];
}

export interface ProviderRequest {
  model: string;
  max_tokens: number;
  tools?: ProviderTool[];
  system?: TextContent[];
  messages: ProviderMessage[];
  output_config?: { effort?: Effort; format?: { type: "json_schema"; schema: JsonObject } };
}

/** The provider's word on where a part of its answer comes from. */
export interface ReplyCitation {
  /** Among all the request's document blocks, from 0. */
  documentIndex: number;
  quote: string;
  /** Where the provider says that it starts: in characters for a text, and as a page for a PDF. */
  start?: number;
  page?: number;
  /** The part of `Reply.text` that it supports. */
  answerStart: number;
  answerEnd: number;
}

export interface Reply {
  content: (TextContent | ToolUseContent | ThinkingContent)[];
  /** The text blocks, joined. */
  text: string;
  citations?: ReplyCitation[];
  stopReason: string;
  /** The provider's explanation, after a refusal. */
  refusal?: string;
  usage: Usage;
  /** Without it, `usage` is charged at the model's list prices. */
  billing?: Billing;
}

export interface SendOptions {
  signal?: AbortSignal;
  /** Totals so far. Called when the reply begins and on each update, so a broken stream is still metered. */
  onUsage?: (usage: Usage, billing?: Billing) => void;
  onText?: (delta: string) => void;
  /** The provider's own id for the request, which its support asks for. */
  onRequestId?: (id: string) => void;
  /** Nobody needs the answer before it is complete, so it need not be streamed. `onText` may then never be called. */
  whole?: boolean;
  /** False asks for one try, since another model can take over. */
  retry?: boolean;
  /** Names the request, for a provider that can collect an answer it was already paid for. */
  key?: string;
}

/**
 * Fails only with a `PreambleError`. A prompt over the window is `budget_exceeded`, with the provider's
 * own count in `details.providerTokens` when it gave one.
 */
export interface Provider {
  readonly simulated: boolean;
  /** Share of the list price that is charged: 0.5 through Message Batches. */
  readonly priceFactor?: number;
  send(request: ProviderRequest, options?: SendOptions): Promise<Reply>;
  countTokens(request: ProviderRequest, signal?: AbortSignal): Promise<number>;
  /** For a stream that failed ahead of any output. Waits, and says whether to try again after this many `retries`. */
  waitToRetry?(retries: number, signal?: AbortSignal): Promise<boolean>;
}
