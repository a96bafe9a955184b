import { PreambleError } from "../errors.ts";
import { nearestEffort } from "../models/effort.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Provider } from "../provider.ts";
import type { Block } from "../request/block.ts";
import { measureFixed } from "../request/measure.ts";
import type { BlockRequest } from "../request/request.ts";
import { prefixesOf, settingsKey, signatureOf } from "../request/signature.ts";
import type { RunStart } from "../result/result.ts";
import { ContextBudget } from "./budget/budget.ts";
import type { Draft } from "./draft.ts";
import { type Fitted, fit } from "./fit.ts";
import { repairBlocks, repairReserve, withRepairs } from "./repairs.ts";
import { sizePdfs } from "./size-pdfs.ts";
import { type Refit, warningsAbout } from "./warnings.ts";

/** A request, with the account of how it was fitted. */
export interface ComposedRequest extends BlockRequest, Fitted {
  refit: Refit | undefined;
  start: RunStart;
}

/** One ratio does not fit every section exactly, and there is only one refit. */
const REFIT_HEADROOM = 1.01;
/** Padding has so few tokens that a window takes more of it than a Worker's memory. A turn is also stored. */
const MAX_MESSAGE_LENGTH = 10_000_000;
const MAX_TURN_LENGTH = 5_000_000;

/** Fits a draft into its window and puts the blocks in order. If `earlier` has room for the repairs, they are added to it. */
export async function layOut(
  unsized: Draft,
  context: { provider: Provider; tag?: string; signal?: AbortSignal },
  { repairs: followUp, refit, earlier }: { repairs: FollowUp[]; refit?: Refit; earlier?: Fitted },
): Promise<ComposedRequest> {
  const { provider, tag } = context;
  const { draft, warnings } = await sizePdfs(unsized, context);
  const { call, model, maxTokens, setup } = draft;
  const chat = call.conversation !== undefined;
  const format = draft.output?.format;
  const effort = nearestEffort(setup.effort, model);

  const measured = await measureFixed(settingsKey(model, effort, format), model);
  const settings = { digest: measured.digest, tokens: format ? measured.tokens : 0 };
  const repairs = await repairBlocks(followUp, model);
  const scale = refit && (refit.counted / refit.estimated) * REFIT_HEADROOM;
  const budget = new ContextBudget({
    window: draft.window,
    outputReserve: maxTokens,
    safetyMargin: call.budget?.safetyMargin,
    scale,
    repairReserve: repairReserve(draft, repairs),
    model,
  });
  const fitted =
    (earlier && withRepairs(earlier, repairs, scale)) ??
    (await fit(draft, { formatTokens: settings.tokens, tag, repairs }, budget));
  if (fitted.sent.length === 0) {
    throw new PreambleError("budget_exceeded", "No document has room, which leaves nothing to answer.", {
      details: { budget: fitted.report },
    });
  }
  assertWithinLength(fitted.sent, chat ? MAX_TURN_LENGTH : MAX_MESSAGE_LENGTH);

  const start: RunStart = {
    model: model.id,
    simulated: provider.simulated,
    promptRef: call.prompt?.ref ?? null,
    prefixSignature: await signatureOf(settings.digest, fitted.blocks, model),
    budget: fitted.report,
    warnings: [...warningsAbout(fitted.report, model, refit), ...warnings],
  };
  const prefixes = prefixesOf(settings, fitted.blocks);
  return {
    ...fitted,
    model,
    bounds: { maxTokens },
    effort,
    format,
    cites: draft.cites,
    prefixes,
    chat,
    cache: call.cache,
    refit,
    start,
  };
}

function assertWithinLength(sent: Block[], limit: number): void {
  const length = sent.reduce((sum, { content }) => sum + ("text" in content ? content.text.length : 0), 0);
  if (length <= limit) return;
  const message = `After trimming, the message has ${length} characters, and the limit is ${limit}. Remove padding, or send less.`;
  throw new PreambleError("invalid_request", message, { status: 413 });
}
