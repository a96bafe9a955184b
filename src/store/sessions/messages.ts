import type { ToolResult } from "../../contract/chat.ts";
import type { Message } from "../../contract/sessions.ts";
import type { SentPart, StoredTurn } from "../../contract/sessions-stored.ts";
import { sourceParts } from "../../contract/source-parts.ts";
import { tagsFor } from "../../core/compose/trust/wrap.ts";
import type { Content } from "../../core/provider.ts";
import type { ToolCall } from "../../core/result/result.ts";

type PartOf<Role> = Extract<Message, { role: Role }>["parts"][number];

/** A turn as the AI SDK's UI messages. What its tool calls returned is in the turn after it. */
export function toMessages(turn: StoredTurn, results: ToolResult[]): Message[] {
  const { messageId, text, toolCalls = [] } = turn.answer.result;
  const sent = turn.messages.map(({ id, parts, metadata }): Message => {
    return {
      id,
      role: "user",
      branchable: false,
      parts: parts.flatMap((part) => userPart(part, turn)),
      metadata,
    };
  });
  const parts: PartOf<"assistant">[] = [
    ...sourceParts(turn.answer.result),
    ...toolCalls.map((call) => toolPart(call, results)),
  ];
  if (text || parts.length === 0) parts.unshift({ type: "text", text });
  return [...sent, { id: messageId, role: "assistant", branchable: false, parts, metadata: turn.answer }];
}

function userPart(part: SentPart, { blocks }: StoredTurn): PartOf<"user">[] {
  if (part.type === "text") return [part];
  const content = blocks[part.block]?.content;
  if (part.type === "image" && content?.type === "image") {
    const { media_type: mediaType, data } = content.source;
    return [{ type: "file", mediaType, url: `data:${mediaType};base64,${data}`, filename: part.filename }];
  }
  if (part.type !== "document") return [];
  const { id, title, url } = part;
  const source = content && "source" in content ? content.source : undefined;
  const file = source && { mediaType: source.media_type, data: source.data };
  return [
    { type: "data-document", data: { id, title, url, text: part.text ?? unwrapped(part, content), ...file } },
  ];
}

/** The text between a document's tags. */
export function unwrapped(
  { id, title }: { id: string; title?: string },
  content: Content | undefined,
): string {
  const [opening, closing] = tagsFor(id, title);
  return content?.type === "text" ? content.text.slice(opening.length, -closing.length) : "";
}

function toolPart({ id, name, input }: ToolCall, results: ToolResult[]): PartOf<"assistant"> {
  const result = results.find(({ toolCallId }) => toolCallId === id);
  const ended = result?.errorText === undefined ? "output-available" : "output-error";
  return {
    type: `tool-${name}`,
    toolCallId: id,
    state: result ? ended : "input-available",
    input,
    ...result,
  };
}
