import type { Marker } from "../cache/marker.ts";
import { invalidField } from "../errors.ts";
import { isObject } from "../lib/json.ts";
import { type Catalog, findModel, type Model } from "../models/catalog.ts";
import type { BlockFacts, Prefix } from "../request/block.ts";
import { digestOf, measureFixed } from "../request/measure.ts";
import type { ModelRequest } from "../request/request.ts";
import { chainPrefixes } from "../request/signature.ts";
import { type BodyBlock, blocksOf, isMarkable } from "./blocks.ts";
import { findMembers, type MessagesBody } from "./body.ts";
import { sourceOf } from "./json-spans.ts";
import { measureBlock } from "./measure.ts";

/** A caller's own Messages API body, as a request that can be planned. */
export interface BodyRequest extends ModelRequest {
  body: MessagesBody;
  /** One for each of `prefixes`. Empty when the body could not be planned. */
  blocks: BodyBlock[];
}

export interface ReadOptions {
  catalog?: Catalog;
  /** In place of the body's own. */
  model?: Model;
  /** The `anthropic-beta` header, on which the provider's cache also keys. */
  betas?: string;
  /** Leave the caller's markers alone. */
  keep?: boolean;
  /** An account's tag opens the system text. The tools come ahead of it, so an entry for them alone would be shared. */
  tagged?: boolean;
}

/** Each block is hashed apart, which past this number would take longer than a call should. */
export const MAX_PLANNED_BLOCKS = 10_000;

export async function readRequest(body: MessagesBody, options: ReadOptions): Promise<BodyRequest> {
  const [id, maxTokens] = [body.text("model"), body.value("max_tokens")];
  if (!id || id.length > 200) throw invalidField("/model", "Expected the id of a model.");
  if (typeof maxTokens !== "number" || !Number.isSafeInteger(maxTokens) || maxTokens < 0)
    throw invalidField("/max_tokens", "Expected a whole number of tokens.");
  const model = options.model ?? findModel(id, options.catalog);
  const bounds = { maxTokens };
  const unplanned: BodyRequest = {
    body,
    model,
    bounds,
    chat: true,
    blocks: [],
    prefixes: [],
    keptMarkers: [],
  };

  try {
    const blocks = blocksOf(body);
    if (blocks.length > MAX_PLANNED_BLOCKS) return unplanned;
    const prefixes = await prefixesOf(body, blocks, model, options);
    // With no output, a call exists only to write the cache at the caller's markers.
    const keep = options.keep || maxTokens === 0 || hasStrayMarker(body, blocks);
    return {
      ...unplanned,
      blocks,
      prefixes,
      keptMarkers: keep ? callersMarkers(body, blocks, prefixes) : undefined,
    };
  } catch {
    // Whatever is wrong with the body, the provider says it best. Planning only saves money.
    return unplanned;
  }
}

async function prefixesOf(
  body: MessagesBody,
  blocks: BodyBlock[],
  model: Model,
  options: ReadOptions,
): Promise<Prefix[]> {
  const lastAnswer = blocks.findLastIndex(({ place }) => place === "assistant");
  const firstSystem = blocks.findIndex(({ place }) => place === "system");
  const facts = blocks.map((block, index) => {
    const isHinted = block.marked.some((object) => body.get("cache_control", object));
    return {
      ...roleOf(block, index, { lastAnswer, firstSystem, last: blocks.length - 1 }),
      ...measureBlock(body, block, model),
      ...(isHinted && { boundary: "marked" as const }),
      markable: isMarkable(body, block) && !(options.tagged && block.place === "tools"),
      answer: block.place === "assistant",
    };
  });
  return chainPrefixes(await measureSettings(body, model, options.betas), facts);
}

/** A body does not say what is fixed. Tools and system text usually are, and all up to the last answer is history. */
function roleOf(
  { place, message, type }: BodyBlock,
  index: number,
  { lastAnswer, firstSystem, last }: Record<"lastAnswer" | "firstSystem" | "last", number>,
): Pick<BlockFacts, "kind" | "name" | "stability" | "boundary"> {
  if (place === "tools") return { kind: "tool", name: `tools.${index}`, stability: "agent" };
  if (message < 0)
    return {
      kind: "system",
      name: `system.${index - firstSystem}`,
      stability: "prompt",
      boundary: "possible",
    };
  const name = `messages.${message}`;
  if (index <= lastAnswer) return { kind: "history", name, stability: "conversation" };
  const kind = index === last ? "input" : type === "tool_result" ? "attachment" : "document";
  return { kind, name, stability: "call" };
}

/** All that the provider's cache keys on besides the blocks. */
async function measureSettings(
  body: MessagesBody,
  model: Model,
  betas = "",
): Promise<{ digest: string; tokens: number }> {
  const config = body.get("output_config");
  const format = config && body.get("format", config);
  const schema = format && (await measureFixed(sourceOf(body.bytes, format), model));
  const effort = (config && body.text("effort", config)) ?? model.defaultEffort;
  const others = ["thinking", "speed"].map((key) => body.value(key));
  const sortedBetas = betas.split(/[\s,]+/).sort();
  const digest = await digestOf(JSON.stringify([model.id, effort, schema?.digest, others, sortedBetas]));
  return { digest, tokens: schema?.tokens ?? 0 };
}

/** A marker in a place that we do not know cannot be moved, and ours could make a fifth or break the order of lifetimes. */
function hasStrayMarker(body: MessagesBody, blocks: BodyBlock[]): boolean {
  const known = [body.root, ...blocks.flatMap(({ marked }) => marked)].map((object) =>
    body.get("cache_control", object),
  );
  const [stray] = findMembers(
    body.root,
    ({ key, value }) =>
      key === "cache_control" && !known.includes(value) && body.text("type", value) === "ephemeral",
  );
  return stray !== undefined;
}

function callersMarkers(body: MessagesBody, blocks: BodyBlock[], prefixes: Prefix[]): Marker[] {
  const lastMarkable = prefixes.findLastIndex(({ markable }) => markable);
  return blocks.flatMap(({ marked }, block) => {
    const holders = block === lastMarkable ? [...marked, body.root] : marked;
    const marker = holders.map((object) => body.value("cache_control", object)).find(isObject);
    if (!marker) return [];
    const name = prefixes[block]?.name ?? "";
    return { block, name, ttl: marker.ttl === "1h" ? "1h" : "5m", reason: "The caller's own marker." };
  });
}
