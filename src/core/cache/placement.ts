import type { Ttl } from "../provider.ts";
import type { Prefix } from "../request/block.ts";
import type { Marker } from "./marker.ts";
import { LOOK_BACK, lastAnswerOf, type Place } from "./points.ts";
import { isLongDocument } from "./reuse-forecast.ts";
import type { Candidate } from "./score-candidates.ts";

const MAX_MARKERS = 4;

const REASONS = {
  asked: "The request's `cache` setting asks for it.",
  reads: "Reads the entry that an earlier call left, which also renews it.",
  bridge: "Reads what earlier calls sent, which no later marker would reach.",
  fallback: "Free: a fallback in case the longer entry is gone.",
  edited: "Free: the next call can read this much if it changes the last block.",
  spare: "Free: a later marker pays for these tokens, and a call may share just this much.",
};

/** Each number is the index of a block, or -1 for none. */
interface Limits {
  /** The end of the entry that is to be read. */
  readTo: number;
  /** The last block that is cached for an hour. */
  hourTo: number;
  /** The last block that the caller's `cache` setting asks for. */
  askedTo: number;
  /** The caller has chosen the lifetime. */
  isTtlFixed: boolean;
}

/** Spends the provider's four markers on the points that are to be cached, and gives each its reason. */
export function placeMarkers(
  prefixes: Prefix[],
  cached: Candidate[],
  { readTo, hourTo, askedTo, isTtlFixed }: Limits,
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
  const wanted = [
    ...needed.map((at) =>
      mark(at, at.block === readTo ? REASONS.reads : describeForecast(at, ttlAt(at.block), isTtlFixed)),
    ),
    ...outOfReach(prefixes, readTo, needed).map((at) => mark(at, REASONS.bridge)),
    ...spare.filter(({ block }) => block > readTo).map((at) => mark(at, REASONS.spare)),
    ...aheadOfTurn(prefixes, readTo, cached.at(-1)).map((at) => mark(at, REASONS.edited)),
    ...spare.filter(({ block }) => block < readTo).map((at) => mark(at, REASONS.fallback)),
  ];
  return wanted
    .filter(({ block }, index) => wanted.findIndex((marker) => marker.block === block) === index)
    .slice(0, MAX_MARKERS)
    .sort((a, b) => a.block - b.block);
}

/** Extra places to mark, for entries that are too far behind every marker: the known one, and the previous turn's. */
function outOfReach(prefixes: Prefix[], readTo: number, marked: Place[]): Place[] {
  const lastAnswer = lastAnswerOf(prefixes);
  const previousTurn = prefixes.findLastIndex(({ markable }, block) => markable && block < lastAnswer);
  // With nothing marked past it, the previous turn is not known to be worth a write.
  const mayBeCached = previousTurn > readTo && marked.some(({ block }) => block > previousTurn);
  const extra: Place[] = [];
  for (const block of mayBeCached ? [previousTurn, readTo] : [readTo]) {
    const prefix = prefixes[block];
    const isReached = [...marked, ...extra].some((at) => at.block >= block && at.block - block < LOOK_BACK);
    if (prefix && !isReached) extra.push({ block, prefix });
  }
  return extra;
}

/** The block before the last, when a conversation's newest turn is written. */
function aheadOfTurn(prefixes: Prefix[], readTo: number, last: Candidate | undefined): Place[] {
  const block = last?.role === "turn" ? last.block - 1 : -1;
  const prefix = prefixes[block];
  return prefix?.markable && block > readTo && lastAnswerOf(prefixes) >= 0 ? [{ block, prefix }] : [];
}

function describeForecast(
  { role, prefix, forecast, observed }: Candidate,
  ttl: Ttl,
  isTtlFixed: boolean,
): string {
  const what = role === "turn" || role === "answer" ? "the chat goes on" : "this prefix is sent again";
  const [soon, hour] = [Math.round(forecast.next["5m"] * 100), Math.round(forecast.next["1h"] * 100)];
  const isAssumed = !observed && (role !== "other" || isLongDocument(prefix));
  const grounds = isAssumed
    ? `No history yet, so it is assumed that ${what}`
    : `The odds that ${what} are ${soon}% within 5 minutes and ${hour}% within the hour`;
  if (isTtlFixed) return `${grounds}. The request's \`cache\` setting fixes the lifetime.`;
  if (role === "answer" && ttl === "1h")
    return `${grounds}. An hour's entry here keeps all before it through a pause.`;
  return isAssumed ? `${grounds}.` : `${grounds}, so ${ttl} costs least.`;
}
