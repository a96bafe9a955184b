import type { Marker } from "../cache/marker.ts";
import type { RunRelease } from "../cache/prefix-change.ts";
import type { Reuse } from "../cache/reuse.ts";
import type { Gate } from "../fan-out/gate.ts";
import type { Catalog, Model } from "../models/catalog.ts";
import type { Provider, Reply, SendOptions } from "../provider.ts";
import type { ModelRequest } from "../request/request.ts";
import type { SpendLimit } from "../spend/reserve.ts";
import type { SpendSoFar } from "./attempt.ts";
import type { ModelHealth } from "./model-health.ts";
import type { Trace } from "./trace.ts";

export interface ExchangeContext {
  provider: Provider;
  catalog?: Catalog;
  /** What earlier traffic has shown the planner. */
  reuse?: Reuse;
  /** What only the service knows of the release that is running, so that a miss can be blamed on it. */
  release?: Omit<RunRelease, "promptRef">;
  /** Without it, every call tries its own model first. */
  health?: ModelHealth;
  /** Without it, calls that are sent together each pay for a prefix that they share. */
  gate?: Gate;
  /** Only for a key that has one. */
  limit?: SpendLimit;
  trace?: Trace;
  now?: () => number;
  signal?: AbortSignal;
}

/** How an exchange talks to whoever made the request. */
export interface Requester<Request extends ModelRequest> {
  spend: SpendSoFar;
  /** The body as the provider would get it. Only a spend limit asks for this, or for a count. */
  bodyOf(request: Request, markers: Marker[]): object;
  countTokens(request: Request): Promise<number>;
  /** Puts the markers in the request, and hands it to the provider. */
  send(request: Request, markers: Marker[], options: SendOptions): Promise<Reply>;
  /** False for a caller that retries by itself. */
  retries: boolean;
  fallbacks: Model[];
  /** The same request for another model. */
  forModel(model: Model): Request | Promise<Request>;
  /** The provider counted more tokens than fit. Gives a smaller request, if there is one. */
  shrink?(request: Request, countedTokens: number): Promise<Request | undefined>;
  /** The provider no longer takes the thinking that was sent back. Gives the request without it. */
  withoutThinking?(request: Request): Promise<Request | undefined>;
  /** True once any of an answer has reached the caller. No other answer can then take its place. */
  hasAnswered(): boolean;
  onBegin?(request: Request): void;
  onText?(delta: string): void;
}
