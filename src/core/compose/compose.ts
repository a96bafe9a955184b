import { type Marker, planMarkers } from "../cache/planner.ts";
import { NO_REUSE, type Reuse } from "../cache/reuse.ts";
import type { Call } from "../call.ts";
import { PreambleError } from "../errors.ts";
import type { Catalog, Model } from "../models/catalog.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Content, Provider, ProviderRequest } from "../provider.ts";
import type { Block, BlockKind, Prefix } from "../request/block.ts";
import { measureContent, measureFixed } from "../request/measure.ts";
import { prefixesOf, settingsKey, signatureOf } from "../request/signature.ts";
import type { RunStart } from "../result/result.ts";
import { ContextBudget } from "./budget/budget.ts";
import type { Draft } from "./draft.ts";
import { type Fitted, fit } from "./fit.ts";
import { effortOf, layOutPrefix, toRequest } from "./layout.ts";
import { repairReserve, withRepairs } from "./repairs.ts";
import { type Refit, warningsAbout } from "./warnings.ts";

/** What the pipeline is given besides the call: everything that is not pure. */
export interface PrepareContext {
  provider: Provider;
  catalog?: Catalog;
  reuse?: Reuse;
  now?: () => number;
  /** Opens the system text, to keep an account's cache entries apart. */
  tag?: string;
  signal?: AbortSignal;
}

export interface Prepared extends Fitted {
  request: ProviderRequest;
  prefixes: Prefix[];
  markers: Marker[];
  refit: Refit | undefined;
  start: RunStart;
}

/** Above this share of the limit an estimate is too close to call, so the provider counts. */
const NEAR_LIMIT = 0.9;
const FAR_UNDER = 0.85;
/** One ratio does not fit every section exactly, and there is only one refit. */
const REFIT_HEADROOM = 1.01;
/** Padding has so few tokens that a window takes more of it than a Worker's memory. A turn is also stored. */
const MAX_MESSAGE_LENGTH = 10_000_000;
const MAX_TURN_LENGTH = 5_000_000;

/**
 * Builds one request, as an extension of the `earlier` one if that has room. Near the limit the provider counts it,
 * and a count far from ours fits it again.
 */
export async function prepare(
  call: Call,
  draft: Draft,
  context: PrepareContext,
  followUp: FollowUp[] = [],
  refit?: Refit,
  earlier?: Fitted,
): Promise<Prepared> {
  const prepared = await build(call, draft, context, followUp, refit, earlier);
  const { used, limit, sections, reserved = 0 } = prepared.report;
  const counted = refit || used < limit * NEAR_LIMIT ? undefined : await count(prepared, context);
  if (counted === undefined) return prepared;

  const fitAgain = (): Promise<Prepared> =>
    build(call, draft, context, followUp, { counted, estimated: used });
  if (counted + reserved > limit) return fitAgain();
  if (earlier || counted > used * FAR_UNDER || sections.every(({ status }) => status === "kept"))
    return prepared;
  // The estimate errs high on rare scripts, and has cut text that fits. What was cut may be denser, so count again.
  const roomier = await fitAgain();
  const recounted = await count(roomier, context);
  return recounted !== undefined && recounted <= limit ? roomier : prepared;
}

/** A failure to count does not stop the run, which still has its safety margin. */
async function count({ request, start }: Prepared, context: PrepareContext): Promise<number | undefined> {
  try {
    return await context.provider.countTokens(request, context.signal);
  } catch (error) {
    if (!(error instanceof PreambleError) || error.code === "request_aborted") throw error;
    const message = `The request is near its limit and rests on an estimate: counting failed with ${error.code}.`;
    start.warnings.push({ code: "count_unavailable", message });
    return undefined;
  }
}

async function build(
  call: Call,
  draft: Draft,
  context: PrepareContext,
  followUp: FollowUp[],
  refit: Refit | undefined,
  earlier?: Fitted,
): Promise<Prepared> {
  const { model, output, documents, input } = draft;
  const { provider, tag, reuse = NO_REUSE, now = Date.now } = context;
  const chat = call.conversation !== undefined;
  const hasUntrusted = chat || documents.length > 0 || input.rest.some((piece) => typeof piece !== "string");

  const measured = await measureFixed(settingsKey(model, effortOf(draft), output?.format), model);
  const settings = { digest: measured.digest, tokens: output?.format ? measured.tokens : 0 };
  const prefix = await layOutPrefix(draft, { tag, hasUntrusted });
  const attachments = (call.conversation?.attachments ?? []).map((content) =>
    messageBlock("attachment", "user", content, model),
  );
  const repairs = await Promise.all(
    followUp.map(({ role, text }) => messageBlock("repair", role, { type: "text", text }, model)),
  );
  const scale = refit && (refit.counted / refit.estimated) * REFIT_HEADROOM;
  const budget = new ContextBudget({
    window: draft.window,
    outputReserve: draft.maxTokens,
    safetyMargin: call.budget?.safetyMargin,
    scale,
    repairReserve: repairReserve(draft, repairs),
    model,
  });
  const around = {
    formatTokens: settings.tokens,
    prefix,
    history: call.conversation?.history ?? [],
    attachments: await Promise.all(attachments),
    followUp: repairs,
  };
  const fitted = (earlier && withRepairs(earlier, repairs, scale)) ?? (await fit(draft, around, budget));
  if (fitted.sent.length === 0) {
    throw new PreambleError("budget_exceeded", "No document has room, which leaves nothing to answer.", {
      details: { budget: fitted.report },
    });
  }
  assertHoldable(fitted.sent, chat ? MAX_TURN_LENGTH : MAX_MESSAGE_LENGTH);

  const prefixes = prefixesOf(settings, fitted.blocks);
  const markers = planMarkers(prefixes, reuse, model, now(), { override: call.cache, chat });
  return {
    ...fitted,
    prefixes,
    markers,
    refit,
    request: toRequest(draft, fitted.blocks, markers),
    start: {
      model: model.id,
      simulated: provider.simulated,
      promptRef: call.prompt?.ref ?? null,
      prefixSignature: await signatureOf(settings.digest, prefix, model),
      budget: fitted.report,
      warnings: warningsAbout(fitted.report, model, refit),
    },
  };
}

async function messageBlock(
  kind: BlockKind,
  place: "user" | "assistant",
  content: Content,
  model: Model,
): Promise<Block> {
  return { kind, name: kind, place, content, ...(await measureContent(content, model)) };
}

function assertHoldable(sent: Block[], limit: number): void {
  const length = sent.reduce((sum, { content }) => sum + ("text" in content ? content.text.length : 0), 0);
  if (length <= limit) return;
  const message = `After trimming, the message has ${length} characters, and the limit is ${limit}. Remove padding, or send less.`;
  throw new PreambleError("invalid_request", message, { status: 413 });
}
