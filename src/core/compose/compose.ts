import type { Marker } from "../cache/marker.ts";
import { PreambleError } from "../errors.ts";
import type { Model } from "../models/catalog.ts";
import type { FollowUp } from "../output/repair.ts";
import type { Provider, ProviderRequest } from "../provider.ts";
import { toBody } from "../request/request.ts";
import { type Draft, withModel } from "./draft.ts";
import { dropThinking, isThinking } from "./history/thinking.ts";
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
  #draft: Draft;
  readonly #context: ComposeContext;
  #repairs: FollowUp[] = [];
  /** The first request, and after that the last one that was sent. */
  #latest: ComposedRequest | undefined;
  #markers: Marker[] = [];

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

  /** Those of the last request that was sent. */
  get markers(): Marker[] {
    return this.#markers;
  }

  /** `repairs` are all the messages that follow the first request's. They go to the model that answered it. */
  async compose(repairs: FollowUp[] = []): Promise<ComposedRequest> {
    this.#repairs = repairs;
    this.#latest = await this.#composeFor(this.#latest?.model ?? this.#draft.model, this.#latest);
    return this.#latest;
  }

  /** The latest request, fitted anew for another model. */
  forModel(model: Model): Promise<ComposedRequest> {
    return this.#composeFor(model);
  }

  /** Fits the request again by the provider's count, unless that has been done. */
  async shrink(request: ComposedRequest, countedTokens: number): Promise<ComposedRequest | undefined> {
    return request.refit ? undefined : this.#refit(request, countedTokens);
  }

  /** The request without its history's thinking, if it has any. The run's later requests have none either. */
  async withoutThinking({ blocks, model }: ComposedRequest): Promise<ComposedRequest | undefined> {
    if (!blocks.some(isThinking)) return undefined;
    this.#draft = dropThinking(this.#draft);
    return this.#composeFor(model);
  }

  /** The body for the provider. Later requests, and the run's result, follow from the one that was sent last. */
  toSend(request: ComposedRequest, markers: Marker[]): ProviderRequest {
    this.#latest = request;
    this.#markers = markers;
    return toBody(request, markers);
  }

  async #composeFor(model: Model, earlier?: ComposedRequest): Promise<ComposedRequest> {
    const options = { repairs: this.#repairs, earlier, refit: earlier?.refit };
    const request = await layOut(withModel(this.#draft, model), this.#context, options);
    const isNearLimit = request.report.used >= request.report.limit * NEAR_LIMIT;
    return isNearLimit && !request.refit ? this.#checkEstimate(request) : request;
  }

  async #checkEstimate(request: ComposedRequest): Promise<ComposedRequest> {
    const { used, limit, sections, reserved = 0 } = request.report;
    const counted = await this.#count(request);
    if (counted === undefined) return request;
    if (counted + reserved > limit) return this.#refit(request, counted);
    const wasTrimmed = sections.some(({ status }) => status !== "kept");
    if (this.#repairs.length > 0 || !wasTrimmed || counted > used * FAR_UNDER) return request;
    // The estimate errs high on rare scripts, and has cut text that fits. What was cut may be denser, so count again.
    const roomier = await this.#refit(request, counted);
    const recounted = await this.#count(roomier);
    return recounted !== undefined && recounted <= limit ? roomier : request;
  }

  #refit({ report, model }: ComposedRequest, counted: number): Promise<ComposedRequest> {
    const refit = { counted, estimated: report.used };
    return layOut(withModel(this.#draft, model), this.#context, { repairs: this.#repairs, refit });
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
