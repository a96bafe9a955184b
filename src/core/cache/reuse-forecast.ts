import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Point } from "./points.ts";
import type { Pace, ReturnCount, Series } from "./reuse.ts";

/** The chance that a prefix is sent again within each lifetime. */
export type ReturnChance = Record<Ttl, number>;

/** The chance of a return within five minutes, and failing that, within the hour. */
export interface Prior extends Record<Ttl, number> {
  /** The chance within five minutes never passes this, whatever the counts. */
  ceiling?: number;
}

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

/** A document of this many tokens is often asked about again, and a wrong bet on it costs a fifth of a missed read. */
const LONG_DOCUMENT = 4000;

/**
 * Stable prefixes, chats and long documents are taken to come back, until traffic shows otherwise. Other points
 * get one small chance, split among the `others` in the request.
 */
export function priorFor({ role, prefix }: Point, others: number): Prior {
  if (role === "stable") return { "5m": 0.6, "1h": 0.3 };
  // A run of quick turns does not show that a conversation will never pause, and one pause can lose it all.
  if (role !== "other") return { "5m": 0.7, "1h": 0.3, ceiling: 0.97 };
  return { "5m": isLongDocument(prefix) ? 0.4 : 0.15 / others, "1h": 0.15 / others };
}

/** A template may hold its document in a variable, which makes it part of the input. */
export function isLongDocument({ kind, tokens }: Prefix): boolean {
  return (kind === "document" || kind === "input") && tokens >= LONG_DOCUMENT;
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
  return { next: chanceOf(Math.min(soon, prior.ceiling ?? 1), late), later: chanceOf(soonLater, lateLater) };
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
