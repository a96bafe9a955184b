import type { Ttl } from "../provider.ts";
import type { Point } from "./points.ts";
import type { Pace, ReturnCount, Series } from "./reuse.ts";

/** The chance that a prefix is sent again within each lifetime. */
export type ReturnChance = Record<Ttl, number>;

/** The chance of a return within five minutes, and failing that, within the hour. */
export type Prior = Record<Ttl, number>;

export interface Forecast {
  /** After this call. */
  next: ReturnChance;
  /** After each later call, if there is one. */
  later: ReturnChance;
}

/** How many observations a prior is worth. */
const PRIOR_WEIGHT = 1;
/** How many observations the series' overall rate is worth when estimating the rate for one pace. */
const POOL_WEIGHT = 2;

const NOTHING: ReturnCount = [0, 0];
/** What this call's own gap says, which the counts do not have yet. */
const LATEST: Record<Pace, Record<Ttl, ReturnCount>> = {
  soon: { "5m": [1, 0], "1h": NOTHING },
  late: { "5m": [0, 1], "1h": [1, 0] },
  new: { "5m": [0, 1], "1h": [0, 1] },
};

/** Stable prefixes and chats are taken to come back. Other points get one small chance, split among the `others` in the request. */
export function priorFor(role: Point["role"], others: number): Prior {
  if (role === "other") return { "5m": 0.15 / others, "1h": 0.15 / others };
  return { "5m": role === "turn" ? 0.7 : 0.6, "1h": 0.3 };
}

/** The chance of a return, from prefixes that arrived at the same pace. While those are few, the whole series fills in. */
export function forecast(series: Series | undefined, prior: Prior, pace: Pace, seen: boolean): Forecast {
  const rates = (ttl: Ttl): [next: number, later: number] => {
    if (!series) return [prior[ttl], prior[ttl]];
    const tallies = series.tallies[ttl];
    const repeats = sum(tallies.soon, tallies.late);
    const all = sum(sum(repeats, tallies.new), seen ? LATEST[pace][ttl] : NOTHING);
    const pooled = blend(all, prior[ttl], PRIOR_WEIGHT);
    return [blend(tallies[pace], pooled, POOL_WEIGHT), blend(repeats, pooled, POOL_WEIGHT)];
  };
  const [soon, soonLater] = rates("5m");
  const [late, lateLater] = rates("1h");
  return { next: chanceOf(soon, late), later: chanceOf(soonLater, lateLater) };
}

function chanceOf(soon: number, late: number): ReturnChance {
  return { "5m": soon, "1h": soon + (1 - soon) * late };
}

function blend([returned, missed]: ReturnCount, guess: number, weight: number): number {
  return (returned + guess * weight) / (returned + missed + weight);
}

function sum(a: ReturnCount, b: ReturnCount): ReturnCount {
  return [a[0] + b[0], a[1] + b[1]];
}
