import type { ContentBlock, Message } from "@anthropic-ai/sdk/resources/messages";
import type { Reply } from "../core/provider.ts";
import { type ReportedUsage, readUsage } from "./billing.ts";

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
  message: Pick<Message, "content" | "stop_reason" | "stop_details"> & { usage: ReportedUsage },
  opening?: ReportedUsage,
): Reply {
  const content = message.content.flatMap(toContent);
  return {
    content,
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    stopReason: message.stop_reason ?? "unknown",
    refusal: message.stop_details?.explanation ?? undefined,
    ...readUsage(message, opening),
  };
}
