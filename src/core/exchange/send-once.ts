import type { Marker } from "../cache/marker.ts";
import { planMarkers } from "../cache/planner.ts";
import { NO_REUSE } from "../cache/reuse.ts";
import { type Billing, NO_USAGE, pricesAt, totalInput, type Usage } from "../models/cost.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Reply } from "../provider.ts";
import type { ModelRequest } from "../request/request.ts";
import { type Attempt, priced } from "./attempt.ts";
import type { ExchangeContext, Requester } from "./requester.ts";

export function markersFor(request: ModelRequest, context: ExchangeContext): Marker[] {
  const { prefixes, model, cache: override, chat } = request;
  const { reuse = NO_REUSE, now = Date.now } = context;
  return request.keptMarkers ?? planMarkers(prefixes, reuse, model, now(), { override, chat });
}

/** One attempt: plans the cache markers, sends the request, and prices what the provider reports. */
export async function sendOnce<Request extends ModelRequest>(
  request: Request,
  context: ExchangeContext,
  requester: Requester<Request>,
  retry: boolean,
): Promise<Reply> {
  const { provider, catalog, signal, now = Date.now } = context;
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
  const onUsage = (usage: Usage, billing?: Billing): void => {
    Object.assign(attempt, priced(usage, model, { billing, catalog, priceFactor: provider.priceFactor }));
    attempt.model = billing?.answeredBy ?? model.id;
    attempt.promptUsage = billing?.promptUsage;
    if (requester.attempts.includes(attempt)) return;
    requester.attempts.push(attempt);
    requester.onBegin?.(request);
  };
  const onText = (delta: string): void => {
    attempt.firstTokenAt ??= now();
    text += delta;
    requester.onText?.(delta);
  };

  try {
    const reply = await requester.send(request, markers, { signal, retry, onUsage, onText });
    onUsage(reply.usage, reply.billing);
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
