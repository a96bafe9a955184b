import { failedLayer, type Outcome } from "./outcome.ts";

/** Failures that the next case would meet too. */
const FATAL = new Set([
  "provider_auth_failed",
  "provider_billing",
  "provider_not_configured",
  "model_not_found",
  "unauthorized",
  "insufficient_scope",
  "spend_limit_reached",
  "cost_unbounded",
  "agent_disabled",
]);
const MAX_FAILURES_IN_A_ROW = 5;

/** Decides when the next call may start, and when no more should. `size` is a case's input in characters. */
export class Throttle {
  /** Why no more calls start. */
  stopped: string | undefined;
  readonly #maxCostUsd: number;
  #spentUsd: number;
  /** The calls that the forecast rests on. */
  readonly #paid = { calls: 0, size: 0, usd: 0 };
  readonly #running = { calls: 0, size: 0 };
  /** The first call runs alone: it writes the cache for the others, and shows what a call costs. */
  #oneAtATime = true;
  #failuresInARow = 0;
  #wake = (): void => {};

  constructor(maxCostUsd = Number.POSITIVE_INFINITY, spentUsd = 0) {
    this.#maxCostUsd = maxCostUsd;
    this.#spentUsd = spentUsd;
  }

  /** Waits until a call may start. Not for concurrent use. A call already `paidFor` skips the cost limit. */
  async admit(size: number, paidFor = false): Promise<boolean> {
    const affordable = (): boolean => paidFor || this.#affords(size);
    while (!this.stopped && this.#running.calls > 0 && (this.#oneAtATime || !affordable())) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    if (!affordable()) {
      this.stop(
        `The next case would pass --max-cost ${this.#maxCostUsd}, with $${this.#spentUsd.toFixed(4)} spent.`,
      );
    }
    if (this.stopped) return false;
    this.#running.calls++;
    this.#running.size += size;
    return true;
  }

  /** An admitted call has ended. `resumedUsd` is the part of its cost that an earlier run paid. */
  settle(size: number, outcome: Outcome, resumedUsd = 0): void {
    this.#running.calls--;
    this.#running.size -= size;
    const failure = failedLayer(outcome) === "error" ? outcome.error : undefined;
    this.#failuresInARow = failure ? this.#failuresInARow + 1 : 0;
    if (failure && (FATAL.has(failure.code) || this.#failuresInARow >= MAX_FAILURES_IN_A_ROW)) {
      this.stop(`${failure.code}: ${failure.message}`);
    }
    if (isSample(outcome)) this.#oneAtATime = false;
    this.#spentUsd += (outcome.costUsd ?? resumedUsd) - resumedUsd;
    this.learn(size, outcome);
    this.#wake();
  }

  /** Learns what a call costs, from this run or from the one that it resumes. */
  learn(size: number, outcome: Outcome): void {
    const { costUsd } = outcome;
    if (costUsd === null && Number.isFinite(this.#maxCostUsd)) {
      this.stop("The model has no price in the catalog, so --max-cost cannot be kept.");
    }
    if (!isSample(outcome)) return;
    this.#paid.calls++;
    this.#paid.size += size;
    this.#paid.usd += costUsd ?? 0;
  }

  stop(reason: string): void {
    this.stopped ??= reason;
    this.#wake();
  }

  /** A call costs a fixed part and a part that grows with its input, so the larger forecast covers both. */
  #affords(size: number): boolean {
    const paid = this.#paid;
    if (paid.calls === 0) return this.#spentUsd < this.#maxCostUsd;
    const scale = Math.max((this.#running.calls + 1) / paid.calls, (this.#running.size + size) / paid.size);
    return this.#spentUsd + paid.usd * scale <= this.#maxCostUsd;
  }
}

/** A call that broke off cost far less than the next one will. */
function isSample(outcome: Outcome): boolean {
  return outcome.attempts > 0 && failedLayer(outcome) !== "error";
}
