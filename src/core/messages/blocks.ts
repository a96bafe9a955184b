import { type MessagesBody, memberOf } from "./body.ts";
import { type Edit, removeMember } from "./edits.ts";
import { isString, type Span } from "./json-spans.ts";

/** A tool, a piece of system text or a piece of a message, where it lies in a body. */
export interface BodyBlock {
  /** An object, or a string that stands for one text block. */
  span: Span;
  /** `tools`, `system`, or a message's role. */
  place: string;
  /** The index of its message, or -1 ahead of the messages. */
  message: number;
  type: string | undefined;
  /** The caller's `cache_control` members in it, as the objects that hold them. */
  marked: Span[];
}

const MARKER = "cache_control";
const MARKABLE_TYPES = /^(text|image|document|search_result|compaction|(\w+_)?tool_(use|result))$/;

/** In the order in which the provider caches them. Whatever has another shape is left for the provider to refuse. */
export function blocksOf(body: MessagesBody): BodyBlock[] {
  const blocksIn = (content: Span | undefined, place: string, message = -1): BodyBlock[] => {
    if (content && isString(body.bytes, content) && !isEmptyString(content))
      return [{ span: content, place, message, type: "text", marked: [] }];
    return (content?.items ?? [])
      .filter((span) => span.members)
      .map((span) => ({ span, place, message, type: body.text("type", span), marked: markedIn(body, span) }));
  };
  const messages = body.get("messages")?.items ?? [];
  return [
    ...blocksIn(body.get("tools"), "tools"),
    ...blocksIn(body.get("system"), "system"),
    ...messages.flatMap((message, index) =>
      blocksIn(body.get("content", message), body.text("role", message) ?? "", index),
    ),
  ];
}

/** The blocks inside a tool result, a search result or a document. */
export function innerBlocks(body: MessagesBody, block: Span): Span[] {
  const source = body.get("source", block);
  return body.get("content", source?.members ? source : block)?.items?.filter((span) => span.members) ?? [];
}

function markedIn(body: MessagesBody, block: Span): Span[] {
  const inner = innerBlocks(body, block).flatMap((span) => markedIn(body, span));
  return memberOf(block, MARKER) ? [block, ...inner] : inner;
}

export function withoutMarkers({ marked }: Pick<BodyBlock, "marked">): Edit[] {
  return marked.flatMap((object) => removeMember(object, MARKER));
}

/** The string that holds a text block's text. */
export function textSpanOf(body: MessagesBody, { span, type }: BodyBlock): Span | undefined {
  if (type !== "text") return undefined;
  return span.members ? body.get("text", span) : span;
}

/** A marker in the wrong place fails the call, so a block of an unknown type gets one only if the caller gave it one. */
export function isMarkable(body: MessagesBody, block: BodyBlock): boolean {
  const { span, place, type = "" } = block;
  if (body.get(MARKER, span) && span.members?.length !== 1) return true;
  if (place === "tools") return body.get("input_schema", span) !== undefined && !isDeferred(body, block);
  const text = textSpanOf(body, block);
  if (type === "text" && (!text || isEmptyString(text))) return false;
  // A system message among the others may be cleared, and the provider does not say that one can be marked.
  return MARKABLE_TYPES.test(type) && !(place === "system" && block.message >= 0);
}

/** Such a tool is not in the prompt until the model searches for it. */
export function isDeferred(body: MessagesBody, { span, place }: BodyBlock): boolean {
  return place === "tools" && body.value("defer_loading", span) === true;
}

export function isEmptyString({ start, end }: Span): boolean {
  return end - start === '""'.length;
}
