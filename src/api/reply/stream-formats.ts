import type { ErrorBody } from "../../contract/common.ts";
import { sourceParts } from "../../contract/source-parts.ts";
import { PreambleError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import { assertComplete } from "../../core/result/incomplete.ts";
import type { RunResult } from "../../core/result/result.ts";

/** How a streamed answer is encoded. One is made for each reply. */
export interface StreamFormat {
  headers: Record<string, string>;
  /** Sent as soon as the model begins. A format without it holds its headers until there is text. */
  prelude?: string;
  /** Sent while the model is silent. Readers ignore it. */
  heartbeat?: string;
  delta(text: string): string;
  /** May throw, which fails the reply. */
  closing(result: RunResult): string;
  /** Without this, a failed stream is aborted, so that it cannot be taken for a complete answer. */
  failure?(error: ErrorBody["error"]): string;
}

export function plainText(): StreamFormat {
  return {
    headers: { "Content-Type": "text/plain; charset=utf-8" },
    delta: (text) => text,
    closing: (result) => {
      assertComplete(result);
      if (!result.toolCalls) return "";
      throw new PreambleError(
        "output_truncated",
        "The model stopped to call a tool, which plain text cannot carry. Send Accept: application/json or text/event-stream.",
      );
    },
  };
}

const FINISH_REASONS: Record<string, string> = {
  end_turn: "stop",
  stop_sequence: "stop",
  tool_use: "tool-calls",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "content-filter",
};

const DONE = "data: [DONE]\n\n";

function events(...chunks: object[]): string {
  return chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("");
}

interface UiOptions {
  /** The answer extends a message that the reader already has, as in a tool loop. */
  isNextStep?: boolean;
  metadata?: () => JsonObject;
}

/** The AI SDK's UI message stream. The result rides on `finish`, as `messageMetadata.result`. */
export function uiMessages(messageId: string, { isNextStep, metadata }: UiOptions = {}): StreamFormat {
  const id = "text";
  let hasText = false;
  return {
    headers: { "Content-Type": "text/event-stream", "x-vercel-ai-ui-message-stream": "v1" },
    prelude: events({ type: "start", messageId }, ...(isNextStep ? [{ type: "start-step" }] : [])),
    heartbeat: ": ping\n\n",
    delta(delta) {
      const start = hasText ? "" : events({ type: "text-start", id });
      hasText = true;
      return start + events({ type: "text-delta", id, delta });
    },
    closing(result) {
      const calls = (result.toolCalls ?? []).map(({ id: toolCallId, name: toolName, input }) => {
        return { type: "tool-input-available", toolCallId, toolName, input };
      });
      const finishReason = FINISH_REASONS[result.stopReason] ?? "other";
      const finish = { type: "finish", finishReason, messageMetadata: { ...metadata?.(), result } };
      return (
        events(...(hasText ? [{ type: "text-end", id }] : []), ...sourceParts(result), ...calls, finish) +
        DONE
      );
    },
    failure({ code, message, details }) {
      const coded = { type: "data-ba-error", transient: true, data: { code, message, details } };
      return events(coded, { type: "error", errorText: message }) + DONE;
    },
  };
}
