import type { Ttl } from "../provider.ts";
import { readOf, type SentRequest } from "./cached-tokens.ts";
import { isConversation, LOOK_BACK, lastAnswerOf } from "./points.ts";
import { LIFETIME_MS, lastTurn, liveTtl, type Reuse, type Sighted, type Sighting } from "./reuse.ts";

// A mixed entry is written for an hour on top of blocks that were paid for five minutes. It keeps a long history
// for the price of a few tokens, if it lasts the hour. The provider only implies that it does, so usage must show it.

/** Each lost entry adds one to the doubt and each kept one takes one off. A single loss may be an eviction. */
const DOUBT = { least: -2, toStop: 1.5 };
/** Nothing is tested while none is written, so doubt fades with each pause. After some 150, one is tried again. */
const FADE = 0.998;

export function trustsMixedEntries({ shared }: Reuse): boolean {
  return shared.doubt < DOUBT.toStop;
}

/** The lifetime of the entry that the sighting left, while the planner counts on that entry. */
export function trustedTtl(sighting: Sighting | undefined, reuse: Reuse, now: number): Ttl | null {
  const isDoubted = sighting?.mixed && !trustsMixedEntries(reuse);
  return liveTtl(isDoubted ? { ...sighting, ttl: "5m" } : sighting, now);
}

/** Whether an hour's entry that is written on top of this one would be mixed. */
export function restsOnMinutes(read: Sighting | undefined): boolean {
  return read !== undefined && isConversation(read.series) && (read.ttl === "5m" || read.mixed);
}

/** Notes whether a conversation that paused found its mixed entry. Returns true if the doubt changed. */
export function learnFromPause(reuse: Reuse, attempt: SentRequest, entry: Sighted | undefined): boolean {
  const { at, prefixes, markers } = attempt;
  const { shared } = reuse;
  const before = lastTurn(prefixes, reuse);
  // Turns that are not known here may have renewed every block.
  const isPreviousTurn = before && before.block >= lastAnswerOf(prefixes) - 1;
  if (!entry || !isPreviousTurn || at - before.sighting.at < LIFETIME_MS["5m"]) return false;

  const doubt = shared.doubt;
  const isInReach = markers.some(({ block }) => block >= entry.block && block - entry.block < LOOK_BACK);
  if (entry.sighting.mixed && isInReach) {
    const read = readOf(attempt);
    const wasKept = read.tokens + read.error >= entry.prefix.end;
    shared.doubt = Math.max(DOUBT.least, doubt + (wasKept ? -1 : 1));
  } else if (doubt > 0) {
    shared.doubt *= FADE;
  }
  return shared.doubt !== doubt;
}
