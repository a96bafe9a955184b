import { ApiFailure } from "./failure.ts";

// Kept apart from the product's catalog on purpose: a slip in either shows as a disagreement.

/** Nano-USD for one token, which is USD per million times 1,000. */
export type Prices = readonly [input: number, output: number, write5m: number, write1h: number, read: number];

export interface SimulatedModel {
  /** 46 for Claude 4.6. Most of what a model accepts follows from it. */
  generation: number;
  prices: Prices;
  cacheMinimum: number;
  window: number;
  maxOutput: number;
  /** Replaces `prices` for the whole request once its input passes `above` tokens. */
  longPrompt?: { above: number; prices: Prices };
  defaultEffort?: "medium" | "high";
  /** The `thinking.type` that turns thinking off, where one does. */
  thinkingOff?: "disabled" | "between_tools";
  /** Thinking cannot be turned off above effort `high`. */
  thinksAtTopEffort?: boolean;
  forcedToolChoice?: boolean;
  systemMessages?: boolean;
  prefixCheck?: "always" | "new_accounts";
  /** Thinking from finished turns leaves the context, and the bill. */
  forgetsThinking?: boolean;
}

type Traits = Partial<SimulatedModel>;

function model(generation: number, prices: Prices, cacheMinimum: number, traits: Traits): SimulatedModel {
  const usual = { window: 1_000_000, maxOutput: 128_000, defaultEffort: "high" } as const;
  return { generation, prices, cacheMinimum, ...usual, ...traits };
}

const OPUS_4: Prices = [5000, 25_000, 6250, 10_000, 500];
const OPUS_5_5: Prices = [4000, 20_000, 5000, 8000, 200];
const SONNET_5_5: Prices = [2000, 10_000, 2500, 4000, 100];

const LENIENT: Traits = { thinkingOff: "disabled", forcedToolChoice: true };
const SMALL: Traits = { ...LENIENT, window: 200_000, maxOutput: 64_000 };
const RECENT: Traits = { systemMessages: true, prefixCheck: "new_accounts" };
const LATEST: Traits = { systemMessages: true, prefixCheck: "always" };

const HAIKU_4_5 = model(45, [1000, 5000, 1250, 2000, 100], 4096, {
  ...SMALL,
  defaultEffort: undefined,
  forgetsThinking: true,
});
const OPUS_4_5 = model(45, OPUS_4, 4096, SMALL);

const MODELS = new Map(
  Object.entries({
    "claude-opus-5-6": model(56, OPUS_5_5, 512, { ...LATEST, defaultEffort: "medium" }),
    "claude-sonnet-5-6": model(56, SONNET_5_5, 512, { ...LATEST, defaultEffort: "medium" }),
    "claude-fable-5-2": model(52, [8000, 40_000, 10_000, 16_000, 200], 512, LATEST),
    "claude-haiku-5-5": model(55, [100, 500, 125, 200, 10], 512, {
      ...RECENT,
      ...LENIENT,
      defaultEffort: "medium",
      thinksAtTopEffort: true,
      longPrompt: { above: 100_000, prices: [500, 2500, 625, 1000, 50] },
    }),
    "claude-opus-5-5": model(55, OPUS_5_5, 512, { ...RECENT, defaultEffort: "medium" }),
    "claude-sonnet-5-5": model(55, SONNET_5_5, 512, { ...RECENT, thinkingOff: "between_tools" }),
    "claude-fable-5-1": model(51, [10_000, 50_000, 12_500, 20_000, 250], 512, RECENT),
    "claude-fable-5": model(50, [10_000, 50_000, 12_500, 20_000, 1000], 512, {
      forcedToolChoice: true,
      systemMessages: true,
    }),
    "claude-opus-5": model(50, OPUS_4, 512, { ...LENIENT, systemMessages: true, thinksAtTopEffort: true }),
    "claude-sonnet-5": model(50, [2000, 10_000, 2500, 4000, 200], 1024, LENIENT),
    "claude-opus-4-8": model(48, OPUS_4, 1024, { ...LENIENT, systemMessages: true }),
    "claude-opus-4-7": model(47, OPUS_4, 2048, LENIENT),
    "claude-opus-4-6": model(46, OPUS_4, 4096, LENIENT),
    "claude-sonnet-4-6": model(46, [3000, 15_000, 3750, 6000, 300], 1024, LENIENT),
    "claude-haiku-4-5": HAIKU_4_5,
    "claude-haiku-4-5-20251001": HAIKU_4_5,
    "claude-opus-4-5": OPUS_4_5,
    "claude-opus-4-5-20251101": OPUS_4_5,
  }),
);

export const MODEL_IDS: readonly string[] = [...MODELS.keys()];

export function findModel(id: string): SimulatedModel {
  const found = MODELS.get(id);
  if (!found) throw new ApiFailure({ status: 404, message: `model: ${id}` });
  return found;
}

/** As the Models API lists it, less the capabilities. */
export function describeModel(id: string): object {
  const { window, maxOutput } = findModel(id);
  return { type: "model", id, display_name: id, max_input_tokens: window, max_tokens: maxOutput };
}
