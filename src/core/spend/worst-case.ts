import { type Catalog, findModel, type Model } from "../models/catalog.ts";
import { pricesAt, US_REGION_FACTOR, WEB_SEARCH_NANO } from "../models/cost.ts";
import { type CostFactors, unbounded } from "./cost-factors.ts";

/** After this many passes the provider stops a loop of server tools with `pause_turn`. */
const LOOP_PASSES = 10;

/** A request as far as its cost goes. */
export interface Sizing {
  model: Model;
  maxTokens: number;
  factors: CostFactors;
  /** A closer ceiling on the input than the factors', from a count with this model's tokenizer. */
  countedTokens?: number;
  catalog?: Catalog;
  priceFactor?: number;
}

/** The most that the provider can charge for a request, in billionths of a dollar. */
export function worstCaseNano(sizing: Sizing): number {
  const { model, maxTokens, factors, countedTokens, catalog, priceFactor = 1 } = sizing;
  const own = { id: model.id, maxTokens, path: "/model" };
  let tokensNano = 0;
  // A model that declines partway is paid for, and the next one reads what it wrote.
  let written = 0;
  for (const named of [own, ...factors.fallbacks]) {
    const each = named === own ? model : findModel(named.id, catalog);
    const counted = each.tokenizer === model.tokenizer ? countedTokens : undefined;
    const output = named.maxTokens ?? maxTokens;
    const input = (counted ?? factors.inputTokens) + written;
    tokensNano += loopNano({ model: each, input, output, path: named.path }, factors);
    written += output;
  }
  for (const { id, maxTokens: cap, path, uses } of factors.advisors) {
    const advisor = findModel(id, catalog);
    const pass = { model: advisor, input: Infinity, output: cap ?? advisor.maxOutput, path };
    tokensNano += uses * (1 + factors.fallbacks.length) * passNano(pass, factors);
  }
  const searches = factors.serverTools.reduce((sum, { uses, isSearch }) => sum + (isSearch ? uses : 0), 0);
  return (
    Math.ceil(tokensNano * priceFactor * (factors.isGlobal ? 1 : US_REGION_FACTOR)) +
    searches * (1 + factors.fallbacks.length) * WEB_SEARCH_NANO
  );
}

/** The largest `maxTokens`, up to the request's own, whose worst case is within `nano`. Null if there is none. */
export function maxTokensWithin(nano: number, sizing: Sizing): number | null {
  let [fits, tooLarge] = [0, Math.min(sizing.maxTokens, Number.MAX_SAFE_INTEGER - 1) + 1];
  while (tooLarge - fits > 1) {
    const maxTokens = fits + Math.floor((tooLarge - fits) / 2);
    if (worstCaseNano({ ...sizing, maxTokens }) <= nano) fits = maxTokens;
    else tooLarge = maxTokens;
  }
  return fits || null;
}

/** Whether a model can run more than once for the request. */
export function hasSeveralPasses({ serverTools, fallbacks, compacts }: CostFactors): boolean {
  return compacts || serverTools.length + fallbacks.length > 0;
}

/** One time that a model reads and writes. */
interface Pass {
  model: Model;
  input: number;
  output: number;
  path: string;
}

/** A model can go on calling a tool that is used up, so `max_uses` bounds the results and not the passes. */
function loopNano(first: Pass, factors: CostFactors): number {
  const { serverTools, compacts } = factors;
  const results = serverTools.reduce((sum, tool) => sum + tool.uses * tool.resultTokens, 0);
  let nano = 0;
  for (let index = 0; index < (serverTools.length > 0 ? LOOP_PASSES : 1); index++) {
    const input = index === 0 ? first.input : first.input + results + index * first.output;
    const summary = compacts ? first.model.maxOutput : 0;
    if (compacts) nano += passNano({ ...first, input, output: summary }, factors);
    nano += passNano({ ...first, input: input + summary }, factors);
  }
  return nano;
}

function passNano({ model, input, output, path }: Pass, { ttls, serverTools }: CostFactors): number {
  const tokens = Math.min(input, model.window);
  // The real input may fall on either side of a price step.
  const costs = [pricesAt(model, 0), pricesAt(model, tokens)].map((prices) => {
    if (!prices) throw unbounded(`The model ${model.id} has no prices. Add them in PREAMBLE_MODELS.`, path);
    // With any marker, the provider adds 5-minute writes of its own after a server tool.
    const writes5m = ttls.has("5m") || (ttls.size > 0 && serverTools.length > 0);
    const inputPrice = Math.max(
      prices.input,
      prices.cacheRead,
      writes5m ? prices.cacheWrite5m : 0,
      ttls.has("1h") ? prices.cacheWrite1h : 0,
    );
    return (tokens * inputPrice + output * prices.output) * 1000;
  });
  return Math.max(...costs);
}
