import type { Prefix } from "../context/block.ts";
import type { Ttl } from "../provider.ts";
import { expectedSaving, type Rates, type Stretch } from "./bet.ts";
import { forecast, priorFor } from "./odds.ts";
import type { Point } from "./points.ts";
import { lastSeen, liveTtl, paceOf, type Reuse, summaryFor } from "./reuse.ts";

export interface Candidate extends Stretch {
  point: Point;
  /** The lifetime of the entry at this point, if there should be one. */
  live: Ttl | null;
  /** False while the odds are only the prior. */
  observed: boolean;
}

export interface Survey {
  candidates: Candidate[];
  /** The last block of the longest entry that should be live, or -1. */
  readTo: number;
}

const NO_SAVING = { "5m": 0, "1h": 0 };

/** Looks up what traffic has shown about each point of a request. */
export function survey(points: Point[], prefixes: Prefix[], reuse: Reuse, rates: Rates, now: number): Survey {
  const seen = points.map((point) => lastSeen(point, prefixes, reuse));
  const entry = seen.findLast((sighted) => liveTtl(sighted?.sighting, now));
  const readTo = entry?.block ?? -1;
  const others = points.filter(({ role }) => role === "other").length;

  const candidates = points.map((point, index): Candidate => {
    const { block, sighting } = seen[index] ?? {};
    const series = summaryFor(point, reuse).series.get(point.series);
    const pace = paceOf(point, prefixes, sighting, now);
    const outlook = forecast(series, priorFor(point.role, others), pace, sighting !== undefined);
    const live = block === point.block ? liveTtl(sighting, now) : null;
    const start = points[index - 1]?.prefix.end ?? 0;
    const tokens = point.prefix.end - start;
    const observed = series !== undefined;
    if (point.block <= readTo) {
      // No choice made now changes what is already cached.
      const stays = live ? outlook.next[live] : 0;
      return {
        point,
        live,
        observed,
        tokens,
        unread: 0,
        odds: { "5m": stays, "1h": stays },
        saving: NO_SAVING,
      };
    }
    const unread = point.prefix.end - Math.max(start, entry?.prefix.end ?? 0);
    const saving = expectedSaving(outlook, rates, point.role === "turn");
    return { point, live, observed, tokens, unread, odds: outlook.next, saving };
  });
  return { candidates, readTo };
}
