import { LRUCache } from "lru-cache";
import { canonicalJson } from "../../core/lib/json.ts";
import { checkCitable } from "../answers/native-citations.ts";
import { digest } from "../digest.ts";
import type { SimulatedModel } from "../models.ts";
import type { Settings } from "../settings.ts";
import { type Binding, checkBinding, openSeal } from "../thinking.ts";
import { openToolLoop, type Turn } from "./conversation.ts";
import type { Dialect } from "./http.ts";
import { imageTokens } from "./images.ts";
import { thinkingMode } from "./parameters.ts";
import type { Block, CountRequest, Ttl } from "./wire.ts";

// One user message costs 6 tokens beyond its text: half to open it, half to open the answer.
const TURN_TOKENS = 3;
// PDFs are not decoded. This is about one page, as text and as an image.
const PDF_TOKENS = 3600;

/** The prompt from its start through one block. */
export interface Prefix {
  key: string;
  tokens: number;
  /** Counts for the look-back: a run of tool calls, or of results, is one position. */
  position: number;
  type: Block["type"] | "tool";
  path: string;
  ttl?: Ttl;
}

export interface Prompt {
  prefixes: Prefix[];
  tokens: number;
  /** What the reply's thinking block is bound to. */
  binding: Binding;
}

export interface Reading {
  request: CountRequest;
  turns: Turn[];
  model: SimulatedModel;
  dialect: Dialect;
}

interface Piece {
  hash: string;
  tokens: number;
}

type Markable = { cache_control?: { ttl?: Ttl } | null };

/** Lays a request out as the provider reads it: tools, system, messages. */
export class PromptReader {
  readonly #settings: Settings;
  readonly #counts = new LRUCache<string, number>({ max: 2000 });

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  read({ request, turns, model, dialect }: Reading): Prompt {
    const { formatPosition, formatOverheadTokens, settingsKeepSystem, newAccount } = this.#settings;
    checkCitable(request);
    const { effort, format } = request.output_config;
    const schema = format && this.#text(JSON.stringify(format.schema), request.model);
    const formatTokens = schema ? schema.tokens + formatOverheadTokens : 0;
    const budget = request.thinking?.type === "enabled" && request.thinking.budget_tokens;
    const tuning = [thinkingMode(request, model), budget, effort ?? model.defaultEffort, schema?.hash];
    const blocks = turns.flatMap((turn) => turn.blocks.map(({ block }) => block));
    const images = blocks.filter((block) => block.type === "image").length;
    const cites = blocks.some((block) => block.type === "document" && block.citations?.enabled);

    const chain = new Chain();
    chain.mix([request.model, dialect.betas, settingsKeepSystem || tuning]);
    for (const [index, { cache_control, ...tool }] of [
      ...request.providersTools,
      ...request.tools,
    ].entries()) {
      const piece = this.#text(JSON.stringify(tool), request.model);
      chain.add("tool", `tools.${index}`, piece, { cache_control });
      chain.bind(canonicalJson(tool));
    }

    chain.mix([request.speed ?? "standard", cites], formatPosition === "before_system" ? formatTokens : 0);
    for (const [index, block] of request.system.entries()) {
      const piece = this.#text(block.text, request.model);
      chain.add("text", `system.${index}`, piece, block);
      chain.bind(piece.hash);
    }

    chain.mix([request.tool_choice, images, tuning], formatPosition === "after_system" ? formatTokens : 0);
    const checksPrefix =
      model.prefixCheck === "always" || (model.prefixCheck === "new_accounts" && newAccount);
    const loop = openToolLoop(turns);
    let previous = "";
    for (const turn of turns) {
      chain.mix([turn.role], TURN_TOKENS);
      for (const { block, path } of turn.blocks) {
        if (block.type !== "thinking" && block.type !== "redacted_thinking") {
          const piece = this.#block(block, request.model);
          chain.add(block.type, path, piece, block);
          chain.bind(
            turn.role +
              (block.type === "tool_use" ? canonicalJson([block.id, block.name, block.input]) : piece.hash),
          );
          continue;
        }
        const seal =
          block.type === "thinking"
            ? openSeal(block.thinking, block.signature, path)
            : openSeal("", block.data, path);
        // Thinking that this model cannot read is dropped, unbilled and with no error.
        if (seal.model && seal.model !== digest(request.model)) continue;
        const dropsStale = request.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block";
        if (dropsStale && seal.prefix !== chain.bound()) continue;
        if (checksPrefix) checkBinding(seal, { prefix: chain.bound(), previous }, path);
        previous = seal.id;
        if (!model.forgetsThinking || loop.includes(turn))
          chain.add(block.type, path, { hash: seal.id, tokens: seal.tokens }, {});
      }
    }
    return {
      prefixes: chain.prefixes,
      tokens: chain.tokens + TURN_TOKENS,
      binding: { prefix: chain.bound(), previous, model: digest(request.model) },
    };
  }

  #block(block: Exclude<Block, { type: "thinking" | "redacted_thinking" }>, model: string): Piece {
    switch (block.type) {
      case "text":
        return this.#text(block.text, model);
      case "image":
        return { hash: digest(JSON.stringify(block.source)), tokens: imageTokens(block.source, model) };
      case "server_tool_use":
      case "web_search_tool_result":
        return this.#text(JSON.stringify({ ...block, cache_control: undefined }), model);
      case "document":
        if (block.source.type !== "text")
          return { hash: digest(JSON.stringify(block.source)), tokens: PDF_TOKENS };
        return this.#text(`${block.title ?? ""}\n${block.context ?? ""}\n${block.source.data}`, model);
      case "tool_use":
        return this.#text(JSON.stringify([block.id, block.name, block.input]), model);
      case "tool_result": {
        const head = this.#text(`${block.tool_use_id} ${block.is_error ?? false}`, model);
        const pieces = [head, ...block.content.map((inner) => this.#block(inner, model))];
        const tokens = pieces.reduce((sum, piece) => sum + piece.tokens, 0);
        return { hash: digest(pieces.map((piece) => piece.hash).join()), tokens };
      }
    }
  }

  #text(text: string, model: string): Piece {
    const hash = digest(text);
    const tokens = this.#counts.get(model + hash) ?? Math.ceil(this.#settings.countTokens(text, model));
    this.#counts.set(model + hash, tokens);
    return { hash, tokens };
  }
}

/** Two running hashes: all that the cache keys on, and the content alone, which thinking is bound to. */
class Chain {
  readonly prefixes: Prefix[] = [];
  tokens = 0;
  #key = "";
  #content = "";

  /** Whatever is not a block, yet changes every prefix from here on. */
  mix(settings: unknown[], tokens = 0): void {
    this.#key += JSON.stringify(settings);
    this.tokens += tokens;
  }

  add(type: Prefix["type"], path: string, piece: Piece, { cache_control }: Markable): void {
    const last = this.prefixes.at(-1);
    const continuesRun = last?.type === type && (type === "tool_use" || type === "tool_result");
    const position = (last?.position ?? 0) + (continuesRun ? 0 : 1);
    const ttl = cache_control ? (cache_control.ttl ?? "5m") : undefined;
    this.#key = digest(this.#key + type + piece.hash);
    this.tokens += piece.tokens;
    this.prefixes.push({ key: this.#key, tokens: this.tokens, position, type, path, ttl });
  }

  bind(content: string): void {
    this.#content += `${content}\n`;
  }

  bound(): string {
    return digest(this.#content);
  }
}
