import { asFirstRead, type SentRequest } from "../core/cache/cached-tokens.ts";
import { type Lesson, teaches } from "../core/cache/learn.ts";
import { headOf } from "../core/cache/points.ts";
import { shortHash } from "../core/cache/reuse.ts";
import type { BlockKind, Prefix, Stability } from "../core/request/block.ts";
import type { LedgerEntry } from "./ledger/entry.ts";

/** Over all of a run's attempts. At about 50 bytes each, they fit one queue message. */
const MAX_BLOCKS = 1_100;

const MARKABLE = 1;
const ANSWER = 2;

type PackedPrefix = [
  kind: BlockKind,
  stability: Stability,
  tokens: number,
  end: number,
  hash: string,
  flags: number,
  boundary: Prefix["boundary"] | 0,
  digest?: string,
  name?: string,
];

/** What the cache planner learns from a run, small enough for a queue. It holds nothing that a caller wrote. */
export interface PackedLesson extends Omit<Lesson, "attempts"> {
  accountId: string;
  agentId: string;
  promptId: string | null;
  chat: boolean;
  attempts: (Omit<SentRequest, "prefixes"> & { prefixes: PackedPrefix[] })[];
}

/** Undefined for a run that teaches nothing. */
export function packLesson(run: LedgerEntry): PackedLesson | undefined {
  if (!teaches(run)) return undefined;
  const { accountId, agentId, agentVersion, pinned, firstTokenMs, durationMs } = run;
  const { promptId, promptRef } = run.prefixFrom ?? run;
  const room = Math.floor(MAX_BLOCKS / run.attempts.length);
  const attempts = run.attempts.map((attempt) => packAttempt(asFirstRead(attempt), room));
  return {
    accountId,
    agentId,
    agentVersion,
    promptId,
    promptRef,
    pinned,
    firstTokenMs,
    durationMs,
    chat: run.chat,
    attempts,
  };
}

export function unpackLesson(lesson: PackedLesson): Lesson {
  const attempts = lesson.attempts.map((sent) => ({ ...sent, prefixes: sent.prefixes.map(unpackPrefix) }));
  return { ...lesson, attempts };
}

/** A request with too many blocks loses some from its middle: never a marked one, or the last of its kind in the head. */
function packAttempt(
  { at, prefixes, markers, usage, promptUsage }: SentRequest,
  room: number,
): PackedLesson["attempts"][number] {
  const headLength = headOf(prefixes).length;
  const endsOfKinds = new Map(
    prefixes.slice(0, headLength).map((each, block) => [each.kind + each.stability, block]),
  );
  const needed = new Set([...markers.map(({ block }) => block), ...endsOfKinds.values()]);
  const kept = [...prefixes.entries()].filter(
    ([block]) => block < room / 2 || block >= prefixes.length - room / 2 || needed.has(block),
  );
  return {
    at,
    usage,
    promptUsage,
    prefixes: kept.map(([block, prefix]) => packPrefix(prefix, block <= headLength)),
    markers: markers.map((marker) => ({
      block: kept.findIndex(([block]) => block === marker.block),
      ttl: marker.ttl,
      name: "",
      reason: "",
    })),
  };
}

/** The planner compares digests only in a request's head and the block after it, and knows only includes by name. */
function packPrefix(prefix: Prefix, isCompared: boolean): PackedPrefix {
  const { kind, stability, tokens, end, hash, markable, digest, name } = prefix;
  const packed = [
    kind,
    stability,
    tokens,
    end,
    shortHash(hash),
    (markable ? MARKABLE : 0) | (prefix.answer ? ANSWER : 0),
    prefix.boundary ?? 0,
  ] as const;
  if (kind === "include") return [...packed, shortHash(digest), name];
  return isCompared ? [...packed, shortHash(digest)] : [...packed];
}

function unpackPrefix([
  kind,
  stability,
  tokens,
  end,
  hash,
  flags,
  boundary,
  digest = "",
  name = kind,
]: PackedPrefix): Prefix {
  return {
    kind,
    stability,
    tokens,
    end,
    hash,
    markable: (flags & MARKABLE) > 0,
    answer: (flags & ANSWER) > 0,
    boundary: boundary || undefined,
    digest,
    name,
  };
}
