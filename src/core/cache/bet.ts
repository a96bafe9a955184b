import type { Model } from "../models/catalog.ts";
import { pricesAt } from "../models/cost.ts";
import type { Ttl } from "../provider.ts";
import type { Forecast, Odds } from "./odds.ts";

/** Prices as multiples of plain input. */
export interface Rates {
  read: number;
  write: Record<Ttl, number>;
}

const USUAL_RATES: Rates = { read: 0.1, write: { "5m": 1.25, "1h": 2 } };

export function ratesAt(model: Model, inputTokens: number): Rates {
  const prices = pricesAt(model, inputTokens);
  if (!prices?.input) return USUAL_RATES;
  const { input, cacheRead, cacheWrite5m, cacheWrite1h } = prices;
  return { read: cacheRead / input, write: { "5m": cacheWrite5m / input, "1h": cacheWrite1h / input } };
}

/**
 * What one cached token is expected to save on later calls, for each lifetime.
 *
 * Without the entry, later calls would pay the best steady price: plain, or always marked for one of
 * the lifetimes. With it they pay for a read, and each read renews it until a gap outlasts it.
 */
export function expectedSaving({ next, later }: Forecast, rates: Rates, grows: boolean): Record<Ttl, number> {
  const steady = (ttl: Ttl): number => later[ttl] * rates.read + (1 - later[ttl]) * rates.write[ttl];
  const best = Math.min(1, steady("5m"), steady("1h"));
  const saving = (ttl: Ttl): number => {
    // A chat's entry is not renewed but replaced, by one with whichever lifetime is best.
    const renewal = !grows ? ttl : steady("1h") === best ? "1h" : "5m";
    return (next[ttl] * (best - rates.read)) / (1 - later[renewal]);
  };
  return { "5m": saving("5m"), "1h": saving("1h") };
}

/** The tokens from the point before through this one. */
export interface Stretch {
  tokens: number;
  /** Those that a live entry does not cover, which a marker would pay to write. */
  unread: number;
  odds: Odds;
  /** For each token, from calls that repeat this prefix and no longer one. */
  saving: Record<Ttl, number>;
}

/** The first `hour` stretches are cached for an hour, and the rest of the first `end` for five minutes. */
export interface Bet {
  hour: number;
  end: number;
}

/** Expected savings less the price of the writes, in tokens of plain input. */
export function expectedGain(stretches: Stretch[], { hour, end }: Bet, rates: Rates): number {
  let gain = 0;
  let saving = 0;
  for (let index = end - 1; index >= 0; index--) {
    const stretch = stretches[index];
    if (!stretch) continue;
    const ttl = index < hour ? "1h" : "5m";
    // Longer entries cover these tokens too, which matters when this one has lapsed.
    saving = stretch.saving[ttl] + (1 - stretch.odds[ttl]) * saving;
    gain += stretch.tokens * saving - stretch.unread * (rates.write[ttl] - 1);
  }
  return gain;
}

/** The provider bills a request in four runs (read, 1h write, 5m write, plain), so these are all the bets there are. */
export function bestBet(stretches: Stretch[], rates: Rates, allowed: (bet: Bet) => boolean): Bet {
  let best = { hour: 0, end: 0 };
  let bestGain = Number.NEGATIVE_INFINITY;
  for (let end = 0; end <= stretches.length; end++) {
    for (let hour = 0; hour <= end; hour++) {
      const bet = { hour, end };
      const gain = allowed(bet) ? expectedGain(stretches, bet, rates) : bestGain;
      if (gain > bestGain) [best, bestGain] = [bet, gain];
    }
  }
  return best;
}
