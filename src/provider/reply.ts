import type { ContentBlock, Message } from "@anthropic-ai/sdk/resources/messages";
import type { Reply, ReplyCitation } from "../core/provider.ts";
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

function citationsIn(blocks: ContentBlock[]): ReplyCitation[] {
  let answerEnd = 0;
  return blocks.flatMap((block) => {
    if (block.type !== "text") return [];
    const answerStart = answerEnd;
    answerEnd += block.text.length;
    return (block.citations ?? []).flatMap((citation): ReplyCitation[] => {
      if (citation.type !== "char_location" && citation.type !== "page_location") return [];
      const place =
        citation.type === "char_location"
          ? { start: citation.start_char_index }
          : { page: citation.start_page_number };
      return [
        {
          documentIndex: citation.document_index,
          quote: citation.cited_text,
          ...place,
          answerStart,
          answerEnd,
        },
      ];
    });
  });
}

/** Citations cut an answer into many blocks, and one that is only a space could not be sent back. */
function withTextJoined(content: Reply["content"]): Reply["content"] {
  const joined: Reply["content"] = [];
  for (const block of content) {
    const last = joined.at(-1);
    if (block.type === "text" && last?.type === "text") last.text += block.text;
    else joined.push(block);
  }
  return joined;
}

export function toReply(
  message: Pick<Message, "content" | "stop_reason" | "stop_details"> & { usage: ReportedUsage },
  opening?: ReportedUsage,
): Reply {
  const citations = citationsIn(message.content);
  // An answer that stopped for any other reason than to call tools may have cut a call in half.
  const isWhole = ({ type }: ContentBlock): boolean =>
    type !== "tool_use" || message.stop_reason === "tool_use";
  const blocks = message.content.filter(isWhole).flatMap(toContent);
  const content = citations.length > 0 ? withTextJoined(blocks) : blocks;
  return {
    content,
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    ...(citations.length > 0 && { citations }),
    stopReason: typeof message.stop_reason === "string" ? message.stop_reason : "unknown",
    refusal: message.stop_details?.explanation ?? undefined,
    ...readUsage(message, opening),
  };
}
