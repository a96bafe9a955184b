import type { Prefix } from "../request/block.ts";
import { headOf } from "./points.ts";
import { type Release, type SeenHead, type Summary, shortHash } from "./reuse.ts";

const MAX_HEADS = 8;

/** Above zero if the first ran a later version of the agent. Zero too where either version is not known. */
export function compareAgents({ agentVersion: a }: Release, { agentVersion: b }: Release): number {
  return a === undefined || b === undefined ? 0 : a - b;
}

export function isSameRelease(a: Release, b: Release): boolean {
  return a.promptRef === b.promptRef && compareAgents(a, b) === 0;
}

/** The caller wrote some of this head, so it may have nothing to do with the head of the call before. */
export function isCallersOwn(head: Prefix[], { promptRef }: Release): boolean {
  return promptRef === null || head.some(({ boundary }) => boundary);
}

export function firstMessageOf(prefixes: Prefix[]): string {
  return shortHash(prefixes[headOf(prefixes).length]?.digest ?? "");
}

/** Puts a call's head first among the summary's. Returns true for a release that the summary did not have. */
export function rememberHead(summary: Summary, prefixes: Prefix[], at: number, run: Release): boolean {
  const blocks = headOf(prefixes);
  const last = blocks.at(-1);
  if (!last) return false;
  const own = summary.heads.find((head) => isSameRelease(head, run));
  const before = own ?? summary.heads.find(({ pinned }) => !pinned) ?? summary.heads[0];
  const varies = blocks.some(({ stability }) => stability === "variables");
  const inherited = before?.varies === false ? (run.promptRef ?? undefined) : before?.variesSince;
  const head: SeenHead = {
    promptRef: run.promptRef,
    agentVersion: run.agentVersion,
    pinned: Boolean(run.pinned) && (own?.pinned ?? true),
    at: Math.max(at, own?.at ?? 0),
    hash: shortHash(last.hash),
    digests: blocks.map(({ digest }) => shortHash(digest)),
    firstMessage: firstMessageOf(prefixes),
    varies,
    variesSince: varies ? inherited : undefined,
  };

  const isReplaced = (other: SeenHead): boolean =>
    isSameRelease(other, run) && (other.hash === head.hash || !isCallersOwn(blocks, run));
  summary.heads = [head, ...summary.heads.filter((other) => !isReplaced(other))].slice(0, MAX_HEADS);
  return own === undefined;
}
