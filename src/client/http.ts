import type { ErrorBody, Page } from "../contract/common.ts";
import { HEADERS } from "../contract/headers.ts";
import type { ProvidersError } from "../contract/messages.ts";
import { type ErrorCode, invalidField, PreambleError } from "../core/errors.ts";
import { hasUnsafeInteger, parseJson, UNSAFE_INTEGER } from "../core/lib/json-exact.ts";

export const LOCAL_URL = "http://127.0.0.1:8787";

export interface Connection {
  apiKey: string;
  baseUrl: string;
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  userId?: string;
  /** The highest revision seen, shared with the clients that `forUser` makes. */
  seen: { revision: number };
}

export interface RequestOptions {
  signal?: AbortSignal;
}

export interface EditOptions extends RequestOptions {
  /** The record's `etag` when it was read. The edit fails if someone has changed it since. */
  ifMatch?: string;
}

export interface CreateOptions extends RequestOptions {
  /** A random UUID. A retry with the same one gets the first answer, and creates nothing. */
  idempotencyKey?: string;
}

export interface Outgoing extends EditOptions {
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  /** Sent as it is, in place of `body`. */
  rawBody?: string;
  headers?: Record<string, string>;
}

/** Await it for one page, or iterate it with `for await` for every item of every page. */
export type Paged<Item> = Promise<Page<Item>> & AsyncIterable<Item>;

/** A path whose values stay one segment each, whatever they hold. */
export function path(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  for (const value of values) {
    // A URL drops these, even when they are escaped, and the request would go to another route.
    if (/^\.{0,2}$/.test(String(value ?? "")))
      throw new PreambleError("validation_failed", `"${value}" is not an id.`);
  }
  return String.raw(literals, ...values.map(encodeURIComponent));
}

export function keyHeader(idempotencyKey: string | undefined): Record<string, string> {
  return idempotencyKey ? { "Idempotency-Key": idempotencyKey } : {};
}

export function abortedError(): PreambleError {
  return new PreambleError("request_aborted", "The request was aborted.");
}

export class Http {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Resolves with a 2xx response, and otherwise throws a `PreambleError`. It never retries. */
  async send(method: string, route: string, outgoing: Outgoing = {}): Promise<Response> {
    const { apiKey, baseUrl, fetch, userId, seen } = this.#connection;
    const { query = {}, body, rawBody, signal, ifMatch } = outgoing;
    assertExact(body);
    const headers: Record<string, string> = { Authorization: `Bearer ${apiKey}`, Accept: "application/json" };
    if (body !== undefined) headers["Content-Type"] = "application/json";
    if (userId !== undefined) headers[HEADERS.userId] = userId;
    if (ifMatch !== undefined) headers["If-Match"] = ifMatch;
    if (seen.revision) headers[HEADERS.revision] = String(seen.revision);
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = String(
      new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])),
    );
    const init = {
      method,
      signal,
      headers: { ...headers, ...outgoing.headers },
      body: rawBody ?? JSON.stringify(body),
    };

    const response = await fetch(`${baseUrl}${route}${search && `?${search}`}`, init).catch(
      (cause: unknown) => {
        if (signal?.aborted) throw abortedError();
        throw new PreambleError("network_error", `Could not reach ${baseUrl}. Is Preamble running there?`, {
          cause,
        });
      },
    );
    seen.revision = Math.max(seen.revision, Number(response.headers.get(HEADERS.revision)) || 0);
    if (response.ok) return response;
    const { error } = await readJson<Partial<ErrorBody | ProvidersError>>(response, signal);
    const code = error && codeOf(error);
    throw code ? errorFrom({ ...error, code }, response, response.status) : invalidResponse(response);
  }

  async json<Result>(method: string, route: string, outgoing: Outgoing = {}): Promise<Result> {
    return readJson(await this.send(method, route, outgoing), outgoing.signal);
  }

  async delete(route: string, outgoing: Outgoing = {}): Promise<void> {
    await this.send("DELETE", route, outgoing);
  }

  list<Item>(route: string, query: Outgoing["query"] = {}, options: RequestOptions = {}): Paged<Item> {
    const read = (cursor = query.cursor): Promise<Page<Item>> =>
      this.json("GET", route, { ...options, query: { ...query, cursor } });
    const first = read();
    return Object.assign(first, {
      async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
        for (let page = await first; ; page = await read(page.nextCursor)) {
          yield* page.data;
          if (page.nextCursor === null) return;
        }
      },
    });
  }
}

/** The service takes the digits that it is sent as exact, so a float that has lost some must not be sent. */
function assertExact(body: unknown): void {
  const field = ["variables", "metadata", "examples"].find((name) => hasUnsafeInteger(Object(body)[name]));
  if (field) throw invalidField(`/${field}`, UNSAFE_INTEGER);
}

/** The routes of Message Batches answer in the provider's envelope, where only Preamble's own errors have a code. */
function codeOf(error: (ErrorBody | ProvidersError)["error"]): string | undefined {
  if (typeof error !== "object") return undefined;
  if ("code" in error) return error.code;
  return error.type && String(error.details?.error_code ?? "provider_rejected");
}

export function errorFrom(error: ErrorBody["error"], response: Response, status?: number): PreambleError {
  const { code, message, param, details } = error;
  const requestId = response.headers.get(HEADERS.requestId) ?? undefined;
  return new PreambleError(code as ErrorCode, message, { param, details, status, requestId });
}

function invalidResponse({ status }: Response, cause?: unknown): PreambleError {
  const message = `The answer (status ${status}) is not Preamble's. Check baseUrl, which does not end in /v1.`;
  return new PreambleError("invalid_response", message, { status, cause });
}

async function readJson<Result>(response: Response, signal: AbortSignal | undefined): Promise<Result> {
  try {
    return parseJson(await response.text()) ?? {};
  } catch (cause) {
    throw signal?.aborted ? abortedError() : invalidResponse(response, cause);
  }
}
