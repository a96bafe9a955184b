import { PreambleError } from "../errors.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Provider } from "../provider.ts";
import { toBody } from "../request/request.ts";
import type { Draft } from "./draft.ts";
import { type ComposedRequest, layOut } from "./lay-out.ts";

export interface ComposeContext {
  provider: Provider;
  /** Opens the system text, to keep an account's cache entries apart. */
  tag?: string;
  signal?: AbortSignal;
}

/** Above this share of the limit an estimate is too close to call, so the provider counts. */
const NEAR_LIMIT = 0.9;
/** A count below this share of the estimate means that text was trimmed for no reason. */
const FAR_UNDER = 0.85;

/** Makes the requests of one run. Each extends the one before where it can, so that cache entries hold. */
export class Composer {
  readonly #draft: Draft;
  readonly #context: ComposeContext;
  #repairs: FollowUp[] = [];
  #latest: ComposedRequest | undefined;

  constructor(draft: Draft, context: ComposeContext) {
    this.#draft = draft;
    this.#context = context;
  }

  get hasComposed(): boolean {
    return this.#latest !== undefined;
  }

  get latest(): ComposedRequest {
    if (!this.#latest) throw new Error("No request has been composed yet.");
    return this.#latest;
  }

  /** `repairs` are all the messages that follow the first request's. */
  async compose(repairs: FollowUp[] = []): Promise<ComposedRequest> {
    const earlier = this.#latest;
    this.#repairs = repairs;
    const request = await layOut(this.#draft, this.#context, { repairs, earlier, refit: earlier?.refit });
    const isNearLimit = request.report.used >= request.report.limit * NEAR_LIMIT;
    this.#latest = isNearLimit && !request.refit ? await this.#checkEstimate(request) : request;
    return this.#latest;
  }

  /** Fits the request again by the provider's count. A run does that at most once. */
  async shrink(countedTokens: number): Promise<ComposedRequest | undefined> {
    if (this.latest.refit) return undefined;
    this.#latest = await this.#refit(this.latest, countedTokens);
    return this.#latest;
  }

  async #checkEstimate(request: ComposedRequest): Promise<ComposedRequest> {
    const { used, limit, sections, reserved = 0 } = request.report;
    const counted = await this.#count(request);
    if (counted === undefined) return request;
    if (counted + reserved > limit) return this.#refit(request, counted);
    const wasTrimmed = sections.some(({ status }) => status !== "kept");
    if (this.hasComposed || !wasTrimmed || counted > used * FAR_UNDER) return request;
    // The estimate errs high on rare scripts, and has cut text that fits. What was cut may be denser, so count again.
    const roomier = await this.#refit(request, counted);
    const recounted = await this.#count(roomier);
    return recounted !== undefined && recounted <= limit ? roomier : request;
  }

  #refit({ report }: ComposedRequest, counted: number): Promise<ComposedRequest> {
    const refit = { counted, estimated: report.used };
    return layOut(this.#draft, this.#context, { repairs: this.#repairs, refit });
  }

  /** A failure to count does not stop the run, which still has its safety margin. */
  async #count(request: ComposedRequest): Promise<number | undefined> {
    try {
      return await this.#context.provider.countTokens(toBody(request, []), this.#context.signal);
    } catch (error) {
      if (!(error instanceof PreambleError) || error.code === "request_aborted") throw error;
      const message = `The request is near its limit and rests on an estimate: counting failed with ${error.code}.`;
      request.start.warnings.push({ code: "count_unavailable", message });
      return undefined;
    }
  }
}
