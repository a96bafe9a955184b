import type { Marker } from "../cache/marker.ts";
import { planMarkers } from "../cache/planner.ts";
import { NO_REUSE } from "../cache/reuse.ts";
import { PreambleError } from "../errors.ts";
import { type GatePass, passGate } from "../fan-out/pass-gate.ts";
import { type Billing, NO_USAGE, type Usage } from "../models/cost.ts";
import type { Reply } from "../provider.ts";
import type { ModelRequest } from "../request/request.ts";
import { costFactorsOf } from "../spend/cost-factors.ts";
import { OutputEstimate } from "../spend/output-estimate.ts";
import { reserveAttempt, type SpendLimit } from "../spend/reserve.ts";
import type { Sizing } from "../spend/worst-case.ts";
import { type Attempt, priced, unreportedNano } from "./attempt.ts";
import { estimateUnreported, mayBeRunning } from "./interrupted.ts";
import type { ExchangeContext, Requester } from "./requester.ts";

export function markersFor(request: ModelRequest, context: Pick<ExchangeContext, "reuse" | "now">): Marker[] {
  const { prefixes, model, cache: override, chat } = request;
  const { reuse = NO_REUSE, now = Date.now } = context;
  return request.keptMarkers ?? planMarkers(prefixes, reuse, model, now(), { override, chat });
}

/** One attempt: plans the cache markers, waits for another call that is writing the same prefix, and sends. */
export async function sendOnce<Request extends ModelRequest>(
  request: Request,
  context: ExchangeContext,
  requester: Requester<Request>,
  retry: boolean,
): Promise<Reply> {
  // A batch begins to answer only once all of it has been sent, so none of its calls can wait for another.
  const gate = context.provider.priceFactor === undefined ? context.gate : undefined;
  const pass = await passGate(request, markersFor(request, context), { ...context, gate });
  try {
    return await sendMarked(request, pass, context, requester, retry);
  } finally {
    pass.leave(false);
  }
}

/** Reserves the spend, sends the request, and prices what the provider reports. */
async function sendMarked<Request extends ModelRequest>(
  request: Request,
  { markers, isWriter, leave }: GatePass,
  context: ExchangeContext,
  requester: Requester<Request>,
  retry: boolean,
): Promise<Reply> {
  const { provider, catalog, signal, now = Date.now } = context;
  const { model, prefixes } = request;
  const { spend } = requester;
  const reserved = context.limit && (await reserve(context.limit, request, markers, context, requester));
  // Checked here, where it is still certain that nothing was sent.
  if (signal?.aborted) throw new PreambleError("request_aborted", "The caller cancelled the request.");
  const attempt: Attempt = {
    at: now(),
    model: model.id,
    prefixes,
    markers,
    usageComplete: false,
    ...priced(NO_USAGE, model),
  };
  const output = new OutputEstimate(attempt.at);
  const onUsage = (usage: Usage, billing?: Billing): void => {
    Object.assign(attempt, priced(usage, model, { billing, catalog, priceFactor: provider.priceFactor }));
    attempt.model = billing?.answeredBy ?? model.id;
    attempt.promptUsage = billing?.promptUsage;
    if (spend.attempts.includes(attempt)) return;
    spend.attempts.push(attempt);
    leave(true);
    requester.onBegin?.(request);
  };
  const onText = (delta: string): void => {
    attempt.firstTokenAt ??= now();
    output.add(delta, now());
    requester.onText?.(delta);
  };
  const onRequestId = (id: string): void => {
    spend.providerRequestId = id;
  };

  // Only a stream shows when an answer begins, which is when a writer's cache entry can be read.
  const whole = !requester.onText && !isWriter;

  const endSpan = context.trace?.startAttempt(attempt);
  try {
    const options = { signal, retry, whole, onUsage, onText, onRequestId };
    const reply = await requester.send(request, markers, options);
    onUsage(reply.usage, reply.billing);
    attempt.usageComplete = true;
    endSpan?.({ stopReason: reply.stopReason });
    return reply;
  } catch (error) {
    endSpan?.({ errorCode: PreambleError.from(error).code });
    const cut = { request, attempt, output, error, now: now(), priceFactor: provider.priceFactor };
    if (spend.attempts.includes(attempt)) attempt.unreportedCostNano = estimateUnreported(cut, reserved);
    else if (mayBeRunning(error))
      spend.unansweredNano = (spend.unansweredNano ?? 0) + (estimateUnreported(cut, reserved) ?? 0);
    throw error;
  }
}

function reserve<Request extends ModelRequest>(
  limit: SpendLimit,
  request: Request,
  markers: Marker[],
  { catalog, provider }: ExchangeContext,
  requester: Requester<Request>,
): Promise<Sizing> {
  const { spend } = requester;
  const factors = costFactorsOf(requester.bodyOf(request, markers));
  for (const { ttl } of markers) factors.ttls.add(ttl);
  const reported = spend.attempts.reduce((sum, attempt) => sum + (attempt.costNano ?? 0), 0);
  const spender = {
    runId: spend.id,
    startedAt: spend.startedAt,
    spentNano: reported + (unreportedNano(spend) ?? 0),
    countTokens: () => requester.countTokens(request),
  };
  const { model, bounds } = request;
  const sizing = { model, maxTokens: bounds.maxTokens, factors, catalog, priceFactor: provider.priceFactor };
  return reserveAttempt(limit, spender, sizing);
}
