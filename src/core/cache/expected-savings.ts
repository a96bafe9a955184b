import type { Model } from "../models/catalog.ts";
import { pricesAt } from "../models/cost.ts";
import type { Ttl } from "../provider.ts";
import type { Forecast } from "./reuse-forecast.ts";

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

/** The tokens between one candidate place for a marker and the next. */
export interface Segment {
  forecast: Forecast;
  /** A chat's entry is not renewed by the next turn but replaced, by a longer one. */
  grows: boolean;
  /** How many of its tokens no live entry covers. A marker would pay to write these. */
  unread: number;
  /** Earlier tokens that are cached for minutes only. An hour's entry here would keep them too, at no charge. */
  shortLived: number;
}

/**
 * What one cached token is expected to save on later calls, for each lifetime.
 *
 * Without the entry, later calls would pay the best steady price: plain, or always marked for one of
 * the lifetimes. With it they pay for a read, and each read renews it until a gap outlasts it.
 */
function expectedSaving({ forecast: { next, later }, grows }: Segment, rates: Rates): Record<Ttl, number> {
  const steady = (ttl: Ttl): number => later[ttl] * rates.read + (1 - later[ttl]) * rates.write[ttl];
  const best = Math.min(1, steady("5m"), steady("1h"));
  const saving = (ttl: Ttl): number => {
    // A replacement has whichever lifetime is best.
    const renewal = !grows ? ttl : steady("1h") === best ? "1h" : "5m";
    return (next[ttl] * (best - rates.read)) / (1 - later[renewal]);
  };
  return { "5m": saving("5m"), "1h": saving("1h") };
}

/** For each segment, what caching it should save less the price of the write, in tokens of plain input. */
function expectedGains(segments: Segment[], rates: Rates): Record<Ttl, number>[] {
  // The saving on one token from returns within five minutes, and from later returns within the hour.
  let soon = 0;
  let late = 0;
  const gains = segments.toReversed().map((segment) => {
    const { forecast, unread, shortLived } = segment;
    const saving = expectedSaving(segment, rates);
    // A call that repeats a longer prefix also reads this segment. So add the longer prefix's saving,
    // times the chance that this segment would not have been read anyway.
    soon = saving["5m"] + (1 - forecast.next["5m"]) * soon;
    late = saving["1h"] - saving["5m"] + (1 - forecast.next["1h"]) * late;
    const premium = (ttl: Ttl): number => unread * (rates.write[ttl] - 1);
    return {
      "5m": unread * soon - premium("5m"),
      "1h": unread * soon + (unread + shortLived) * late - premium("1h"),
    };
  });
  return gains.reverse();
}

/** The first `hour` segments are cached for an hour, and the rest of the first `end` for five minutes. */
export interface WritePlan {
  hour: number;
  end: number;
}

/** The provider bills a request in four spans (read, 1h write, 5m write, plain), so trying every pair covers every plan. */
export function bestWritePlan(
  segments: Segment[],
  rates: Rates,
  allowed: (plan: WritePlan) => boolean,
): WritePlan {
  const gains = expectedGains(segments, rates);
  let best = { hour: 0, end: 0 };
  let bestGain = Number.NEGATIVE_INFINITY;
  for (let end = 0; end <= gains.length; end++) {
    for (let hour = 0; hour <= end; hour++) {
      if (!allowed({ hour, end })) continue;
      const total = gains
        .slice(0, end)
        .reduce((sum, gain, index) => sum + gain[index < hour ? "1h" : "5m"], 0);
      if (total > bestGain) [best, bestGain] = [{ hour, end }, total];
    }
  }
  return best;
}
