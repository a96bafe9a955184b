import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import type { ErrorResponse } from "@anthropic-ai/sdk/resources/shared";
import { createParser } from "eventsource-parser";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import type { Reply, SendOptions } from "../core/provider.ts";
import { type ReportedUsage, readUsage } from "./billing.ts";
import { StreamError } from "./faults.ts";
import { toReply } from "./reply.ts";

interface StreamListener extends SendOptions {
  /** A block of the answer has begun. */
  onOutput?(type: string): void;
  /** While this is true, silence is not a stall. */
  mayBeSilent?(): boolean;
  /** The caller reads the bytes itself. Content that makes no sense here is then skipped, so that metering goes on. */
  isRelayed?: boolean;
}

/** Builds a reply from the provider's events. */
class Assembler {
  readonly #listener: StreamListener;
  readonly #content: ContentBlock[] = [];
  readonly #toolInputs = new Map<ContentBlock, string>();
  #stop: Pick<Message, "stop_reason" | "stop_details"> = { stop_reason: null, stop_details: null };
  #opening: ReportedUsage | undefined;
  #usage: ReportedUsage = {};
  #unsentText = "";
  reply: Reply | undefined;

  constructor(listener: StreamListener) {
    this.#listener = listener;
  }

  take(data: string): void {
    const event = this.#parse<RawMessageStreamEvent | ErrorResponse>(data);
    switch (event?.type) {
      case "content_block_delta":
        this.#extend(this.#content[event.index], event.delta);
        break;
      case "content_block_start":
        if (event.index !== this.#content.length) this.#malformed();
        this.#content.push(event.content_block);
        this.#listener.onOutput?.(event.content_block.type);
        if (event.content_block.type === "text") this.#queue(event.content_block.text);
        break;
      case "message_start":
        this.#opening = event.message.usage;
        this.#meter(event.message.usage);
        break;
      case "message_delta":
        this.#stop = event.delta;
        this.#meter(event.usage);
        break;
      case "message_stop":
        if (typeof this.#stop.stop_reason !== "string") throw streamFailed();
        this.reply = toReply(
          { ...this.#stop, content: this.#wholeBlocks(), usage: this.#usage },
          this.#opening,
        );
        break;
      case "error":
        if (typeof event.error?.type !== "string") throw streamFailed();
        throw new StreamError(event, this.#content.length === 0);
    }
  }

  /** Passes on the deltas of one network read as one piece: one write costs far less than many. */
  flushText(): void {
    if (this.#unsentText) this.#listener.onText?.(this.#unsentText);
    this.#unsentText = "";
  }

  /** The counts are running totals, so each replaces the last. One that an event leaves out stays. */
  #meter(reported: ReportedUsage): void {
    const given = Object.entries(reported).filter(([, value]) => value !== null);
    this.#usage = { ...this.#usage, ...Object.fromEntries(given) };
    const message = { ...this.#stop, content: this.#content, usage: this.#usage };
    const { usage, billing } = readUsage(message, this.#opening);
    this.#listener.onUsage?.(usage, billing);
  }

  #malformed(cause?: unknown): void {
    if (!this.#listener.isRelayed) throw streamFailed(cause);
  }

  #parse<Value>(json: string): Value | undefined {
    try {
      return parseJson(json);
    } catch (error) {
      this.#malformed(error);
      return undefined;
    }
  }

  #queue(text: unknown): void {
    if (typeof text === "string") this.#unsentText += text;
    else this.#malformed();
  }

  #extend(block: ContentBlock | undefined, delta: RawContentBlockDelta): void {
    if (delta.type === "text_delta") {
      if (block?.type === "text") block.text += delta.text;
      else this.#malformed();
      this.#queue(delta.text);
    } else if (delta.type === "citations_delta" && block?.type === "text") {
      block.citations = [...(block.citations ?? []), delta.citation];
    } else if (delta.type === "thinking_delta" && block?.type === "thinking") {
      block.thinking += delta.thinking;
    } else if (delta.type === "signature_delta" && block?.type === "thinking") {
      block.signature = delta.signature;
    } else if (delta.type === "input_json_delta" && block) {
      this.#toolInputs.set(block, (this.#toolInputs.get(block) ?? "") + delta.partial_json);
    }
  }

  #wholeBlocks(): ContentBlock[] {
    return this.#content.map((block) => {
      const input = this.#stop.stop_reason === "tool_use" && this.#toolInputs.get(block);
      return input && block.type === "tool_use" ? { ...block, input: this.#parse(input) } : block;
    });
  }
}

export function reportRequestId({ headers }: Response, { onRequestId }: SendOptions): void {
  const id = headers.get("request-id");
  if (id) onRequestId?.(id);
}

export function streamFailed(cause?: unknown): PreambleError {
  return new PreambleError("provider_stream_failed", "The provider's answer broke off. Try again.", {
    cause,
  });
}

/**
 * Reads the event stream itself. The SDK's reader takes several promises for each event, and ends
 * without an error when the body stops before `message_stop`.
 */
export async function readReply(
  response: Response,
  idleMs: number,
  listener: StreamListener,
): Promise<Reply> {
  const reader = response.body?.getReader();
  if (!reader) throw streamFailed();
  const assembler = new Assembler(listener);
  const parser = createParser({ onEvent: ({ data }) => assembler.take(data) });
  const decoder = new TextDecoder();
  const hangUp = (): void => void reader.cancel().catch(() => {});

  let heardAt = Date.now();
  let stalled = false;
  const watch = (): void => {
    if (listener.mayBeSilent?.()) heardAt = Date.now();
    const left = heardAt + idleMs - Date.now();
    stalled = left <= 0;
    if (stalled) hangUp();
    else timer = setTimeout(watch, left);
  };
  let timer = setTimeout(watch, idleMs);

  try {
    // Reading to the end, past `message_stop`, lets the connection be used again.
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      heardAt = Date.now();
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      assembler.flushText();
      if (!assembler.reply) listener.signal?.throwIfAborted();
    }
  } catch (error) {
    hangUp();
    if (!assembler.reply && !stalled)
      throw error instanceof PreambleError || error instanceof StreamError ? error : streamFailed(error);
  } finally {
    clearTimeout(timer);
  }
  if (assembler.reply) return assembler.reply;
  throw stalled
    ? new PreambleError(
        "provider_timeout",
        `The provider sent nothing for ${idleMs / 1000} seconds. Try again.`,
      )
    : streamFailed();
}
