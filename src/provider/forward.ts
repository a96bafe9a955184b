import { APIError } from "@anthropic-ai/sdk/core/error";
import { PreambleError } from "../core/errors.ts";
import { NO_USAGE } from "../core/models/cost.ts";
import type { Reply, SendOptions } from "../core/provider.ts";
import { DEFAULT_IDLE_TIMEOUT_MS, extraHeaders, type ProviderOptions } from "./anthropic.ts";
import { isLostByGateway, StreamError, translateFault } from "./faults.ts";
import { toReply } from "./reply.ts";
import { readReply, reportRequestId, streamFailed } from "./stream.ts";
import { tapStream } from "./stream-tap.ts";

/** A caller's own request to the provider's API. */
export interface Forwarded {
  /** With its query. */
  path: string;
  /** All of the caller's. Only the version and the betas go on. */
  headers: Headers;
  body?: Uint8Array[];
  /** By default POST with a body, and GET without. */
  method?: "POST" | "GET" | "DELETE";
  signal?: AbortSignal;
}

export interface ForwardOptions extends SendOptions {
  /** Another model may yet answer, so a stream is held back until it has output. */
  hold: boolean;
  /** The provider's response, once it is the one that the caller is to get. */
  onResponse(response: Response): void;
}

/** The `cause` of an error that the provider spelt out itself. If no fallback answers, the caller gets it as it came. */
export class HeldResponse {
  readonly response: Response;

  constructor(response: Response) {
    this.response = response;
  }
}

const DEFAULT_BASE_URL = "https://api.anthropic.com";
/** A connection that fails after this long had probably been made. */
const CONNECTED_MS = 5000;
export const SENT_HEADERS = ["anthropic-version", "anthropic-beta"];
/** The provider's ids for the deployment's organization and workspace are not a caller's business. */
const RETURNED_HEADERS =
  /^(content-type|request-id|retry-after(-ms)?|x-should-retry|anthropic-(?!organization|workspace).*)$/;

/** Passes a request on under the deployment's key, once. The SDK is not used, since it would parse an error's body. */
export async function forward(
  provider: ProviderOptions,
  { path, headers, body, signal, method = body ? "POST" : "GET" }: Forwarded,
): Promise<Response> {
  const { apiKey, baseUrl = DEFAULT_BASE_URL, fetch: send = fetch } = provider;
  const sent = new Headers({ authorization: `Bearer ${apiKey}`, "content-type": "application/json" });
  for (const name of SENT_HEADERS) {
    const value = headers.get(name);
    if (value !== null) sent.set(name, value);
  }
  for (const [name, value] of Object.entries(extraHeaders(provider))) sent.set(name, value);

  try {
    const init = { method, headers: sent, body: body && new Blob(body), signal };
    const response = await send(baseUrl.replace(/\/+$/, "") + path, init);
    const returned = [...response.headers].filter(([name]) => RETURNED_HEADERS.test(name));
    return new Response(response.body, { status: response.status, headers: returned });
  } catch (error) {
    throw translateFault(error, apiKey, signal);
  }
}

/** The provider's count of a body's input, under the same version and betas. */
export async function forwardCount(provider: ProviderOptions, request: Forwarded): Promise<number> {
  const path = request.path.replace("/v1/messages", "/v1/messages/count_tokens");
  const response = await forward(provider, { ...request, path });
  if (!response.ok) throw await refusalIn(response, provider);
  return (await response.json<{ input_tokens: number }>()).input_tokens;
}

/** Forwards a message, and reads the reply for its usage as it goes by. Resolves when the reply has ended. */
export async function forwardMessage(
  provider: ProviderOptions,
  request: Forwarded,
  options: ForwardOptions,
): Promise<Reply> {
  const stall = new AbortController();
  const signal = AbortSignal.any([stall.signal, ...(options.signal ? [options.signal] : [])]);
  const sentAt = Date.now();
  let response: Response | undefined;
  try {
    response = await forward(provider, { ...request, signal });
    if (!response.ok) throw await refusalIn(response, provider);
    reportRequestId(response, options);
    const isStream = response.headers.get("content-type")?.startsWith("text/event-stream");
    return await (isStream ? watchStream(response, provider, options) : readMessage(response, options));
  } catch (error) {
    const fault = translateFault(error, provider.apiKey, options.signal);
    // The caller's copy of a silent stream would otherwise stay open.
    if (fault.code === "provider_timeout" && !fault.details) stall.abort();
    // An answer that is not streamed has no headers until it is whole, so it may have been written and billed.
    if (!response && fault.code === "provider_error" && Date.now() - sentAt > CONNECTED_MS)
      throw streamFailed(error);
    throw fault;
  }
}

function withResponse({ code, message, details }: PreambleError, response: Response): PreambleError {
  return new PreambleError(code, message, { details, cause: new HeldResponse(response) });
}

export async function refusalIn(response: Response, { apiKey }: ProviderOptions): Promise<PreambleError> {
  const bytes = await response.arrayBuffer();
  const body = await new Response(bytes).json<object>().catch(() => ({}));
  const error = APIError.generate(response.status, body, undefined, response.headers);
  const fault = isLostByGateway(error) ? streamFailed() : translateFault(error, apiKey);
  return withResponse(fault, new Response(bytes.byteLength > 0 ? bytes : null, response));
}

async function readMessage(response: Response, { onResponse, onUsage }: ForwardOptions): Promise<Reply> {
  // A status of 200 means that the call is billed, even if its counts never arrive.
  onUsage?.(NO_USAGE);
  try {
    const bytes = await response.arrayBuffer();
    onResponse(new Response(bytes, response));
    return toReply(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (error) {
    throw streamFailed(error);
  }
}

async function watchStream(
  response: Response,
  provider: ProviderOptions,
  options: ForwardOptions,
): Promise<Reply> {
  if (!response.body) throw streamFailed();
  // The time to the first word is measured, so the copy is prompt until the model has stopped thinking.
  let isAnswering = false;
  const tap = tapStream(response.body, () => isAnswering);
  const callers = new Response(tap.forCaller, response);
  const release = (): void => options.onResponse(callers);
  const onOutput = (type: string): void => {
    isAnswering ||= !type.endsWith("thinking");
    release();
  };
  if (!options.hold) release();
  try {
    const listener = { ...options, onOutput, mayBeSilent: tap.isBatching, isRelayed: true };
    const reply = await readReply(
      new Response(tap.copy),
      provider.idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
      listener,
    );
    release();
    return reply;
  } catch (error) {
    if (error instanceof StreamError) throw withResponse(translateFault(error, provider.apiKey), callers);
    release();
    throw error;
  }
}
