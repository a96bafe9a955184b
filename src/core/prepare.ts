import { type Marker, planMarkers } from "./cache/planner.ts";
import { NO_REUSE, type Reuse } from "./cache/reuse.ts";
import type { Call } from "./call.ts";
import type { Block, BlockKind, Prefix } from "./context/block.ts";
import { type BudgetReport, ContextBudget } from "./context/budget.ts";
import { type Fitted, fit } from "./context/fit.ts";
import { effortOf, layOutPrefix, toRequest } from "./context/layout.ts";
import { measureContent, measureFixed } from "./context/measure.ts";
import { prefixesOf, settingsKey, signatureOf } from "./context/signature.ts";
import type { Draft } from "./draft.ts";
import { PreambleError } from "./errors.ts";
import type { Catalog, Model } from "./models/catalog.ts";
import type { FollowUp } from "./output/repair.ts";
import type { Content, Provider, ProviderRequest } from "./provider.ts";
import type { RunStart } from "./result.ts";
import type { Warning } from "./warning.ts";

/** What the pipeline is given besides the call: everything that is not pure. */
export interface PrepareContext {
  provider: Provider;
  catalog?: Catalog;
  reuse?: Reuse;
  now?: () => number;
  /** Opens the system text, to keep an account's cache entries apart. */
  tag?: string;
  signal?: AbortSignal;
  /** Replaces the planner, so that benchmarks can compare it with fixed policies. */
  plan?: typeof planMarkers;
}

/** How far the provider's count was from our estimate. */
export interface Refit {
  counted: number;
  estimated: number;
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
/** One ratio does not fit every section exactly, and there is only one refit. */
const REFIT_HEADROOM = 1.01;

/** Builds one request, and refits it once if the provider counts more tokens than the budget has. */
export async function prepare(
  call: Call,
  draft: Draft,
  context: PrepareContext,
  followUp: FollowUp[] = [],
  refit?: Refit,
): Promise<Prepared> {
  const prepared = await build(call, draft, context, followUp, refit);
  const { used, limit } = prepared.report;
  if (refit || used < limit * NEAR_LIMIT) return prepared;

  let counted: number;
  try {
    counted = await context.provider.countTokens(prepared.request, context.signal);
  } catch (error) {
    if (!(error instanceof PreambleError) || error.code === "request_aborted") throw error;
    const message = `The request is near its limit and rests on an estimate: counting failed with ${error.code}.`;
    prepared.start.warnings.push({ code: "count_unavailable", message });
    return prepared;
  }
  return counted <= limit ? prepared : build(call, draft, context, followUp, { counted, estimated: used });
}

async function build(
  call: Call,
  draft: Draft,
  context: PrepareContext,
  followUp: FollowUp[],
  refit: Refit | undefined,
): Promise<Prepared> {
  const { model, output, documents, input } = draft;
  const { provider, tag, reuse = NO_REUSE, now = Date.now, plan = planMarkers } = context;
  const chat = call.conversation !== undefined;
  const hasUntrusted = chat || documents.length > 0 || input.rest.some((piece) => typeof piece !== "string");

  const measured = await measureFixed(settingsKey(model, effortOf(draft), output?.format), model);
  const settings = { digest: measured.digest, tokens: output?.format ? measured.tokens : 0 };
  const prefix = await layOutPrefix(draft, { tag, hasUntrusted });
  const attachments = (call.conversation?.attachments ?? []).map((content) =>
    messageBlock("attachment", "user", content, model),
  );
  const repairs = followUp.map(({ role, text }) =>
    messageBlock("repair", role, { type: "text", text }, model),
  );
  const budget = new ContextBudget({
    window: draft.window,
    outputReserve: draft.maxTokens,
    safetyMargin: call.budget?.safetyMargin,
    scale: refit && (refit.counted / refit.estimated) * REFIT_HEADROOM,
    model,
  });
  const fitted = await fit(
    draft,
    {
      formatTokens: settings.tokens,
      prefix,
      history: call.conversation?.history ?? [],
      attachments: await Promise.all(attachments),
      followUp: await Promise.all(repairs),
    },
    budget,
  );
  if (fitted.sent.length === 0) {
    throw new PreambleError("budget_exceeded", "No document has room, which leaves nothing to answer.", {
      details: { budget: fitted.report },
    });
  }

  const prefixes = prefixesOf(settings, fitted.blocks);
  const markers = plan(prefixes, reuse, model, now(), { override: call.cache, chat });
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

function warningsAbout(report: BudgetReport, model: Model, refit: Refit | undefined): Warning[] {
  const warnings = report.lines
    .filter((_, index) => report.sections[index]?.status !== "kept")
    .map((message) => ({ code: "trimmed", message }));
  if (refit) {
    const message = `The provider counted ${refit.counted} tokens where we estimated ${refit.estimated}, so the request was fitted again.`;
    warnings.push({ code: "refitted", message });
  }
  const { priceStep: step, prices } = model;
  if (step && prices && report.used > step.above) {
    const message = `At about ${report.used} tokens this request is above ${model.id}'s price step of ${step.above}, so all of it costs ${+(step.prices.input / prices.input).toFixed(2)} times as much.`;
    warnings.push({ code: "price_step", message });
  }
  if (!prices) {
    const message = `The catalog lacks ${model.id}, so its limits are assumed and its cost is unknown.`;
    warnings.push({ code: "model_unknown", message });
  }
  return warnings;
}
