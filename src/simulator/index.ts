import { isObject, type JsonObject } from "../core/lib/json.ts";
import { Batches } from "./batches.ts";
import type { Bill } from "./bill.ts";
import { ApiFailure, errorResponse } from "./failure.ts";
import { Messages } from "./messages.ts";
import { describeModel, MODEL_IDS } from "./models.ts";
import { Connection } from "./reply/connection.ts";
import { holdResponse, jsonResponse, sendStream, sendWhole } from "./reply/deliver.ts";
import { checkHeaders, type Dialect, type Incoming, parseBody, readIncoming } from "./request/http.ts";
import type { Responder, ScriptedReply } from "./script.ts";
import { DEFAULT_SETTINGS, type Settings } from "./settings.ts";

export type { Bill } from "./bill.ts";
export { Gate, type Responder, type ScriptedReply } from "./script.ts";

export type SimulatorOptions = Partial<Settings>;

const MESSAGE_MEGABYTES = 32;
const BATCH_MEGABYTES = 256;

/** A local Messages API. Give its `fetch` to the SDK, or put it on a port with `serveSimulator`. */
export class Simulator {
  /** The latest bodies sent to `/v1/messages` or in a batch, oldest first, refused ones included. */
  readonly requests: JsonObject[] = [];
  /** Messages asked for, logged or not. */
  received = 0;
  /** Calls to `count_tokens`. */
  counted = 0;
  /** Replies that the caller walked away from. */
  cancelled = 0;

  readonly #settings: Settings;
  #messages: Messages;
  #batches: Batches;
  #open = 0;
  #onIdle: (() => void)[] = [];

  constructor(options: SimulatorOptions = {}) {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    this.#settings = { ...DEFAULT_SETTINGS, ...Object.fromEntries(given) };
    this.#messages = new Messages(this.#settings);
    this.#batches = new Batches(this.#messages, this.#settings);
  }

  readonly fetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> => {
    const incoming = await readIncoming(input, init);
    incoming.signal?.throwIfAborted();
    try {
      return await this.#route(incoming, checkHeaders(incoming.headers, this.#settings));
    } catch (failure) {
      if (failure instanceof ApiFailure) return errorResponse(failure.error);
      throw failure;
    }
  };

  /** Queues replies. Each valid message request takes one; a string is `{text}`. */
  script(...replies: (ScriptedReply | string | Responder)[]): void {
    this.#messages.script.queue.push(...replies);
  }

  /** Answers every request that finds the queue empty, until it is replaced or reset. */
  respondWith(responder: Responder | undefined): void {
    this.#messages.script.standing = responder;
  }

  bill(): Bill {
    return { ...this.#messages.bill };
  }

  /** Cache entries held in memory, expired ones that are not yet swept included. */
  get cacheEntries(): number {
    return this.#messages.cache.size;
  }

  /** Resolves once every reply has ended or been cancelled. */
  async idle(): Promise<void> {
    if (this.#open > 0) await new Promise<void>((resolve) => this.#onIdle.push(resolve));
  }

  /** Forgets the cache, script, batches, log, counters and bill. */
  reset(): void {
    this.#messages = new Messages(this.#settings);
    this.#batches = new Batches(this.#messages, this.#settings);
    this.requests.length = 0;
    this.received = 0;
    this.counted = 0;
    this.cancelled = 0;
  }

  async #route({ method, url, body, signal }: Incoming, dialect: Dialect): Promise<Response> {
    const json = (value: unknown): Response => jsonResponse(JSON.stringify(value));
    const id = url.pathname.match(/^\/v1\/messages\/batches\/([^/]+)/)?.[1] ?? "";
    const model = url.pathname.match(/^\/v1\/models\/([^/]+)/)?.[1] ?? "";
    switch (`${method} ${url.pathname}`) {
      case "POST /v1/messages":
        return this.#message(parseBody(body, MESSAGE_MEGABYTES), dialect, signal);
      case "POST /v1/messages/count_tokens":
        this.counted += 1;
        return json({ input_tokens: this.#messages.count(parseBody(body, MESSAGE_MEGABYTES), dialect) });
      case "POST /v1/messages/batches":
        return json(
          this.#batches.create(parseBody(body, BATCH_MEGABYTES), dialect, (item) => this.#log(item)),
        );
      case "GET /v1/messages/batches":
        return json(this.#batches.list(url.origin));
      case `DELETE /v1/messages/batches/${id}`:
        return json(await this.#batches.delete(id));
      case `GET /v1/messages/batches/${id}`:
        return json(await this.#batches.retrieve(id, url.origin));
      case `GET /v1/messages/batches/${id}/results`:
        return jsonResponse(await this.#batches.results(id), "application/x-jsonl");
      case `POST /v1/messages/batches/${id}/cancel`:
        return json(this.#batches.cancel(id));
      case "GET /v1/models":
        return json({
          data: MODEL_IDS.map(describeModel),
          has_more: false,
          first_id: MODEL_IDS[0],
          last_id: MODEL_IDS.at(-1),
        });
      case `GET /v1/models/${model}`:
        return json(describeModel(model));
      default:
        throw new ApiFailure({ status: 404, message: `The simulator has no ${method} ${url.pathname}.` });
    }
  }

  async #message(body: unknown, dialect: Dialect, signal: AbortSignal | undefined): Promise<Response> {
    if (isObject(body)) this.#log(body);
    const messages = this.#messages;
    const admitted = messages.admit(body, dialect);
    const streams = admitted.request.stream === true;
    const lookup = messages.look(admitted);
    const connection = this.#connect(signal);
    try {
      const scripted = await connection.wait(messages.script.next(admitted.request));
      await holdResponse(scripted, streams, connection);
      const reply = messages.reply(admitted, lookup, scripted, "standard");
      return streams ? sendStream(reply, scripted, connection) : sendWhole(reply, scripted, connection);
    } catch (failure) {
      connection.end();
      throw failure;
    }
  }

  #connect(signal: AbortSignal | undefined): Connection {
    this.#open += 1;
    return new Connection(signal, (cancelled) => {
      if (cancelled) this.cancelled += 1;
      this.#open -= 1;
      if (this.#open === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
    });
  }

  #log(body: JsonObject): void {
    this.received += 1;
    this.requests.push(body);
    if (this.requests.length > this.#settings.logLimit) this.requests.shift();
  }
}
