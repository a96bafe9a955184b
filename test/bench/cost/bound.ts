import type { Model } from "../../../src/core/models/catalog.ts";
import { pricesAt } from "../../../src/core/models/cost.ts";
import type { Prefix } from "../../../src/core/request/block.ts";

/** The least that a block can have cost so far, by the entry that its latest use left. */
interface Cheapest {
  at: number;
  none: number;
  fiveMinutes: number;
  hour: number;
}

const NEVER = Number.POSITIVE_INFINITY;
const UNUSED: Cheapest = { at: -NEVER, none: 0, fiveMinutes: NEVER, hour: NEVER };

/**
 * For each block of each prefix, the cheapest series of plain, 5-minute and 1-hour choices, knowing
 * the future. It ignores the limit of four markers and their order.
 */
export class HindsightBound {
  readonly #blocks = new Map<string, Cheapest>();
  #uncacheable = 0;

  add(prefixes: Prefix[], at: number, model: Model): void {
    const total = prefixes.at(-1).end;
    const prices = pricesAt(model, total);
    if (total < model.cacheMinimum) this.#uncacheable += total * prices.input;
    let start = 0;
    // Blocks under the minimum can be cached only as part of the first prefix that reaches it.
    for (const { hash, end } of prefixes.filter((prefix) => prefix.end >= model.cacheMinimum)) {
      const tokens = end - start;
      start = end;
      const before = this.#blocks.get(hash) ?? UNUSED;
      const best = least(before);
      const read = (cost: number, lifetimeMs: number): number =>
        at - before.at < lifetimeMs ? cost + tokens * prices.cacheRead : NEVER;
      this.#blocks.set(hash, {
        at,
        none: best + tokens * prices.input,
        fiveMinutes: Math.min(best + tokens * prices.cacheWrite5m, read(before.fiveMinutes, 300_000)),
        hour: Math.min(best + tokens * prices.cacheWrite1h, read(before.hour, 3_600_000)),
      });
    }
  }

  get costUsd(): number {
    return [...this.#blocks.values()].reduce((sum, block) => sum + least(block), this.#uncacheable) / 1e6;
  }
}

function least({ none, fiveMinutes, hour }: Cheapest): number {
  return Math.min(none, fiveMinutes, hour);
}
