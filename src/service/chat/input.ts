import type { AssistantMessage, ChatBody, ToolResult, UserMessage } from "../../contract/chat.ts";
import { unsupported } from "../../contract/hosted.ts";
import type { SentMessage, SentPart } from "../../contract/sessions-stored.ts";
import { assertImagesFit, imageLoad, type Load } from "../../core/compose/history/limits.ts";
import { type Document, PDF_TYPE, WORD_TYPE } from "../../core/documents/document.ts";
import { invalidField } from "../../core/errors.ts";
import { dataOf, type Image, readImage } from "./image.ts";

/** Leaves room in a session's history for the turn to be followed up. */
const MAX_IMAGES_LENGTH = 10 * 2 ** 20;

/** What a request adds to a session, whether it came as `message`, `messages` or `toolResults`. */
export interface TurnInput {
  /** An image part's `block` is its index in `images`. */
  messages: SentMessage[];
  /** All the messages' text. */
  text: string | undefined;
  images: Image[];
  /** The messages' PDF and Word files. */
  files: Document[];
  load: Load;
  toolResults: ToolResult[];
  /** The assistant message that carried the tool results. `useChat` adds the answer to it. */
  continues: string | undefined;
}

export function readInput(body: ChatBody): TurnInput {
  if (body.functions !== undefined) throw unsupported("functions", "Give the agent or the prompt tools.");
  const images: Image[] = [];
  const files: Document[] = [];
  const messages: SentMessage[] = [];
  const toolResults = [...(body.toolResults ?? [])];
  let continues: string | undefined;
  for (const [index, message] of (body.message ? [body.message] : (body.messages ?? [])).entries()) {
    const path = body.message ? "/message" : `/messages/${index}`;
    if (message.role === "user") {
      if (messages.some(({ id }) => id === message.id)) {
        throw invalidField(`${path}/id`, `Two messages have the id "${message.id}". Give each its own.`);
      }
      messages.push(readMessage(message, path, images, files));
      continue;
    }
    const results = index === 0 ? resultsIn(message) : [];
    if (results.length === 0) {
      throw invalidField(
        path,
        "Send only new messages: the session has the rest. An answer comes back only first, with tool results. To start a session from earlier messages, send them as history.",
      );
    }
    toolResults.push(...results);
    continues = message.id;
  }

  const texts = messages.flatMap(({ parts }) =>
    parts.flatMap((part) => (part.type === "text" ? part.text : [])),
  );
  return {
    messages,
    text: texts.length > 0 ? texts.join("\n\n") : undefined,
    images,
    files,
    load: loadOf(images),
    toolResults,
    continues: messages.length === 0 ? continues : undefined,
  };
}

function readMessage(
  { id, parts, metadata }: UserMessage,
  path: string,
  images: Image[],
  files: Document[],
): SentMessage {
  const filesBefore = files.length;
  const kept = parts.flatMap((part, index): SentPart[] => {
    if (part.type === "text") return /\S/.test(part.text) ? [part] : [];
    if (part.type !== "file") return [];
    const { mediaType, filename, url } = part;
    const urlPath = `${path}/parts/${index}/url`;
    if (mediaType === PDF_TYPE || mediaType === WORD_TYPE) {
      files.push({ id: filename || `file-${files.length + 1}`, data: dataOf(url, urlPath), mediaType });
      return [];
    }
    const image = readImage(url, urlPath);
    return [{ type: "image", block: images.push(image) - 1, large: image.large, filename: part.filename }];
  });
  if (kept.length === 0 && files.length === filesBefore)
    throw invalidField(`${path}/parts`, "The message is blank. Send text or an image.");
  return { id, parts: kept, metadata };
}

/** The AI SDK keeps a whole tool loop in one message. Only the last step that called a tool is new. */
function resultsIn({ parts }: AssistantMessage): ToolResult[] {
  const lastCall = parts.findLastIndex((part) => part.toolCallId !== undefined);
  const step = parts.findLastIndex((part, index) => index < lastCall && part.type === "step-start");
  return parts
    .slice(step + 1)
    .flatMap(({ toolCallId, state, output = null, errorText = "" }): ToolResult[] => {
      if (toolCallId === undefined) return [];
      if (state === "output-error") return [{ toolCallId, errorText }];
      return state === "output-available" ? [{ toolCallId, output }] : [];
    });
}

function loadOf(images: Image[]): Load {
  const load = imageLoad(images.map(({ content }) => content));
  assertImagesFit(load, "/messages");
  if (load.bytes <= MAX_IMAGES_LENGTH) return load;
  throw invalidField("/messages", "A turn's images are limited to 10 MiB as base64. Scale them down.");
}

/** A turn's load with that of its files. They are not read yet, so each counts as sent whole, and an image as large. */
export function withFiles(load: Load, documents: Document[]): Load {
  const bytes = documents.reduce((sum, { data = "" }) => sum + data.length, load.bytes);
  const { length } = documents.filter(({ mediaType }) => mediaType?.startsWith("image/"));
  return { ...load, bytes, images: load.images + length, largeImages: load.largeImages + length };
}
