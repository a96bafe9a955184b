import type { JsonObject } from "../core/lib/json.ts";
import type { HttpError } from "./failure.ts";
import type { MessageRequest } from "./request/wire.ts";

export interface ToolCall {
  name: string;
  input?: JsonObject;
  id?: string;
}

/** What the model says. With none of `text`, `json`, `toolCalls` and `refusal`, it gives its default answer. */
/** A `claim` in an answer's text that cites `quote`, from the request's document block at that index. */
export interface Cited {
  claim: string;
  document: number;
  quote: string;
  /** For a PDF. */
  page?: number;
}

export interface Answer {
  citations?: Cited[];
  text?: string;
  json?: unknown;
  toolCalls?: ToolCall[];
  /** Stops with `refusal`, after `text` if there is any. */
  refusal?: { category?: string; explanation?: string };
  /** A text block of its own, ahead of the answer. */
  remark?: string;
  /** Searches that the provider ran. Each is a call and its result, and is billed. */
  webSearches?: number;
  stopReason?: string;
  /** 0 leaves the thinking block out. */
  thinkingTokens?: number;
  /** The reported total, in place of a count. */
  outputTokens?: number;
}

/** How the answer is delivered: its pace, and any fault along the way. */
export interface Delivery {
  /** An HTTP error in place of the answer. With `fault: "error"`, the content of that event. */
  error?: HttpError;
  /**
   * `error`: an error event after the 200. `close`: the body ends cleanly, before `message_stop`.
   * `stall`: nothing more is sent until the caller gives up. `drop`: the connection breaks.
   */
  fault?: "error" | "close" | "stall" | "drop";
  /** Holds the reply until the test opens it. */
  gate?: Gate;
  /** Where `gate` and then `fault` strike: after this many deltas (1 by default), or before any response. */
  after?: number | "request";
  /** How many deltas the text comes in. */
  deltas?: number;
  /** Real time before each delta. */
  delayMs?: number;
}

export type ScriptedReply = Answer & Delivery;

/** Sees the request with string content turned into blocks. Returning nothing gives the default answer. */
export type Responder = (
  request: MessageRequest,
) => ScriptedReply | string | undefined | Promise<ScriptedReply | string | undefined>;

export class Gate {
  /** Resolves once a reply is waiting here. */
  readonly reached: Promise<void>;
  readonly #opened: Promise<void>;
  #reach = (): void => {};
  /** Lets every reply through, now and later. */
  open = (): void => {};

  constructor() {
    this.reached = new Promise((resolve) => {
      this.#reach = resolve;
    });
    this.#opened = new Promise((resolve) => {
      this.open = resolve;
    });
  }

  pass(): Promise<void> {
    this.#reach();
    return this.#opened;
  }
}

export class Script {
  readonly queue: (ScriptedReply | string | Responder)[] = [];
  standing?: Responder;

  async next(request: MessageRequest): Promise<ScriptedReply> {
    const entry = this.queue.shift() ?? this.standing;
    const scripted = typeof entry === "function" ? await entry(request) : entry;
    return typeof scripted === "string" ? { text: scripted } : (scripted ?? {});
  }
}
