import type { Ttl } from "../provider.ts";
import type { Point } from "./points.ts";
import type { Pace, Series, Tally } from "./reuse.ts";

/** The chance that a prefix is sent again within each lifetime. */
export type Odds = Record<Ttl, number>;

export interface Forecast {
  /** After this call. */
  next: Odds;
  /** After each later call, if there is one. */
  later: Odds;
}

/** With no evidence: stable blocks and chats come back at once, other blocks do not, and few come back late. */
const PRIOR_SOON: Record<Point["role"], number> = { stable: 0.6, turn: 0.7, other: 0.15 };
const PRIOR_LATE: Record<Point["role"], number> = { stable: 0.3, turn: 0.3, other: 0.15 };
/** How many observations a prior is worth. */
const PRIOR_WEIGHT = 1;
/** How many observations the whole series is worth to one pace of it. */
const POOL_WEIGHT = 2;

function blend([returned, missed]: Tally, guess: number, weight: number): number {
  return (returned + guess * weight) / (returned + missed + weight);
}

function sum(a: Tally, b: Tally): Tally {
  return [a[0] + b[0], a[1] + b[1]];
}

const NOTHING: Tally = [0, 0];
/** What this call's own gap says about each window. The tallies do not have it yet. */
const LATEST: Record<Pace, Record<Ttl, Tally>> = {
  soon: { "5m": [1, 0], "1h": NOTHING },
  late: { "5m": [0, 1], "1h": [1, 0] },
  new: { "5m": [0, 1], "1h": [0, 1] },
};

export function forecast(
  series: Series | undefined,
  role: Point["role"],
  pace: Pace,
  seen: boolean,
): Forecast {
  const rates = (ttl: Ttl, prior: number): [next: number, later: number] => {
    if (!series) return [prior, prior];
    const tallies = series.tallies[ttl];
    const repeats = sum(tallies.soon, tallies.late);
    const pooled = blend(
      sum(sum(repeats, tallies.new), seen ? LATEST[pace][ttl] : NOTHING),
      prior,
      PRIOR_WEIGHT,
    );
    return [blend(tallies[pace], pooled, POOL_WEIGHT), blend(repeats, pooled, POOL_WEIGHT)];
  };
  const [soon, soonLater] = rates("5m", PRIOR_SOON[role]);
  const [late, lateLater] = rates("1h", PRIOR_LATE[role]);
  return {
    next: { "5m": soon, "1h": soon + (1 - soon) * late },
    later: { "5m": soonLater, "1h": soonLater + (1 - soonLater) * lateLater },
  };
}
