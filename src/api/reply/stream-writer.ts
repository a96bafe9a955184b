/** Writes closer together than this are sent as one chunk. A live model's deltas are further apart. */
const GATHER_MS = 4;
/** A hang-up shows only when something is written, and clients give up on a long silence. */
const HEARTBEAT_MS = 1000;

const encoder = new TextEncoder();

/**
 * The body of a streamed reply. Writes never wait for the reader: an answer is at most 128,000 tokens,
 * and a slow reader must not hold a run open.
 */
export class StreamWriter {
  readonly stream: ReadableStream<Uint8Array>;
  readonly #caller: AbortController;
  #body: ReadableStreamDefaultController<Uint8Array> | undefined;
  #unsent = "";
  #sentAt = 0;
  #flushTimer: ReturnType<typeof setTimeout> | undefined;
  #heartbeatTimer: ReturnType<typeof setInterval> | undefined;

  constructor(
    caller: AbortController,
    { prelude = "", heartbeat }: { prelude?: string; heartbeat?: string },
  ) {
    this.#caller = caller;
    this.stream = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#body = controller;
      },
      cancel: () => caller.abort(),
    });
    this.#send(prelude);
    if (!heartbeat) return;
    this.#heartbeatTimer = setInterval(() => {
      if (Date.now() - this.#sentAt >= HEARTBEAT_MS) this.#send(heartbeat);
    }, HEARTBEAT_MS);
  }

  /** Each write costs as much as reading and parsing a delta, so a burst of them leaves as one. */
  write(text: string): void {
    this.#unsent += text;
    if (this.#flushTimer) return;
    if (Date.now() - this.#sentAt >= GATHER_MS) this.#flush();
    else this.#flushTimer = setTimeout(() => this.#flush(), GATHER_MS);
  }

  end(last: string): void {
    this.#unsent += last;
    this.#stop();
    if (!this.#caller.signal.aborted) this.#body?.close();
  }

  abort(reason: Error): void {
    this.#stop();
    this.#body?.error(reason);
  }

  #stop(): void {
    clearInterval(this.#heartbeatTimer);
    clearTimeout(this.#flushTimer);
    this.#flush();
  }

  #flush(): void {
    this.#send(this.#unsent);
    this.#unsent = "";
    this.#sentAt = Date.now();
    this.#flushTimer = undefined;
  }

  #send(text: string): void {
    if (text && !this.#caller.signal.aborted) this.#body?.enqueue(encoder.encode(text));
  }
}
