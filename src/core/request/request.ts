import type { CacheOverride, Marker } from "../cache/marker.ts";
import type { JsonObject } from "../lib/json.ts";
import type { Effort, Model } from "../models/catalog.ts";
import type { ProviderRequest } from "../provider.ts";
import type { Block, Prefix } from "./block.ts";
import { citable } from "./citable.ts";

/** What an exchange needs to know of a request. It holds no trace of how the request was made. */
export interface ModelRequest {
  model: Model;
  /** One for each block. */
  prefixes: Prefix[];
  /** A later request may extend this one with another turn. */
  chat: boolean;
  cache?: CacheOverride;
  /** The caller's own markers, where the planner is to leave them alone. */
  keptMarkers?: Marker[];
  bounds: Bounds;
}

/** What limits the cost of a request. */
export interface Bounds {
  maxTokens: number;
}

/** A request that Preamble spells out itself, block by block. */
export interface BlockRequest extends ModelRequest {
  effort?: Effort;
  /** The JSON Schema that the provider is to enforce. */
  format?: JsonObject;
  /** Documents go in the form that the provider can cite. */
  cites?: boolean;
  blocks: Block[];
}

/** The exact body for the provider. Markers go on copies, so none is ever stored with a block. */
export function toBody(request: Omit<BlockRequest, "prefixes" | "chat">, markers: Marker[]): ProviderRequest {
  const { model, bounds, effort, format: schema, cites, blocks } = request;
  const body: ProviderRequest = { model: model.id, max_tokens: bounds.maxTokens, messages: [] };
  if (effort || schema) body.output_config = { effort, format: schema && { type: "json_schema", schema } };

  for (const [index, block] of blocks.entries()) {
    const ttl = markers.find((marker) => marker.block === index)?.ttl;
    const marked = <T>(content: T): T =>
      ttl ? { ...content, cache_control: { type: "ephemeral", ttl } } : content;
    const message = body.messages.at(-1);
    if (block.place === "tools") body.tools = [...(body.tools ?? []), marked(block.content)];
    else if (block.place === "system") body.system = [...(body.system ?? []), marked(block.content)];
    else {
      const content = marked((cites && citable(block)) || block.content);
      if (message?.role === block.place) message.content.push(content);
      else body.messages.push({ role: block.place, content: [content] });
    }
  }
  return body;
}
