import { z } from "zod";
import type { CallOptions } from "../call.ts";
import { type Document, ImageType, PDF_TYPE } from "../documents/document.ts";
import { JsonObject } from "../lib/json.ts";
import { parseJson } from "../lib/json-exact.ts";
import type { RunContent } from "../result/run-content.ts";

const Source = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), data: z.string() }),
  z.object({
    type: z.literal("base64"),
    data: z.string(),
    media_type: z.enum([PDF_TYPE, ...ImageType.options]),
  }),
]);

/** The blocks that a generation can send too. */
const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({
    type: z.enum(["document", "image"]),
    source: Source,
    title: z.string().nullish(),
    context: z.string().nullish(),
  }),
]);
type Block = z.infer<typeof Block>;

const Content = z.union([z.string(), z.array(z.unknown())]);

const Body = z.object({
  messages: z.array(z.object({ role: z.string(), content: Content })),
  system: Content.nullish(),
  tools: z.array(z.unknown()).nullish(),
  output_config: z.object({ format: z.unknown().optional() }).nullish(),
  output_format: z.unknown().optional(),
  preamble: z.object({ variables: JsonObject.optional() }).nullish(),
});

/** The input of a call to `/v1/messages`, as far as a generation can repeat it. */
export interface AsGeneration {
  call: Pick<CallOptions, "variables" | "question" | "documents">;
  /** The input that `call` lacks, each in words that can follow "its". */
  leftOut: string[];
  /** What the body brought that a stored prompt would otherwise give. */
  ownSetup: ("system text" | "tools" | "schema")[];
}

/** Undefined if the body was not kept, or is one that the provider would refuse. */
export function asGeneration({ messagesBody, followsTemplate }: RunContent): AsGeneration | undefined {
  const { data: body } = Body.safeParse(messagesBody && parseJson(messagesBody));
  if (!body) return undefined;
  const { messages, system, tools, output_config, output_format, preamble } = body;
  // The provider reads the user's messages in a row as one turn. A template takes no question beside it.
  const end = followsTemplate ? 0 : messages.findLastIndex(({ role }) => role === "user") + 1;
  const start = messages.slice(0, end).findLastIndex(({ role }) => role !== "user") + 1;
  const last = messages.slice(start, end);
  const given = last.flatMap(({ content }) =>
    typeof content === "string" ? { type: "text", text: content } : content,
  );
  const blocks = given.flatMap((block) => Block.safeParse(block).data ?? []);
  const texts = blocks.flatMap((block) => (block.type === "text" ? block.text : []));

  const leftOut: string[] = [];
  if (start > 0) leftOut.push("earlier turns");
  const after = messages.at(end)?.role;
  if (after && followsTemplate) leftOut.push("messages after the template");
  else if (after) leftOut.push(after === "assistant" ? "prefill" : "closing system message");
  if (blocks.some((block) => block.type !== "text" && block.context)) leftOut.push("documents' context");
  if (blocks.length < given.length) leftOut.push("blocks that are neither text nor a file given in place");
  const ownSetup: AsGeneration["ownSetup"] = [];
  if (system?.length) ownSetup.push("system text");
  if (tools?.length) ownSetup.push("tools");
  if (output_config?.format ?? output_format) ownSetup.push("schema");

  const question = texts.join("\n\n") || undefined;
  return {
    call: { variables: preamble?.variables, question, documents: blocks.flatMap(documentsOf) },
    leftOut,
    ownSetup,
  };
}

function documentsOf(block: Block): Document[] {
  if (block.type === "text") return [];
  const { source } = block;
  const title = block.title || undefined;
  if (source.type === "text") return [{ title, text: source.data }];
  // The provider shows the model every page of a PDF, also of one that has text.
  return [
    {
      title,
      data: source.data,
      mediaType: source.media_type,
      visual: source.media_type === PDF_TYPE || undefined,
    },
  ];
}
