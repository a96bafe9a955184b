/** One caller's connection, from its request until the reply ends or the caller hangs up. */
export class Connection {
  readonly #signal: AbortSignal | undefined;
  readonly #onEnd: (cancelled: boolean) => void;
  #ended = false;
  #hungUp = false;
  #interrupt?: (reason: unknown) => void;
  /** Lets a stream fail when the caller aborts between two reads. */
  onAbort?: (reason: unknown) => void;

  constructor(signal: AbortSignal | undefined, onEnd: (cancelled: boolean) => void) {
    this.#signal = signal;
    this.#onEnd = onEnd;
    signal?.addEventListener("abort", this.#abort);
  }

  readonly #abort = (): void => {
    this.onAbort?.(this.#signal?.reason);
    this.hangUp();
  };

  hangUp(): void {
    this.#hungUp = true;
    this.#interrupt?.(this.#signal?.reason);
    this.end();
  }

  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#signal?.removeEventListener("abort", this.#abort);
    this.#onEnd(this.#hungUp);
  }

  /** Waits for the promise, or for ever without one. Rejects as soon as the caller hangs up. */
  wait<T>(promise?: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject;
      if (this.#hungUp) reject(this.#signal?.reason);
      promise?.then(resolve, reject);
    });
  }
}
