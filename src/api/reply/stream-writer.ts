/** Text that follows a write this closely waits for more. A model's own deltas come further apart, and do not wait. */
const GATHER_MS = 4;
/** A hang-up shows only when something is written, and clients give up on a long silence. */
const HEARTBEAT_MS = 1000;

const encoder = new TextEncoder();

/**
 * The body of a streamed reply. Writes never wait for the reader: an answer is at most 128,000 tokens,
 * and a slow reader must not hold a run open.
 */
export class Outlet {
  readonly stream: ReadableStream<Uint8Array>;
  readonly #caller: AbortController;
  #body: ReadableStreamDefaultController<Uint8Array> | undefined;
  #unsent = "";
  #sentAt = 0;
  #gathering: ReturnType<typeof setTimeout> | undefined;
  #pulse: ReturnType<typeof setInterval> | undefined;

  constructor(
    caller: AbortController,
    { opening = "", heartbeat }: { opening?: string; heartbeat?: string },
  ) {
    this.#caller = caller;
    this.stream = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#body = controller;
      },
      cancel: () => caller.abort(),
    });
    this.#send(opening);
    if (!heartbeat) return;
    this.#pulse = setInterval(() => {
      if (Date.now() - this.#sentAt >= HEARTBEAT_MS) this.#send(heartbeat);
    }, HEARTBEAT_MS);
  }

  /** Each write costs as much as reading and parsing a delta, so a burst of them leaves as one. */
  write(text: string): void {
    this.#unsent += text;
    if (this.#gathering) return;
    if (Date.now() - this.#sentAt >= GATHER_MS) this.#flush();
    else this.#gathering = setTimeout(() => this.#flush(), GATHER_MS);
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
    clearInterval(this.#pulse);
    clearTimeout(this.#gathering);
    this.#flush();
  }

  #flush(): void {
    this.#send(this.#unsent);
    this.#unsent = "";
    this.#sentAt = Date.now();
    this.#gathering = undefined;
  }

  #send(text: string): void {
    if (text && !this.#caller.signal.aborted) this.#body?.enqueue(encoder.encode(text));
  }
}
