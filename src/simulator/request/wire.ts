import { z } from "zod";
import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { invalid } from "../failure.ts";

const AnyObject = z.custom<JsonObject>(isObject, "Input should be a valid dictionary");

const CacheControl = z.strictObject({ type: z.literal("ephemeral"), ttl: z.enum(["5m", "1h"]).optional() });
const markable = { cache_control: CacheControl.nullish() };

const Text = z.strictObject({
  type: z.literal("text"),
  text: z
    .string()
    .min(1, "text content blocks must be non-empty")
    .regex(/\S/, "text content blocks must contain non-whitespace text"),
  citations: z.array(AnyObject).nullish(),
  ...markable,
});

const UrlSource = z.strictObject({ type: z.literal("url"), url: z.url() });
const FileSource = z.strictObject({ type: z.literal("file"), file_id: z.string() });

const Image = z.strictObject({
  type: z.literal("image"),
  source: z.discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("base64"),
      media_type: z.enum(["image/jpeg", "image/png", "image/gif", "image/webp"]),
      data: z.base64("invalid base64 data").min(1, "image cannot be empty"),
    }),
    UrlSource,
    FileSource,
  ]),
  ...markable,
});

const Document = z.strictObject({
  type: z.literal("document"),
  source: z.discriminatedUnion("type", [
    z.strictObject({ type: z.literal("text"), media_type: z.literal("text/plain"), data: z.string() }),
    z.strictObject({ type: z.literal("base64"), media_type: z.literal("application/pdf"), data: z.base64() }),
    UrlSource,
    FileSource,
  ]),
  title: z.string().nullish(),
  context: z.string().nullish(),
  citations: z.strictObject({ enabled: z.boolean().optional() }).nullish(),
  ...markable,
});

/** A string stands for one text block, and the empty string for none. */
function blocksOf<Block extends z.ZodType>(block: Block): z.ZodType<z.output<Block>[]> {
  return z.preprocess((content) => {
    if (typeof content !== "string") return content;
    return content === "" ? [] : [{ type: "text", text: content }];
  }, z.array(block));
}

const ToolUseId = z.string().regex(/^[a-zA-Z0-9_-]+$/);

const Block = z.discriminatedUnion("type", [
  Text,
  Image,
  Document,
  z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.looseObject({ type: z.enum(["server_tool_use", "web_search_tool_result"]), ...markable }),
  z.strictObject({
    type: z.literal("tool_use"),
    id: ToolUseId,
    name: z.string().min(1),
    input: AnyObject,
    caller: AnyObject.optional(),
    ...markable,
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: ToolUseId,
    content: blocksOf(z.discriminatedUnion("type", [Text, Image, Document])).default([]),
    is_error: z.boolean().optional(),
    ...markable,
  }),
]);

const Message = z.strictObject({ role: z.enum(["user", "assistant", "system"]), content: blocksOf(Block) });

const Tool = z.strictObject({
  type: z.literal("custom").nullish(),
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
  description: z.string().optional(),
  input_schema: AnyObject.refine((schema) => schema.type === "object", "type: Input should be 'object'"),
  strict: z.boolean().optional(),
  eager_input_streaming: z.boolean().nullish(),
  ...markable,
});

/** A tool of the provider's own, such as `web_search_20260318`. Its options are not checked. */
const ProvidersTool = z.looseObject({ type: z.string().regex(/_\d{8}$/), name: z.string(), ...markable });

const parallel = { disable_parallel_tool_use: z.boolean().optional() };
const block_binding = z.strictObject({ prefix_mismatch_behavior: z.enum(["error", "drop_block"]) }).nullish();
const display = z.enum(["summarized", "omitted"]).nullish();

export const CountRequest = z.strictObject({
  model: z.string(),
  messages: z.array(Message).min(1, "at least one message is required").max(100_000),
  system: blocksOf(Text).default([]),
  tools: z.array(Tool).default([]),
  /** Not on the wire: `withProvidersToolsApart` moves these out of `tools`. */
  providersTools: z.array(ProvidersTool).default([]),
  tool_choice: z
    .discriminatedUnion("type", [
      z.strictObject({ type: z.enum(["auto", "any", "none"]), ...parallel }),
      z.strictObject({ type: z.literal("tool"), name: z.string(), ...parallel }),
    ])
    .default({ type: "auto" }),
  thinking: z
    .discriminatedUnion("type", [
      z.strictObject({ type: z.enum(["adaptive", "disabled", "between_tools"]), display, block_binding }),
      z.strictObject({
        type: z.literal("enabled"),
        budget_tokens: z.int().min(1024),
        display,
        block_binding,
      }),
    ])
    .optional(),
  output_config: z
    .strictObject({
      effort: z.enum(["low", "medium", "high", "xhigh", "max"]).nullish(),
      format: z.strictObject({ type: z.literal("json_schema"), schema: AnyObject }).nullish(),
    })
    .default({}),
  speed: z.enum(["standard", "fast"]).nullish(),
  ...markable,
});

export const MessageRequest = CountRequest.extend({
  max_tokens: z.int().min(0),
  stream: z.boolean().optional(),
  stop_sequences: z
    .array(z.string().regex(/\S/, "each stop sequence must contain non-whitespace"))
    .default([]),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  service_tier: z.enum(["auto", "standard_only"]).optional(),
  inference_geo: z.string().nullish(),
  diagnostics: z.strictObject({ previous_message_id: z.string().nullish() }).nullish(),
  temperature: z.number().min(0).max(1).optional(),
  top_p: z.number().min(0).max(1).optional(),
  top_k: z.int().min(0).optional(),
});

export type Block = z.output<typeof Block>;
export type Message = z.output<typeof Message>;
export type Tool = z.output<typeof Tool>;
export type CountRequest = z.output<typeof CountRequest>;
export type MessageRequest = z.output<typeof MessageRequest>;
export type Ttl = "5m" | "1h";

function withProvidersToolsApart(body: unknown): unknown {
  if (!isObject(body) || !Array.isArray(body.tools)) return body;
  const providersTools = body.tools.filter((tool) => ProvidersTool.safeParse(tool).success);
  return { ...body, providersTools, tools: body.tools.filter((tool) => !providersTools.includes(tool)) };
}

export function parseWire<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const parsed = schema.safeParse(withProvidersToolsApart(body));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue?.code === "unrecognized_keys") {
    throw invalid(`${[...issue.path, issue.keys[0]].join(".")}: Extra inputs are not permitted`);
  }
  throw invalid(`${issue?.path.join(".") || "body"}: ${issue?.message}`);
}

export function textOf(blocks: readonly Block[]): string {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}
