import { learn } from "../core/cache/learn.ts";
import type { Marker } from "../core/cache/marker.ts";
import { emptySummary, type Reuse } from "../core/cache/reuse.ts";
import { markersFor } from "../core/exchange/send-once.ts";
import { MemoryGate } from "../core/fan-out/gate.ts";
import { passGate } from "../core/fan-out/pass-gate.ts";
import { MessagesBody } from "../core/messages/body.ts";
import { joinPieces } from "../core/messages/edits.ts";
import { type BodyRequest, readRequest } from "../core/messages/read.ts";
import { writeBody } from "../core/messages/write.ts";
import { watchOpeningUsage } from "../provider/opening-usage.ts";

export interface CachingFetchOptions {
  /** What sends the requests. The global `fetch` by default. */
  fetch?: typeof fetch;
  /** The clock, in milliseconds. */
  now?: () => number;
}

type FetchArguments = Parameters<typeof fetch>;

/** A Messages API call, read and ready to plan. */
interface MessagesCall {
  request: BodyRequest;
  signal: AbortSignal | undefined;
  /** The same call with the planner's markers. */
  withMarkers(markers: Marker[]): FetchArguments;
}

/** A `fetch` for the official SDK that places the cache markers of every Messages call, and learns from the replies. */
export function cachingFetch(options: CachingFetchOptions = {}): typeof fetch {
  const { fetch: send = (...call) => fetch(...call), now = Date.now } = options;
  const summary = emptySummary();
  const reuse: Reuse = { own: summary, shared: summary };
  const gate = new MemoryGate();

  async function plan({ request, signal, withMarkers }: MessagesCall) {
    const context = { reuse, gate, now, signal };
    const { markers, leave } = await passGate(request, markersFor(request, context), context);
    return { sent: { at: now(), prefixes: request.prefixes, markers }, marked: withMarkers(markers), leave };
  }

  return async (...original) => {
    // Planning only saves money, so no fault in it may fail the call.
    const planned = await readCall(...original)
      .then((call) => call && plan(call))
      .catch(() => undefined);
    if (!planned) return send(...original);

    const { sent, marked, leave } = planned;
    let response: Response | undefined;
    try {
      response = await send(...marked);
    } finally {
      leave(response?.ok ?? false);
    }
    if (await refusesMarkers(response)) return send(...original);
    if (response.ok) {
      await watchOpeningUsage(response, (usage) => {
        const lesson = { attempts: [{ ...sent, usage }], promptRef: null, firstTokenMs: now() - sent.at };
        learn(reuse, lesson, true);
      });
    }
    return response;
  };
}

/** Undefined for any other request, and for a body that cannot be read twice. */
async function readCall(...[input, init]: FetchArguments): Promise<MessagesCall | undefined> {
  const whole = input instanceof Request ? input : undefined;
  const { pathname } = new URL(whole?.url ?? String(input));
  const method = init?.method ?? whole?.method;
  if (method?.toUpperCase() !== "POST" || !pathname.endsWith("/v1/messages")) return undefined;
  const source = init?.body ?? (await whole?.clone().arrayBuffer());
  const isText = typeof source === "string";
  if (!isText && !(source instanceof ArrayBuffer || source instanceof Uint8Array)) return undefined;

  const headers = new Headers(init?.headers ?? whole?.headers);
  const body = new MessagesBody(isText ? new TextEncoder().encode(source) : new Uint8Array(source));
  const request = await readRequest(body, {
    betas: headers.get("anthropic-beta") ?? undefined,
    keep: headers.get("preamble-cache") === "keep",
  });
  headers.delete("content-length");
  const withMarkers = (markers: Marker[]): FetchArguments => {
    const bytes = joinPieces(writeBody(request, markers));
    return [input, { ...init, headers, body: isText ? new TextDecoder().decode(bytes) : bytes }];
  };
  return request.prefixes.length > 0
    ? { request, signal: init?.signal ?? whole?.signal, withMarkers }
    : undefined;
}

/** A rejected request is not billed, so it can be sent again with the caller's own markers. */
async function refusesMarkers(response: Response): Promise<boolean> {
  if (response.status !== 400) return false;
  const reason = await response
    .clone()
    .text()
    .catch(() => "");
  return reason.includes("cache_control");
}
