import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Marker } from "./marker.ts";
import type { Place } from "./points.ts";
import type { Candidate } from "./score-candidates.ts";

const MAX_MARKERS = 4;
/** The provider looks for an entry at a marker and the 19 blocks before it. The rest allows for an answer's blocks. */
const SAFE_LOOK_BACK = 16;

const REASONS = {
  asked: "The request's `cache` setting asks for it.",
  reads: "Reads the entry that an earlier call left, which also renews it.",
  bridge: "Reads what earlier calls sent, which no later marker would reach.",
  fallback: "Free: a fallback in case the longer entry is gone.",
  spare: "Free: a later marker pays for these tokens, and a call may share just this much.",
};

/** Each is the index of a block, or -1 for none. */
interface Limits {
  /** The end of the entry that is to be read. */
  readTo: number;
  /** The last block that is cached for an hour. */
  hourTo: number;
  /** The last block that the caller's `cache` setting asks for. */
  askedTo: number;
}

/** Spends the provider's four markers on the points that are to be cached, and gives each its reason. */
export function placeMarkers(
  prefixes: Prefix[],
  cached: Candidate[],
  { readTo, hourTo, askedTo }: Limits,
): Marker[] {
  const ttlAt = (block: number): Ttl => (block <= hourTo ? "1h" : "5m");
  const mark = ({ block, prefix }: Place, reason: string): Marker => ({
    block,
    name: prefix.name,
    ttl: ttlAt(block),
    reason: block <= askedTo ? REASONS.asked : reason,
  });

  // The end of the read, of the hour's write and of the last write decide the bill. Any other marker is free.
  const needed = cached.filter(
    ({ block }) => block === cached.at(-1)?.block || block === hourTo || block === readTo,
  );
  const worth = ({ block, prefix, forecast }: Candidate): number => prefix.end * forecast.next[ttlAt(block)];
  const spare = cached.filter((candidate) => !needed.includes(candidate)).sort((a, b) => worth(b) - worth(a));
  return [
    ...needed.map((at) =>
      mark(at, at.block === readTo ? REASONS.reads : describeForecast(at, ttlAt(at.block))),
    ),
    ...outOfReach(prefixes, readTo, needed).map((at) => mark(at, REASONS.bridge)),
    ...spare.map((at) => mark(at, at.block < readTo ? REASONS.fallback : REASONS.spare)),
  ]
    .slice(0, MAX_MARKERS)
    .sort((a, b) => a.block - b.block);
}

/** An extra place to mark when the entry to be read is too far behind every marker. A history is assumed to have an entry. */
function outOfReach(prefixes: Prefix[], readTo: number, marked: Place[]): Place[] {
  const history = prefixes.findLastIndex(({ kind, markable }) => kind === "history" && markable);
  const known = readTo >= history || prefixes[readTo]?.kind === "history";
  const block = known ? readTo : history;
  const prefix = prefixes[block];
  const next = marked.find((place) => place.block >= block);
  const missed = next ? next.block - block >= SAFE_LOOK_BACK : known;
  return prefix && missed ? [{ block, prefix }] : [];
}

function describeForecast({ role, forecast, observed }: Candidate, ttl: Ttl): string {
  const what = role === "turn" ? "the chat goes on" : "this prefix is sent again";
  if (!observed && role !== "other") return `No history yet, so it is assumed that ${what}.`;
  const [soon, hour] = [Math.round(forecast.next["5m"] * 100), Math.round(forecast.next["1h"] * 100)];
  return `The odds that ${what} are ${soon}% within 5 minutes and ${hour}% within the hour, so ${ttl} costs least.`;
}
