import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { type Message, type MessageRequest, type Tool, textOf } from "../request/wire.ts";
import type { Answer } from "../script.ts";
import { oneLine } from "./contract/search.ts";
import { fillSchema } from "./fill.ts";
import { citingAnswer } from "./native-citations.ts";

const OPENING_TAG = /<untrusted_document\b[^<>]{0,5000}>/;
const CLOSING_TAG = "</untrusted_document>";
const EXCERPT_LENGTH = 160;

/** What an unscripted request gets: a tool call, a value for its schema, or a line of text. */
export function defaultAnswer(request: MessageRequest): Answer {
  const { messages } = request;
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const { documents, own } = splitDocuments(userText(latest));
  const results = latest.flatMap(({ content }) => content.filter((block) => block.type === "tool_result"));

  const tool = chooseTool(request, results.length > 0 ? "" : own);
  if (tool) {
    const input = fillSchema(tool.input_schema, { documents: [...documents, own], complaints: [] });
    return { toolCalls: [{ name: tool.name, input: isObject(input) ? input : {} }] };
  }

  const schema = request.output_config.format?.schema ?? schemaInText(textOf(request.system));
  if (schema) return { json: extract(schema, messages) };

  const citing = citingAnswer(request, own);
  if (citing) return citing;

  const returned = results.map(({ content }) =>
    textOf(content).replace(OPENING_TAG, "").replace(CLOSING_TAG, ""),
  );
  const sentences = [
    own.trim() ? `This is a simulated answer to: ${excerpt(own)}` : "This is a simulated answer.",
    ...documents.slice(0, 1).map((text) => `The document begins: ${excerpt(text)}`),
    ...returned.map((text) => `The tool returned: ${excerpt(text)}`),
  ];
  return { text: sentences.join("\n") };
}

function userText(messages: Message[]): string {
  return textOf(messages.flatMap(({ role, content }) => (role === "user" ? content : [])));
}

function excerpt(text: string): string {
  const line = oneLine(text.trimStart().slice(0, EXCERPT_LENGTH * 4));
  return line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH).toWellFormed()}…` : line;
}

/** Separates the wrapped documents from the user's own words. */
function splitDocuments(text: string): { documents: string[]; own: string } {
  const [before = "", ...opened] = text.split(OPENING_TAG);
  const parts = opened.map((part) => part.split(CLOSING_TAG));
  return {
    documents: parts.map(([body = ""]) => body),
    own: before + parts.map(([, after = ""]) => after).join(""),
  };
}

function chooseTool({ tools, tool_choice }: MessageRequest, asked: string): Tool | undefined {
  if (tool_choice.type === "none" || tools.length === 0) return undefined;
  if (tool_choice.type === "tool") return tools.find(({ name }) => name === tool_choice.name);
  const words = new Set(asked.split(/[^\w-]+/));
  return tools.find(({ name }) => words.has(name)) ?? (tool_choice.type === "any" ? tools[0] : undefined);
}

/** A schema on a line of its own, after the words "JSON Schema". */
function schemaInText(system: string): JsonObject | undefined {
  const start = system.search(/JSON Schema/i);
  for (const [line] of start < 0 ? [] : system.slice(start).matchAll(/^\{.*\}$/gm)) {
    try {
      return parseJson(line);
    } catch {
      // Prose in braces: the schema may still follow.
    }
  }
  return undefined;
}

/** The task is the last user turn that is not a complaint about the answer before it. */
function extract(schema: JsonObject, messages: Message[]): unknown {
  const turns = messages.filter(({ role }) => role === "user").map((message) => userText([message]));
  const isComplaint = (text: string): boolean => /\binvent/i.test(text) && !OPENING_TAG.test(text);
  const task = Math.max(
    0,
    turns.findLastIndex((text) => !isComplaint(text)),
  );
  // The newest document comes first, and the user's own words stand in where there is none.
  const documents = turns
    .slice(0, task + 1)
    .reverse()
    .flatMap((text) => splitDocuments(text).documents);
  return fillSchema(schema, {
    documents: documents.length > 0 ? documents : turns.slice(task, task + 1),
    complaints: turns.slice(task + 1),
  });
}
