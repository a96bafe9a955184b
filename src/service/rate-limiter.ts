import { LRUCache } from "lru-cache";
import { PreambleError } from "../core/errors.ts";

const WINDOW_MS = 60_000;

/** Counts by the minute, in this isolate alone: a shared counter would add a round trip to every call. */
export class RateLimiter {
  readonly #windows = new LRUCache<string, { endsAt: number; count: number }>({ max: 10_000 });

  count(who: string): void {
    const now = Date.now();
    const window = this.#windows.get(who);
    if (window && window.endsAt > now) window.count++;
    else this.#windows.set(who, { endsAt: now + WINDOW_MS, count: 1 });
  }

  assertUnder(who: string, limit: number, what: string): void {
    const window = this.#windows.get(who);
    if (!window || window.count < limit) return;
    const retryAfterSeconds = Math.ceil((window.endsAt - Date.now()) / 1000);
    if (retryAfterSeconds <= 0) return;
    const message = `The limit is ${limit} ${what} a minute. Try again in ${retryAfterSeconds} seconds.`;
    throw new PreambleError("rate_limited", message, { details: { retryAfterSeconds } });
  }
}
