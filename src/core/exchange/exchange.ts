import type { Marker } from "../cache/marker.ts";
import { planMarkers } from "../cache/planner.ts";
import { NO_REUSE, type Reuse } from "../cache/reuse.ts";
import { PreambleError } from "../errors.ts";
import { NO_USAGE, pricesAt, totalInput, type Usage } from "../models/cost.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Provider, Reply } from "../provider.ts";
import { type ModelRequest, toBody } from "../request/request.ts";
import { type Attempt, priced } from "./attempt.ts";

export interface ExchangeContext {
  provider: Provider;
  /** What earlier traffic has shown the planner. */
  reuse?: Reuse;
  now?: () => number;
  signal?: AbortSignal;
}

/** How an exchange talks to whoever made the request. */
export interface Requester {
  /** Each attempt is added as it begins, so that a failure still knows what was spent. */
  attempts: Attempt[];
  /** The provider counted more tokens than fit. Gives a smaller request, if there is one. */
  shrink?(countedTokens: number): Promise<ModelRequest | undefined>;
  onBegin?(): void;
  onText?(delta: string): void;
}

/** Plans a request's cache markers, sends it, and prices what the provider reports. */
export async function exchange(
  request: ModelRequest,
  context: ExchangeContext,
  requester: Requester,
): Promise<Reply> {
  try {
    return await send(request, context, requester);
  } catch (error) {
    const counted = error instanceof PreambleError ? error.details?.providerTokens : undefined;
    const smaller = typeof counted === "number" && (await requester.shrink?.(counted));
    if (!smaller) throw error;
    return exchange(smaller, context, requester);
  }
}

export function markersFor(request: ModelRequest, context: ExchangeContext): Marker[] {
  const { prefixes, model, cache: override, chat } = request;
  const { reuse = NO_REUSE, now = Date.now } = context;
  return planMarkers(prefixes, reuse, model, now(), { override, chat });
}

async function send(request: ModelRequest, context: ExchangeContext, requester: Requester): Promise<Reply> {
  const { provider, signal, now = Date.now } = context;
  const { model, prefixes } = request;
  const markers = markersFor(request, context);
  const attempt: Attempt = {
    at: now(),
    model: model.id,
    prefixes,
    markers,
    usageComplete: false,
    ...priced(NO_USAGE, model),
  };
  let text = "";
  const onUsage = (usage: Usage): void => {
    Object.assign(attempt, priced(usage, model, provider.priceFactor));
    if (requester.attempts.includes(attempt)) return;
    requester.attempts.push(attempt);
    requester.onBegin?.();
  };
  const onText = (delta: string): void => {
    attempt.firstTokenAt ??= now();
    text += delta;
    requester.onText?.(delta);
  };

  try {
    const reply = await provider.send(toBody(request, markers), { signal, onUsage, onText });
    onUsage(reply.usage);
    attempt.usageComplete = true;
    return reply;
  } catch (error) {
    // The provider counts output only at the end, so hanging up just before it would otherwise look free.
    const tokens = Math.max(0, estimateTokens(text, model) - attempt.usage.outputTokens);
    const price = pricesAt(model, totalInput(attempt.usage))?.output;
    if (text) attempt.unreportedCostNano = price && Math.round(tokens * price * 1000);
    throw error;
  }
}
