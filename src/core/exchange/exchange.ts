import { type CacheReport, explainCache } from "../cache/outcome.ts";
import { NO_REUSE } from "../cache/reuse.ts";
import type { Call } from "../call.ts";
import { type PrepareContext, type Prepared, prepare } from "../compose/compose.ts";
import type { Draft } from "../compose/draft.ts";
import type { Refit } from "../compose/warnings.ts";
import { PreambleError } from "../errors.ts";
import { addUsage, costNano, NO_USAGE, pricesAt, totalInput, uncachedCostNano } from "../models/cost.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Reply } from "../provider.ts";
import type { RunStart } from "../result/result.ts";
import type { Attempt, RunRecord } from "../result/run-record.ts";

export interface MeterContext extends PrepareContext {
  /** The provider has begun a text answer. An object is held back, with no events, until it is verified. */
  onStart?: (start: RunStart) => void;
  onText?: (delta: string) => void;
}

export type Spend = Pick<
  RunRecord,
  | "attempts"
  | "usage"
  | "usageComplete"
  | "unreportedCostNano"
  | "costNano"
  | "uncachedCostNano"
  | "firstTokenMs"
>;

/** Sends one run's requests and keeps count of what they cost, so that a failure knows it too. */
export class Meter {
  readonly #call: Call;
  readonly #draft: Draft;
  readonly #context: MeterContext;
  readonly #now: () => number;
  readonly #attempts: Attempt[] = [];
  #refit: Refit | undefined;
  #cache: CacheReport | undefined;
  /** The text of an attempt whose final count has not come. */
  #uncounted: string | undefined;
  #firstTokenAt: number | undefined;
  readonly startedAt: number;
  /** The latest request, and the latest whole reply. */
  prepared: Prepared | undefined;
  reply: Reply | undefined;

  constructor(call: Call, draft: Draft, context: MeterContext) {
    this.#call = call;
    this.#draft = draft;
    this.#context = context;
    this.#now = context.now ?? Date.now;
    this.startedAt = this.#now();
  }

  async ask(followUp: FollowUp[] = []): Promise<Reply> {
    // A request that was fitted before the provider's count is too long to build on.
    const earlier = this.prepared?.refit === this.#refit ? this.prepared : undefined;
    const prepared = await prepare(this.#call, this.#draft, this.#context, followUp, this.#refit, earlier);
    this.prepared = prepared;
    this.#refit = prepared.refit;
    try {
      this.reply = await this.#send(prepared);
      return this.reply;
    } catch (error) {
      const counted = error instanceof PreambleError ? error.details?.providerTokens : undefined;
      if (typeof counted !== "number" || this.#refit) throw error;
      this.#refit = { counted, estimated: prepared.report.used };
      return this.ask(followUp);
    }
  }

  async #send({ request, prefixes, markers, start }: Prepared): Promise<Reply> {
    const { provider, signal, onStart, onText } = this.#context;
    const attempt: Attempt = { at: this.#now(), prefixes, markers, usage: NO_USAGE };
    const begin = (): void => {
      if (this.#attempts.at(-1) === attempt) return;
      this.#attempts.push(attempt);
      this.#uncounted = "";
      if (!this.#draft.output) onStart?.(start);
    };
    const reply = await provider.send(request, {
      signal,
      onUsage: (usage) => {
        attempt.usage = usage;
        begin();
      },
      onText: (delta) => {
        this.#firstTokenAt ??= this.#now();
        this.#uncounted = (this.#uncounted ?? "") + delta;
        if (!this.#draft.output) onText?.(delta);
      },
    });
    begin();
    attempt.usage = reply.usage;
    this.#uncounted = undefined;
    return reply;
  }

  spend(): Spend {
    const { model } = this.#draft;
    const factor = this.#context.provider.priceFactor ?? 1;
    // Each attempt is priced alone: a price step applies to one request, not to their sum.
    const sum = (price: typeof costNano): number | null =>
      model.prices &&
      this.#attempts.reduce((nano, { usage }) => nano + Math.round((price(usage, model) ?? 0) * factor), 0);
    return {
      attempts: this.#attempts,
      usage: this.#attempts.reduce((total, { usage }) => addUsage(total, usage), NO_USAGE),
      usageComplete: this.#uncounted === undefined,
      unreportedCostNano: this.#unreportedCost(),
      costNano: sum(costNano),
      uncachedCostNano: sum(uncachedCostNano),
      firstTokenMs: this.#firstTokenAt === undefined ? null : this.#firstTokenAt - this.startedAt,
    };
  }

  /** The provider counts output only at the end, so hanging up just before it would otherwise look free. */
  #unreportedCost(): number | undefined {
    const { model } = this.#draft;
    const usage = this.#attempts.at(-1)?.usage;
    if (!this.#uncounted || !usage) return undefined;
    const tokens = Math.max(0, estimateTokens(this.#uncounted, model) - usage.outputTokens);
    const price = pricesAt(model, totalInput(usage))?.output;
    return price && Math.round(tokens * price * 1000);
  }

  /** The last exchange, for use once `ask` has returned. */
  answered(): { prepared: Prepared; reply: Reply; cache: CacheReport } {
    const { prepared, reply } = this;
    const cache = this.cache();
    if (!prepared || !reply || !cache) throw new Error("The provider has not answered yet.");
    return { prepared, reply, cache };
  }

  /** What the cache did for the first attempt. Null before the provider has reported any usage. */
  cache(): CacheReport | null {
    const [first] = this.#attempts;
    if (!first) return null;
    this.#cache ??= explainCache(first, this.#context.reuse ?? NO_REUSE, this.#draft.model, {
      promptRef: this.#call.prompt?.ref ?? null,
      historyCut: Boolean(this.prepared?.turnsCut),
      override: this.#call.cache,
    });
    return this.#cache;
  }
}
