import type { ContentBlock, Message, MessageDeltaUsage } from "@anthropic-ai/sdk/resources/messages";
import { NO_USAGE, type Usage } from "../core/models/cost.ts";
import type { Reply } from "../core/provider.ts";

/** The provider's counts are running totals, so each replaces the last. */
export function toUsage(reported: Message["usage"] | MessageDeltaUsage, before: Usage = NO_USAGE): Usage {
  // Only the first report of a stream splits writes by lifetime.
  const split = "cache_creation" in reported ? reported.cache_creation : null;
  const cacheWrite1hTokens = split?.ephemeral_1h_input_tokens ?? before.cacheWrite1hTokens;
  const written = reported.cache_creation_input_tokens ?? null;
  return {
    inputTokens: reported.input_tokens ?? before.inputTokens,
    cacheReadTokens: reported.cache_read_input_tokens ?? before.cacheReadTokens,
    cacheWrite5mTokens:
      split?.ephemeral_5m_input_tokens ??
      (written === null ? before.cacheWrite5mTokens : written - cacheWrite1hTokens),
    cacheWrite1hTokens,
    outputTokens: reported.output_tokens ?? before.outputTokens,
  };
}

/** Keeps only the fields that the provider takes back, so that a reply can be replayed as history. */
function toContent(block: ContentBlock): Reply["content"] {
  switch (block.type) {
    case "text":
      return [{ type: "text", text: block.text }];
    case "tool_use":
      return [{ type: "tool_use", id: block.id, name: block.name, input: block.input }];
    case "thinking":
      return [{ type: "thinking", thinking: block.thinking, signature: block.signature }];
    case "redacted_thinking":
      return [{ type: "redacted_thinking", data: block.data }];
    default:
      return [];
  }
}

export function toReply(
  message: Pick<Message, "content" | "stop_reason" | "stop_details">,
  usage: Usage,
): Reply {
  const content = message.content.flatMap(toContent);
  return {
    content,
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    stopReason: message.stop_reason ?? "unknown",
    refusal: message.stop_details?.explanation ?? undefined,
    usage,
  };
}
