import { PreambleError } from "../errors.ts";
import { isObject, type JsonObject } from "../lib/json.ts";
import type { Ttl } from "../provider.ts";

/** The densest text among the published counts takes 1.12 tokens a byte. English takes about a third of one. */
const TOKENS_A_BYTE = 1.5;
/** The provider scales an image down to at most 4,784 tokens. */
const IMAGE_TOKENS = 5000;
/** The provider adds instructions of its own for tools, an output format and thinking, and more for a server tool. */
const ADDED_TOKENS = 2000;
const SERVER_TOOL_TOKENS = 10_000;
/** No limit is documented. The provider's own example of a search adds about 6,000. */
const SEARCH_RESULT_TOKENS = 50_000;

const encoder = new TextEncoder();

const TEXT_BLOCKS = new Set<unknown>(["text", "tool_use", "thinking", "redacted_thinking"]);
/** Tools that the provider defines and the caller runs. */
const CALLER_TOOLS = /^(bash|text_editor|computer|computer_toolset|browser_toolset|memory|wait)_\d+$/;

/** A tool that the provider runs, after which the model reads the whole conversation again. */
export interface ServerTool {
  uses: number;
  /** The most that one use adds to the conversation. */
  resultTokens: number;
  isSearch: boolean;
}

/** Another model that a request names. */
export interface NamedModel {
  id: string;
  maxTokens: number | undefined;
  /** JSON Pointer to where it is named. */
  path: string;
}

/** All that decides what a Messages API body can cost, besides its model and `max_tokens`. */
export interface CostFactors {
  /** A ceiling. Infinite where the body does not show the size, as with a PDF. */
  inputTokens: number;
  /** False when the input can change between a count and the call, as a URL can. */
  countable: boolean;
  ttls: Set<Ttl>;
  /** A workspace can default to the dearer region, so only the body can rule that out. */
  isGlobal: boolean;
  compacts: boolean;
  serverTools: ServerTool[];
  advisors: (NamedModel & { uses: number })[];
  fallbacks: NamedModel[];
}

/** Stands in a body for a value of which only the size is known. */
export class Unread {
  readonly bytes: number;

  constructor(bytes: number) {
    this.bytes = bytes;
  }
}

export function unbounded(reason: string, param?: string): PreambleError {
  const message = `This key has a spend limit, so each call needs a highest possible cost. ${reason}`;
  return new PreambleError("cost_unbounded", message, { param });
}

/** Throws for a body whose cost has no ceiling. The body need not be valid: the provider refuses that for free. */
export function costFactorsOf(request: object): CostFactors {
  const body: JsonObject = { ...request };
  const { model: _, max_tokens: __, messages, system, tools, ...settings } = body;
  if (body.speed === "fast") throw unbounded("The catalog has no prices for fast mode.", "/speed");
  if (listOf(body.mcp_servers).length > 0)
    throw unbounded("Calls to MCP servers have no cap.", "/mcp_servers");

  const edits = isObject(body.context_management) ? listOf(body.context_management.edits) : [];
  const addsInstructions =
    tools || body.thinking || (isObject(body.output_config) && body.output_config.format);
  const factors: CostFactors = {
    inputTokens: tokensIn(settings) + (addsInstructions || body.output_format ? ADDED_TOKENS : 0),
    countable: true,
    ttls: new Set(),
    isGlobal: body.inference_geo === "global",
    compacts: Boolean(body.compaction) || edits.some(({ type }) => !String(type).startsWith("clear_")),
    serverTools: [],
    advisors: [],
    fallbacks: fallbacksOf(body.fallbacks),
  };
  noteMarker(factors, body);
  // These bring in input that the provider holds.
  if (body.thread || body.container) addUncountable(factors);
  for (const [index, tool] of listOf(tools).entries()) addTool(factors, tool, `/tools/${index}`);
  addContent(factors, system);
  for (const { content, ...rest } of listOf(messages)) {
    factors.inputTokens += tokensIn(rest);
    addContent(factors, content);
  }
  return factors;
}

function listOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

function countOf(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 ? Math.ceil(value) : undefined;
}

function tokensIn(value: unknown): number {
  let unread = 0;
  const json = JSON.stringify(value, (_, each: unknown) => {
    if (!(each instanceof Unread)) return each;
    unread += each.bytes;
    return 0;
  });
  return Math.ceil((encoder.encode(json).length + unread) * TOKENS_A_BYTE);
}

function noteMarker(factors: CostFactors, { cache_control: marker }: JsonObject): void {
  if (isObject(marker)) factors.ttls.add((marker.ttl ?? "5m") === "5m" ? "5m" : "1h");
}

function addUncountable(factors: CostFactors): void {
  factors.inputTokens = Infinity;
  factors.countable = false;
}

/** Only a block in a block's place is an image: the same shape inside a tool's input is text. */
function addContent(factors: CostFactors, content: unknown, isNested = false): void {
  if (!Array.isArray(content)) factors.inputTokens += tokensIn(content);
  for (const block of listOf(content)) {
    noteMarker(factors, block);
    if (block.type === "image") factors.inputTokens += IMAGE_TOKENS;
    else if (TEXT_BLOCKS.has(block.type)) factors.inputTokens += tokensIn(block);
    else if (block.type === "tool_result" && !isNested) {
      factors.inputTokens += tokensIn({ ...block, content: undefined });
      addContent(factors, block.content, true);
    } else if (
      block.type === "tool_addition" &&
      isObject(block.tool) &&
      block.tool.type !== "tool_reference"
    ) {
      throw unbounded("Declare each tool in `tools`, and add it by reference.", "/messages");
    } else {
      // A PDF, a document that is cut up for citations, or a block that is newer than this code.
      factors.inputTokens = Infinity;
      if (isObject(block.source) && block.source.type === "url") addUncountable(factors);
      const inner = isObject(block.source) ? block.source.content : block.content;
      for (const part of listOf(inner)) noteMarker(factors, part);
    }
  }
}

function addTool(factors: CostFactors, tool: JsonObject, path: string): void {
  noteMarker(factors, tool);
  factors.inputTokens += tokensIn(tool);
  const type = String(tool.type ?? "custom");
  if (type === "custom") return;
  // The provider writes such a tool's definition. A set of tools for the caller can be of any length.
  factors.inputTokens += CALLER_TOOLS.test(type) ? Infinity : SERVER_TOOL_TOKENS;
  if (CALLER_TOOLS.test(type)) return;

  const kind = /^(web_search|web_fetch|advisor)_\d+$/.exec(type)?.[1];
  if (!kind) throw unbounded(`The tool ${type} has no cap on its uses.`, path);
  const uses = countOf(tool.max_uses);
  if (!uses) throw unbounded(`Set max_uses on the tool ${type}.`, `${path}/max_uses`);
  const isSearch = kind === "web_search";
  // `max_content_tokens` does not hold for a fetched PDF.
  factors.serverTools.push({ uses, isSearch, resultTokens: isSearch ? SEARCH_RESULT_TOKENS : Infinity });
  if (kind !== "advisor") return;
  factors.advisors.push({ ...namedModel(tool, path), uses });
  noteMarker(factors, { cache_control: tool.caching });
}

function fallbacksOf(fallbacks: unknown): NamedModel[] {
  if (fallbacks && !Array.isArray(fallbacks))
    throw unbounded("List the models in `fallbacks`, since the default ones are not known.", "/fallbacks");
  return listOf(fallbacks).map((fallback, index) => {
    const path = `/fallbacks/${index}`;
    if (fallback.speed === "fast")
      throw unbounded("The catalog has no prices for fast mode.", `${path}/speed`);
    return namedModel(fallback, path);
  });
}

function namedModel({ model, max_tokens }: JsonObject, path: string): NamedModel {
  return { id: String(model), maxTokens: countOf(max_tokens), path: `${path}/model` };
}
