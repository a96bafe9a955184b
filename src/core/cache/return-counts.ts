import type { Ttl } from "../provider.ts";
import { isConversation } from "./points.ts";
import {
  LIFETIME_MS,
  type Pace,
  type ReturnCount,
  type Series,
  type Sighting,
  type Summary,
} from "./reuse.ts";

/** About how many observations a count remembers: fewer adapt sooner, more are steadier. */
const MEMORY = 16;
/** A conversation's plan turns on its pauses, which may follow only one turn in twenty. */
const CONVERSATION_MEMORY = 128;
const SURE = 0.9;
/** Waits are counted in steps, so that a busy prompt does not rescan every remembered prefix on every call. */
const STEP_MS = 1000;

/** Its prefixes nearly always come back at once, so one more that does teaches nothing. */
export function alwaysReturns({ tallies }: Series): boolean {
  const [returned, missed] = tallies["5m"].soon;
  return returned > SURE * (returned + missed + 1);
}

/**
 * The fraction of a miss to count after this wait. A return shows at once and a miss only when the
 * time is up, so counting whole misses alone would make every new kind of traffic look reusable.
 */
function shareMissed(ttl: Ttl, awayMs: number): number {
  const from = ttl === "5m" ? 0 : LIFETIME_MS["5m"];
  return Math.min(1, Math.max(0, awayMs - from) / (LIFETIME_MS[ttl] - from));
}

function add({ series }: Sighting, count: ReturnCount, returned: number, missed: number): void {
  count[0] += returned;
  count[1] = Math.max(0, count[1] + missed);
  const fade = Math.min(1, (isConversation(series) ? CONVERSATION_MEMORY : MEMORY) / (count[0] + count[1]));
  count[0] *= fade;
  count[1] *= fade;
}

/** Adds the part of a miss that a followed prefix earned by staying away from `from` until `to`. */
export function countWait(summary: Summary, sighting: Sighting, from: number, to: number): void {
  const { followed, at, pace } = sighting;
  const tallies = followed && summary.series.get(sighting.series)?.tallies;
  if (tallies) {
    const share = (ttl: Ttl): number => shareMissed(ttl, to - at) - shareMissed(ttl, from - at);
    add(sighting, tallies["5m"][pace], 0, share("5m"));
    if (followed === "1h") add(sighting, tallies["1h"][pace], 0, share("1h"));
  }
  if (!followed || !tallies || to - at >= LIFETIME_MS[followed]) sighting.followed = null;
}

export function advance(summary: Summary, now: number): void {
  if (now < summary.at + STEP_MS) return;
  for (const sighting of summary.sightings.values()) countWait(summary, sighting, summary.at, now);
  summary.at = now;
}

/** Counts a return, and takes back the share of a miss that its wait had been counted as. */
export function countReturn(summary: Summary, sighting: Sighting, pace: Pace): void {
  const ttl = pace === "soon" ? "5m" : "1h";
  if (sighting.followed !== "1h" && sighting.followed !== ttl) return;
  const count = summary.series.get(sighting.series)?.tallies[ttl][sighting.pace];
  if (count) add(sighting, count, 1, -shareMissed(ttl, summary.at - sighting.at));
}
