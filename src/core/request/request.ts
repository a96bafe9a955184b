import type { CacheOverride, Marker } from "../cache/marker.ts";
import type { JsonObject } from "../lib/json.ts";
import type { Effort, Model } from "../models/catalog.ts";
import type { ProviderRequest } from "../provider.ts";
import type { Block, Prefix } from "./block.ts";

/** A request that is ready to send, but for its cache markers. It holds no trace of how it was made. */
export interface ModelRequest {
  model: Model;
  maxTokens: number;
  effort?: Effort;
  /** The JSON Schema that the provider is to enforce. */
  format?: JsonObject;
  blocks: Block[];
  /** One for each block. */
  prefixes: Prefix[];
  /** A later request may extend this one with another turn. */
  chat: boolean;
  cache?: CacheOverride;
}

/** The exact body for the provider. Markers go on copies, so none is ever stored with a block. */
export function toBody(request: ModelRequest, markers: Marker[]): ProviderRequest {
  const { model, maxTokens, effort, format: schema, blocks } = request;
  const body: ProviderRequest = { model: model.id, max_tokens: maxTokens, messages: [] };
  if (effort || schema) body.output_config = { effort, format: schema && { type: "json_schema", schema } };

  for (const [index, block] of blocks.entries()) {
    const ttl = markers.find((marker) => marker.block === index)?.ttl;
    const marked = <T>(content: T): T =>
      ttl ? { ...content, cache_control: { type: "ephemeral", ttl } } : content;
    const message = body.messages.at(-1);
    if (block.place === "tools") body.tools = [...(body.tools ?? []), marked(block.content)];
    else if (block.place === "system") body.system = [...(body.system ?? []), marked(block.content)];
    else if (message?.role === block.place) message.content.push(marked(block.content));
    else body.messages.push({ role: block.place, content: [marked(block.content)] });
  }
  return body;
}
