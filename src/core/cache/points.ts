import type { Prefix, Stability } from "../request/block.ts";

/** The end of one block of a request. */
export interface Place {
  block: number;
  prefix: Prefix;
}

/** A place where a marker could pay. Reuse is learned for each point, marked or not. */
export interface Point extends Place {
  /** Points of one series share their statistics, as the first documents of all calls to a prompt do. */
  series: string;
  /**
   * `stable` ends what all calls to the prompt, or to the agent, have in common. `turn` is a chat's newest, and
   * `answer` opens its latest answer: the first new block, so the cheapest place to keep the history for an hour.
   */
  role: "stable" | "answer" | "turn" | "other";
  /** Other prompts of the agent can begin with the same prefix. */
  shared: boolean;
}

export const TURN_SERIES = "turn";
export const ANSWER_SERIES = "answer";

/** The provider looks for an entry at a marker and the 19 blocks before it. */
export const LOOK_BACK = 20;

/** Token counts are estimates, and a marker under the minimum costs nothing, so a near miss is marked too. */
const NEAR_MINIMUM = 0.8;
/** Calls share documents from the front, so the first few are watched, and the last two. */
const LEADING_DOCUMENTS = 4;
/** A caller's system blocks from this one on share their statistics. */
const SYSTEM_SERIES = 4;

export function nearsMinimum(prefix: Prefix | undefined, cacheMinimum: number): boolean {
  return prefix !== undefined && prefix.end >= cacheMinimum * NEAR_MINIMUM;
}

/** Such a point moves on with each turn. */
export function isConversation(series: string): boolean {
  return series === TURN_SERIES || series === ANSWER_SERIES;
}

/** The first block of the history's last answer, or -1. The request before this one ended just ahead of it. */
export function lastAnswerOf(prefixes: Prefix[]): number {
  return prefixes.findLastIndex(
    ({ kind, answer }, block) => kind === "history" && answer && !prefixes[block - 1]?.answer,
  );
}

/** How many blocks in a row, from the start, have one of these stabilities. */
function leading(prefixes: Prefix[], ...stabilities: Stability[]): number {
  const end = prefixes.findIndex(({ stability }) => !stabilities.includes(stability));
  return end < 0 ? prefixes.length : end;
}

/** A request's head: the blocks that every call is meant to start with, such as tools and system text. */
export function headOf(prefixes: Prefix[]): Prefix[] {
  return prefixes.slice(0, leading(prefixes, "agent", "prompt", "variables"));
}

/** The places in a request where a marker could pay. `seenTo` ends the longest prefix that was sent before. */
export function pointsOf(prefixes: Prefix[], seenTo: number, chat: boolean, cacheMinimum: number): Point[] {
  const turn = chat ? prefixes.findLastIndex(({ kind, markable }) => markable && kind !== "repair") : -1;
  const lastAnswer = lastAnswerOf(prefixes);
  const answer =
    lastAnswer < 0 ? -1 : prefixes.findIndex(({ markable }, block) => markable && block >= lastAnswer);
  const firstDocument = prefixes.findIndex(({ kind }) => kind === "document");
  const lastDocument = prefixes.findLastIndex(({ kind }) => kind === "document");
  const lastShared = leading(prefixes, "agent") - 1;
  const lastStable = leading(prefixes, "agent", "prompt") - 1;
  const points: Point[] = [];
  let inHistory = false;

  function seriesOf({ kind, name, tokens, boundary }: Prefix, block: number): string | undefined {
    const endsRun = prefixes[block + 1]?.kind !== kind;
    if (block === turn) return TURN_SERIES;
    if (block === answer) return ANSWER_SERIES;
    // An answer that is sent again is a fixed example, or is being retried.
    if (kind === "history" && endsRun && answer >= 0 && seenTo >= answer) return kind;
    if (kind === "repair") return endsRun ? kind : undefined;
    if (boundary && kind === "system" && !endsRun)
      return `system ${Math.min(block - lastShared, SYSTEM_SERIES)}`;
    if (boundary && kind !== "system" && (kind !== "tool" || !endsRun)) return `${boundary} ${kind}`;
    // What follows a history can come back only as part of the next turn.
    if (inHistory) return undefined;
    if (kind === "document") {
      if (block - firstDocument < LEADING_DOCUMENTS) return `document ${block - firstDocument + 1}`;
      if (lastDocument - block < 2) return `document -${lastDocument - block + 1}`;
      // Of the documents in between, watch the last one seen before and the next, to find where calls start to differ.
      return block === seenTo || block === seenTo + 1 ? `document ${block - firstDocument + 1}` : undefined;
    }
    if (kind === "include") return name;
    if (kind === "input" && tokens < cacheMinimum && points.length > 0) return undefined;
    if (!endsRun) return undefined;
    return kind === "template_head" && block > lastStable ? "later template_head" : kind;
  }

  for (const [block, prefix] of prefixes.entries()) {
    const { stability, boundary } = prefix;
    inHistory ||= stability === "conversation";
    const series = prefix.markable && nearsMinimum(prefix, cacheMinimum) && seriesOf(prefix, block);
    if (!series) continue;
    // A caller who marks a block outside the history expects it back, and is believed until traffic shows otherwise.
    const isStable = block === lastStable || block === lastShared || (boundary === "marked" && !inHistory);
    const role = block === turn ? "turn" : block === answer ? "answer" : isStable ? "stable" : "other";
    points.push({ block, prefix, series, role, shared: stability === "agent" });
  }
  return points;
}
