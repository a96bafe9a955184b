import { DurableObject } from "cloudflare:workers";
import type { Balance } from "../../core/spend/reserve.ts";
import { type Claim, type KeyLimit, SpendBook } from "./book.ts";
import type { LimitReached } from "./limit-alarm.ts";

/** The Durable Object of a key with a spend limit. The logic is in `SpendBook`, which also loads outside workerd. */
export class SpendLimiter extends DurableObject<{ DB: D1Database }> {
  readonly #book = new SpendBook(this.ctx.storage, this.env.DB);

  reserve(key: KeyLimit, claim: Claim): Promise<Balance | undefined> {
    return this.#book.reserve(key, claim);
  }

  settle(runId: string, nano: number): void {
    this.#book.settle(runId, nano);
  }

  reportReached(reached: LimitReached): Promise<void> {
    return this.#book.reportReached(reached);
  }

  override alarm(): Promise<void> {
    return this.#book.expire();
  }
}
