import { type Bill, emptyBill, openMeter } from "./bill.ts";
import { type Lookup, PromptCache } from "./cache.ts";
import { invalid } from "./failure.ts";
import { findModel } from "./models.ts";
import type { Reply } from "./reply/deliver.ts";
import { type Accepted, generate, wireMessage } from "./reply/message.ts";
import { openToolLoop, readTurns } from "./request/conversation.ts";
import type { Dialect } from "./request/http.ts";
import { type Marker, readMarkers } from "./request/markers.ts";
import { checkGeneration, checkParameters, thinks } from "./request/parameters.ts";
import { type Prompt, PromptReader } from "./request/prompt.ts";
import { checkStrictSchemas } from "./request/schema-rules.ts";
import { CountRequest, MessageRequest, parseWire } from "./request/wire.ts";
import { Script, type ScriptedReply } from "./script.ts";
import type { Settings } from "./settings.ts";
import { ToolLoops } from "./thinking.ts";

const BILLED_REFUSALS = ["bio", "frontier_llm", "reasoning_extraction"];
const SEARCH_NANO = 10_000_000;

export interface Admitted extends Accepted {
  markers: Marker[];
}

/** One workspace's Messages API, apart from how requests arrive and replies leave. */
export class Messages {
  readonly bill: Bill = emptyBill();
  readonly script = new Script();
  readonly cache: PromptCache;
  readonly #settings: Settings;
  readonly #reader: PromptReader;
  readonly #toolLoops = new ToolLoops();

  constructor(settings: Settings) {
    this.#settings = settings;
    this.cache = new PromptCache(settings);
    this.#reader = new PromptReader(settings);
  }

  count(body: unknown, dialect: Dialect): number {
    return this.#read(parseWire(CountRequest, body), dialect).prompt.tokens;
  }

  /** Throws whatever the provider would refuse the request with. */
  admit(body: unknown, dialect: Dialect): Admitted {
    const request = parseWire(MessageRequest, body);
    const model = findModel(request.model);
    checkGeneration(request, model, dialect);
    const { prompt, markers } = this.#read(request, dialect);
    if (prompt.tokens > model.window) {
      throw invalid(`prompt is too long: ${prompt.tokens} tokens > ${model.window} maximum`);
    }
    return { request, model, prompt, markers };
  }

  look({ request, model, prompt, markers }: Admitted): Lookup {
    return this.cache.look(
      prompt,
      markers,
      this.#settings.cacheMinimums[request.model] ?? model.cacheMinimum,
    );
  }

  reply(admitted: Admitted, lookup: Lookup, scripted: ScriptedReply, tier: "standard" | "batch"): Reply {
    const { request, model } = admitted;
    const output = generate(admitted, scripted, this.#settings);
    for (const block of output.content) {
      if (block.type === "tool_use") this.#toolLoops.remember(block.id, output.thinkingTokens > 0);
    }
    const region =
      model.generation >= 46 ? (request.inference_geo ?? this.#settings.defaultRegion) : undefined;
    const isFree =
      scripted.refusal &&
      output.content.length === 0 &&
      !BILLED_REFUSALS.includes(scripted.refusal.category ?? "");
    const factor = isFree ? 0 : (tier === "batch" ? 0.5 : 1) * (region === "us" ? 1.1 : 1);
    this.bill.costNano += output.webSearches * SEARCH_NANO;
    return {
      message: wireMessage(request, lookup.input, output, { tier, region }),
      meter: openMeter(this.bill, lookup.input, model, factor),
      begin: () => {
        if (!scripted.fault || this.#settings.failureLeavesEntries) lookup.write();
      },
    };
  }

  #read(request: CountRequest, dialect: Dialect): { prompt: Prompt; markers: Marker[] } {
    const model = findModel(request.model);
    checkParameters(request, model);
    checkStrictSchemas(request, model);
    const turns = readTurns(request, model, dialect);
    if (thinks(request, model)) this.#toolLoops.check(openToolLoop(turns));
    const prompt = this.#reader.read({ request, turns, model, dialect });
    return { prompt, markers: readMarkers(prompt.prefixes, request) };
  }
}
